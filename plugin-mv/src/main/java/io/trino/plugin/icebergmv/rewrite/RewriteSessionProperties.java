package io.trino.plugin.icebergmv.rewrite;

import io.airlift.units.Duration;
import io.trino.plugin.base.session.SessionPropertiesProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.session.PropertyMetadata;

import java.util.List;

import static io.trino.plugin.base.session.PropertyMetadataUtil.durationProperty;
import static io.trino.spi.session.PropertyMetadata.booleanProperty;
import static io.trino.spi.session.PropertyMetadata.enumProperty;

public final class RewriteSessionProperties
        implements SessionPropertiesProvider
{
    private static final String QUERY_REWRITE = "query_rewrite";
    private static final String QUERY_REWRITE_WHEN_STALE = "query_rewrite_when_stale";
    static final String QUERY_REWRITE_MAX_STALENESS = "query_rewrite_max_staleness";

    public enum WhenStale
    {
        IF_CHEAPER,
        ALWAYS,
        NEVER,
    }

    @Override
    public List<PropertyMetadata<?>> getSessionProperties()
    {
        return List.of(
                booleanProperty(QUERY_REWRITE, "Answer queries on base tables from materialized views", true, false),
                enumProperty(
                        QUERY_REWRITE_WHEN_STALE,
                        "When to answer from a stale view's rows combined with the change since",
                        WhenStale.class,
                        WhenStale.IF_CHEAPER,
                        false),
                durationProperty(
                        QUERY_REWRITE_MAX_STALENESS,
                        "A view that is behind by no more than this may answer a query as it is stored",
                        Duration.ZERO,
                        false));
    }

    static boolean isQueryRewrite(ConnectorSession session)
    {
        return session.getProperty(QUERY_REWRITE, Boolean.class);
    }

    static WhenStale whenStale(ConnectorSession session)
    {
        return session.getProperty(QUERY_REWRITE_WHEN_STALE, WhenStale.class);
    }

    static Duration maxStaleness(ConnectorSession session)
    {
        return session.getProperty(QUERY_REWRITE_MAX_STALENESS, Duration.class);
    }
}
