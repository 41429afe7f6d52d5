package io.trino.plugin.icebergmv.trino;

import com.google.common.annotations.VisibleForTesting;
import com.google.common.collect.ImmutableList;
import com.google.common.reflect.AbstractInvocationHandler;
import com.google.common.reflect.Reflection;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.common.protocol.Protocol;
import io.trino.plugin.icebergmv.common.semantics.BuiltinFunctions;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorContext;
import org.jspecify.annotations.Nullable;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * How the running Trino differs from the build whose internals the plugin relies on. With any difference, views are refused and tables still work.
 */
public record Compatibility(List<String> differences)
{
    private static final Logger log = Logger.get(Compatibility.class);
    private static final String EXTENSION_CLASS_FILE = "io/trino/server/mv/MvServer.class";

    public Compatibility
    {
        differences = ImmutableList.copyOf(differences);
    }

    /**
     * Trino builds its services and registers its functions before it loads a catalog, so this can run while the catalog loads.
     */
    public static Compatibility probe(String catalogName, ConnectorContext context)
    {
        // A worker analyzes no query
        if (!context.getCurrentNode().isCoordinator()) {
            return new Compatibility(List.of());
        }
        Compatibility compatibility = probe(context, ConnectorContext.class.getClassLoader(), BuiltinFunctions.names());
        if (!compatibility.isCompatible()) {
            log.error("Catalog %s serves only tables. %s", catalogName, compatibility.refusal().getMessage());
        }
        return compatibility;
    }

    @VisibleForTesting
    static Compatibility probe(ConnectorContext context, ClassLoader engine, Set<String> functions)
    {
        List<String> differences = new ArrayList<>();
        for (EngineFrame frame : EngineFrame.values()) {
            frame.difference(engine).ifPresent(differences::add);
        }
        try {
            differences.addAll(EngineLoader.loadProbe().differences(context, functions));
        }
        catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            differences.add(e.toString());
        }
        if (hasOtherExtension(engine)) {
            differences.add("its server extension is of another release");
        }
        return new Compatibility(differences);
    }

    private static boolean hasOtherExtension(ClassLoader engine)
    {
        if (engine.getResource(EXTENSION_CLASS_FILE) == null) {
            return false;
        }
        try {
            return !engine.loadClass(Protocol.class.getName()).getField("VERSION").get(null).equals(Protocol.VERSION);
        }
        catch (ReflectiveOperationException _) {
            return true;
        }
    }

    public boolean isCompatible()
    {
        return differences.isEmpty();
    }

    public void check()
    {
        if (!isCompatible()) {
            throw refusal();
        }
    }

    public TrinoException refusal()
    {
        return new TrinoException(
                NOT_SUPPORTED,
                ("Materialized views are disabled, because the iceberg_mv plugin was made for another build of Trino: %s. "
                        + "Install the archive that matches this server, on every node")
                        .formatted(String.join("; ", differences)));
    }

    public Engine refusingEngine()
    {
        return Reflection.newProxy(Engine.class, new AbstractInvocationHandler()
        {
            @Override
            protected Object handleInvocation(Object proxy, Method method, @Nullable Object[] arguments)
            {
                throw refusal();
            }
        });
    }

    /**
     * The part of the probe that needs Trino's classes.
     */
    public interface Probe
    {
        List<String> differences(ConnectorContext context, Set<String> functions);
    }
}
