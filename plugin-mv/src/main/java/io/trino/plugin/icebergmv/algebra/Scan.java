package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.List;
import java.util.Map;

/**
 * A table, or a materialized view's stored rows, at no particular moment.
 */
public record Scan(CatalogSchemaTableName table, Map<Column, String> names)
        implements Relation
{
    public static List<Scan> among(Iterable<Relation> nodes)
    {
        return ImmutableList.copyOf(Iterables.filter(nodes, Scan.class));
    }

    @Override
    public List<Column> columns()
    {
        return ImmutableList.copyOf(names.keySet());
    }
}
