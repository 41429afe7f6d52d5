package io.trino.plugin.icebergmv;

import com.google.common.collect.ImmutableMap;
import com.google.common.reflect.Reflection;
import com.google.inject.Module;
import io.trino.plugin.icebergmv.connector.IcebergMvConnector;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.spi.Plugin;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.ConnectorExpressionEvaluator;
import io.trino.spi.connector.ConnectorFactory;
import io.trino.testing.QueryRunner;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.getOnlyElement;
import static com.google.inject.util.Modules.EMPTY_MODULE;
import static io.trino.testing.TestingNames.randomNameSuffix;

/**
 * Further catalogs of this connector on a test server, which share one warehouse of their own.
 */
public final class ExtraCatalogs
{
    private static final Map<String, BiFunction<Map<String, String>, ConnectorContext, Connector>> FACTORIES = new ConcurrentHashMap<>();

    private final QueryRunner server;
    private final Path warehouse;

    public ExtraCatalogs(QueryRunner server)
    {
        this.server = server;
        this.warehouse = server.getCoordinator().getBaseDataDir().resolve("warehouse_" + randomNameSuffix());
    }

    /**
     * The plugin, which makes these catalogs in their own way. The extension knows a catalog by its connector's name, so they cannot have another.
     */
    public static Plugin plugin()
    {
        ConnectorFactory usual = getOnlyElement(new IcebergMvPlugin().getConnectorFactories());
        ConnectorFactory factory = new ConnectorFactory()
        {
            @Override
            public String getName()
            {
                return usual.getName();
            }

            @Override
            public Connector create(String catalog, Map<String, String> config, ConnectorContext context)
            {
                return FACTORIES.containsKey(catalog) ? FACTORIES.get(catalog).apply(config, context) : usual.create(catalog, config, context);
            }
        };
        return new Plugin()
        {
            @Override
            public Iterable<ConnectorFactory> getConnectorFactories()
            {
                return List.of(factory);
            }

            @Override
            public Set<Class<?>> getFunctions()
            {
                return new IcebergMvPlugin().getFunctions();
            }
        };
    }

    public String add(Module module)
    {
        return add(module, UnaryOperator.identity());
    }

    /**
     * The context's evaluator is of another class, so the private field that leads to the analyzer cannot be read.
     */
    public String addOnAnotherBuild()
    {
        return add(EMPTY_MODULE, context -> Reflection.newProxy(
                ConnectorContext.class,
                (_, method, arguments) -> method.getName().equals("getExpressionEvaluator")
                        ? ConnectorExpressionEvaluator.NO_OP
                        : method.invoke(context, arguments)));
    }

    public <T> T service(String catalog, Class<T> type)
    {
        return ((IcebergMvConnector) server.getCoordinator().getConnector(catalog)).injector().getInstance(type);
    }

    private String add(Module module, UnaryOperator<ConnectorContext> contexts)
    {
        String name = "extra_" + randomNameSuffix();
        FACTORIES.put(name, (config, context) -> new IcebergMvConnectorFactory(module).create(name, config, contexts.apply(context)));
        try {
            Files.createDirectories(warehouse);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createCatalog(name, "iceberg_mv", ImmutableMap.<String, String>builder()
                .putAll(LakeQueryRunner.embeddedCatalog(warehouse))
                .put("iceberg.add-files-procedure.enabled", "true")
                .put("mv.fingerprints.directory", warehouse + "_fingerprints")
                .put("mv.poll-interval", "1d")
                .put("mv.scheduler.enabled", "false")
                .buildOrThrow());
        return name;
    }
}
