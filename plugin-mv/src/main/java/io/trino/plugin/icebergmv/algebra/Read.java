package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.algebra.Scalars.sql;

/**
 * A relation that is given as SQL, such as a table at some moment.
 */
public record Read(String sql, Map<Column, String> names)
        implements Relation
{
    /**
     * A whole query, whose columns are taken by position.
     */
    public static Read ofQuery(String query, List<Column> columns)
    {
        Map<Column, String> names = new LinkedHashMap<>();
        columns.forEach(column -> names.put(column, "c" + names.size()));
        return new Read("(SELECT * FROM (\n%s\n) AS q (%s))".formatted(query, String.join(", ", names.values())), names);
    }

    @Override
    public List<Column> columns()
    {
        return ImmutableList.copyOf(names.keySet());
    }
}
