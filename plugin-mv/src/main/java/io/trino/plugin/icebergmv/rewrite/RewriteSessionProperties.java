package io.trino.plugin.icebergmv.rewrite;

import io.trino.plugin.base.session.SessionPropertiesProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.session.PropertyMetadata;

import java.util.List;

import static io.trino.spi.session.PropertyMetadata.booleanProperty;
import static io.trino.spi.session.PropertyMetadata.enumProperty;

public final class RewriteSessionProperties
        implements SessionPropertiesProvider
{
    private static final String QUERY_REWRITE = "query_rewrite";
    private static final String QUERY_REWRITE_WHEN_STALE = "query_rewrite_when_stale";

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
}
