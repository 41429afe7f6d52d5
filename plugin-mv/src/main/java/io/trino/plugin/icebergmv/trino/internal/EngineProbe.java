package io.trino.plugin.icebergmv.trino.internal;

import io.trino.metadata.GlobalFunctionCatalog;
import io.trino.plugin.icebergmv.trino.Compatibility;
import io.trino.spi.connector.ConnectorContext;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

public final class EngineProbe
        implements Compatibility.Probe
{
    @Override
    public List<String> differences(ConnectorContext context, Set<String> functions)
    {
        List<String> fields = Stream.of(PrivateField.values()).flatMap(field -> field.difference().stream()).toList();
        if (!fields.isEmpty()) {
            return fields;
        }
        EngineServices services = EngineServices.reach(context);
        // Only the type is checked. Asking it for a catalog could wait for the lock under which this one loads
        services.catalogs();

        // A function that is not on the list may be any plugin's, and counts as unsafe
        GlobalFunctionCatalog builtIn = services.functions();
        List<String> missing = functions.stream().filter(name -> builtIn.getBuiltInFunctions(name).isEmpty()).sorted().toList();
        return missing.isEmpty() ? List.of() : List.of("built-in functions %s are missing".formatted(missing));
    }
}
