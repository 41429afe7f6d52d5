package io.trino.plugin.icebergmv.trino;

import io.trino.spi.connector.ConnectorContext;

import java.io.IOException;
import java.io.InputStream;
import java.util.Set;

/**
 * A plugin's class loader cannot see Trino's analyzer. This one defines the classes of {@code trino.internal} under the
 * engine's loader, where they can, and takes the plugin's other classes from the plugin, so that both sides share them.
 */
public final class EngineLoader
        extends ClassLoader
{
    private static final String PLUGIN_PACKAGE = "io.trino.plugin.icebergmv.";
    private static final String INTERNAL_PACKAGE = PLUGIN_PACKAGE + "trino.internal.";

    private final ClassLoader plugin = EngineLoader.class.getClassLoader();

    private EngineLoader(ClassLoader engine)
    {
        super("iceberg-mv-engine", engine);
    }

    public static Engine load(ConnectorContext context, FunctionsConfig config)
    {
        try {
            return new EngineLoader(ConnectorContext.class.getClassLoader())
                    .loadClass(INTERNAL_PACKAGE + "TrinoEngine")
                    .asSubclass(Engine.class)
                    .getConstructor(ConnectorContext.class, Set.class)
                    .newInstance(context, config.getPureFunctions());
        }
        catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot reach Trino's analyzer: the plugin was built for another version of Trino", e);
        }
    }

    static Compatibility.Probe loadProbe()
            throws ReflectiveOperationException
    {
        return new EngineLoader(ConnectorContext.class.getClassLoader())
                .loadClass(INTERNAL_PACKAGE + "EngineProbe")
                .asSubclass(Compatibility.Probe.class)
                .getConstructor()
                .newInstance();
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve)
            throws ClassNotFoundException
    {
        if (!name.startsWith(PLUGIN_PACKAGE)) {
            return super.loadClass(name, resolve);
        }
        if (!name.startsWith(INTERNAL_PACKAGE)) {
            return plugin.loadClass(name);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name)
            throws ClassNotFoundException
    {
        try (InputStream input = plugin.getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (input == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = input.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        }
        catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
