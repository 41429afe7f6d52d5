package io.trino.plugin.icebergmv.engine;

import io.trino.spi.connector.ConnectorContext;

public final class EngineLoader
{
    private EngineLoader() {}

    public static Engine load(ConnectorContext context)
    {
        throw new UnsupportedOperationException();
    }
}
