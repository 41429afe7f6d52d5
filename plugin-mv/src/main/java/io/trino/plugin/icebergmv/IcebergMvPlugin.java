package io.trino.plugin.icebergmv;

import io.trino.plugin.icebergmv.scan.accelerate.KeySummaryFunction;
import io.trino.spi.Plugin;
import io.trino.spi.connector.ConnectorFactory;

import java.util.List;
import java.util.Set;

public final class IcebergMvPlugin
        implements Plugin
{
    @Override
    public Iterable<ConnectorFactory> getConnectorFactories()
    {
        return List.of(new IcebergMvConnectorFactory());
    }

    @Override
    public Set<Class<?>> getFunctions()
    {
        return Set.of(KeySummaryFunction.class);
    }
}
