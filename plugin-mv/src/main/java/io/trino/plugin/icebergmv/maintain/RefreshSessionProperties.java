package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.base.session.SessionPropertiesProvider;
import io.trino.plugin.icebergmv.scan.accelerate.Accelerators;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.session.PropertyMetadata;

import java.util.List;
import java.util.Optional;

import static io.trino.spi.session.PropertyMetadata.booleanProperty;
import static io.trino.spi.session.PropertyMetadata.enumProperty;
import static io.trino.spi.session.PropertyMetadata.longProperty;

public final class RefreshSessionProperties
        implements SessionPropertiesProvider
{
    private static final String REFRESH_POLICY = "refresh_policy";
    private static final String SMALL_VIEW_ROWS = "small_view_rows";
    private static final String STATE_ENABLED = "operator_state_enabled";
    private static final String PASSES_ENABLED = "incremental_passes_enabled";
    private static final String ONE_NODE_PLANS_ENABLED = "one_node_plans_enabled";

    @Override
    public List<PropertyMetadata<?>> getSessionProperties()
    {
        return List.of(
                enumProperty(REFRESH_POLICY, "Overrides each view's refresh policy. FULL also recomputes a fresh view", RefreshPolicy.class, null, false),
                booleanProperty(PASSES_ENABLED, "Speed up incremental plans. Off, the plain rules give the same rows", true, true),
                booleanProperty(STATE_ENABLED, "Let a full refresh store the optional state that speeds later ones up", true, true),
                booleanProperty(ONE_NODE_PLANS_ENABLED, "With the extension, run small refreshes and small reads of views on one node", true, false),
                Accelerators.ENABLED,
                Accelerators.ALWAYS_SUMMARIZE,
                longProperty(
                        SMALL_VIEW_ROWS,
                        "An incremental refresh writes an aggregate view with fewer rows as one new file. " +
                                "A query merges a stale view of a hundred times that in one pass",
                        5000L,
                        false));
    }

    public static Optional<RefreshPolicy> refreshPolicy(ConnectorSession session)
    {
        return Optional.ofNullable(session.getProperty(REFRESH_POLICY, RefreshPolicy.class));
    }

    public static boolean isOperatorStateEnabled(ConnectorSession session)
    {
        return session.getProperty(STATE_ENABLED, Boolean.class);
    }

    public static boolean areOneNodePlansEnabled(ConnectorSession session)
    {
        return session.getProperty(ONE_NODE_PLANS_ENABLED, Boolean.class);
    }

    static boolean arePassesEnabled(ConnectorSession session)
    {
        return session.getProperty(PASSES_ENABLED, Boolean.class);
    }

    public static long smallViewRows(ConnectorSession session)
    {
        return session.getProperty(SMALL_VIEW_ROWS, Long.class);
    }
}
