package io.trino.plugin.icebergmv.catalog.lakeformation;

import com.google.inject.Inject;
import io.trino.filesystem.Location;
import io.trino.plugin.icebergmv.catalog.glue.GlueEntryObserver;
import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.services.glue.model.Table;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * The registered tables that the coordinator has come across, by name and by location.
 */
final class RegisteredTables
        extends GlueEntryObserver
{
    private final Map<SchemaTableName, RegisteredTable> byName = new ConcurrentHashMap<>();
    private final Map<String, RegisteredTable> byDirectory = new ConcurrentHashMap<>();

    @Inject
    RegisteredTables() {}

    Optional<RegisteredTable> named(SchemaTableName name)
    {
        return Optional.ofNullable(byName.get(name));
    }

    /**
     * The table with the innermost location around a file or a directory.
     *
     * @param isStillRegistered another table can take the location of one that is gone, whose name nobody looks up again
     */
    Optional<RegisteredTable> around(Location location, Predicate<RegisteredTable> isStillRegistered)
    {
        for (String path = RegisteredTable.pathOf(location.toString()); path.contains("/"); path = path.substring(0, path.lastIndexOf('/'))) {
            RegisteredTable table = byDirectory.get(path);
            if (table != null) {
                if (isStillRegistered.test(table)) {
                    return Optional.of(table);
                }
                byDirectory.remove(path, table);
            }
        }
        return Optional.empty();
    }

    void forget(SchemaTableName name)
    {
        observe(name, Optional.empty());
    }

    @Override
    protected void observe(SchemaTableName name, Optional<Table> entry)
    {
        Optional<RegisteredTable> registered = entry.flatMap(RegisteredTable::of);
        registered.ifPresent(table -> byDirectory.put(RegisteredTable.pathOf(table.location()), table));
        RegisteredTable before = registered.isPresent() ? byName.put(name, registered.get()) : byName.remove(name);
        if (before != null && !registered.equals(Optional.of(before))) {
            byDirectory.remove(RegisteredTable.pathOf(before.location()), before);
        }
    }
}
