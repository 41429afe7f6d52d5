package io.trino.plugin.icebergmv;

import com.google.common.annotations.VisibleForTesting;
import com.google.inject.Module;
import com.google.inject.util.Modules;
import io.airlift.bootstrap.Bootstrap;
import io.airlift.json.JsonModule;
import io.trino.plugin.base.ConnectorContextModule;
import io.trino.plugin.base.jmx.ConnectorObjectNameGeneratorModule;
import io.trino.plugin.base.jmx.MBeanServerModule;
import io.trino.plugin.iceberg.IcebergModule;
import io.trino.plugin.iceberg.IcebergSecurityModule;
import io.trino.plugin.icebergmv.connector.IcebergMvConnector;
import io.trino.plugin.icebergmv.connector.IcebergMvModule;
import io.trino.plugin.icebergmv.connector.IcebergOverrides;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.ConnectorFactory;
import org.weakref.jmx.guice.MBeanModule;

import java.util.Map;

import static io.trino.plugin.base.Versions.checkStrictSpiVersionMatch;

public final class IcebergMvConnectorFactory
        implements ConnectorFactory
{
    private final Module additionalModule;

    public IcebergMvConnectorFactory()
    {
        this(Modules.EMPTY_MODULE);
    }

    @VisibleForTesting
    IcebergMvConnectorFactory(Module additionalModule)
    {
        this.additionalModule = additionalModule;
    }

    @Override
    public String getName()
    {
        return "iceberg_mv";
    }

    @Override
    public Connector create(String catalogName, Map<String, String> config, ConnectorContext context)
    {
        checkStrictSpiVersionMatch(context, this);
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            Bootstrap bootstrap = new Bootstrap(
                    "io.trino.bootstrap.catalog." + catalogName,
                    new MBeanModule(),
                    new MBeanServerModule(),
                    new ConnectorObjectNameGeneratorModule("io.trino.plugin.iceberg", "trino.plugin.iceberg"),
                    new JsonModule(),
                    new ConnectorContextModule(catalogName, context),
                    new IcebergSecurityModule(),
                    Modules.override(new IcebergModule()).with(new IcebergOverrides()),
                    new IcebergMvModule(catalogName, context),
                    additionalModule);
            return bootstrap.doNotInitializeLogging()
                    .disableSystemProperties()
                    .setRequiredConfigurationProperties(config)
                    .initialize()
                    .getInstance(IcebergMvConnector.class);
        }
    }
}
