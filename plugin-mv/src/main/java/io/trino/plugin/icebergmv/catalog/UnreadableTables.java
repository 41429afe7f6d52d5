package io.trino.plugin.icebergmv.catalog;

import io.trino.spi.connector.SchemaTableName;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Spaces out the background's attempts to read a table: an account can hold many that the catalog's role may never read.
 * Each failure doubles the number of listings until the next attempt.
 */
public final class UnreadableTables
{
    private static final int MAX_LISTINGS_PER_ATTEMPT = 128;

    // For each schema, how many listings each table has been unreadable for
    private final Map<String, Map<SchemaTableName, Long>> schemas = new HashMap<>();

    /**
     * Counts one listing of the table.
     */
    synchronized boolean isDue(SchemaTableName name)
    {
        Long listings = tables(name.getSchemaName()).computeIfPresent(name, (_, count) -> count + 1);
        return listings == null || Long.bitCount(listings) == 1 || listings % MAX_LISTINGS_PER_ATTEMPT == 0;
    }

    synchronized void failed(SchemaTableName name)
    {
        tables(name.getSchemaName()).putIfAbsent(name, 1L);
    }

    synchronized void forget(SchemaTableName name)
    {
        tables(name.getSchemaName()).remove(name);
    }

    synchronized void retainSchemas(Set<String> listed)
    {
        schemas.keySet().retainAll(listed);
    }

    synchronized void retainTables(String schema, Set<SchemaTableName> listed)
    {
        tables(schema).keySet().retainAll(listed);
    }

    private Map<SchemaTableName, Long> tables(String schema)
    {
        return schemas.computeIfAbsent(schema, _ -> new HashMap<>());
    }
}
