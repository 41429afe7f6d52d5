package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Source tables, and how to load them.
 */
record Dataset(String name, Scale scale, List<Table> tables)
{
    record Table(String name, List<String> statements)
    {
        static Table of(String name, String query)
        {
            return new Table(name, List.of("CREATE TABLE %s AS %s".formatted(name, query)));
        }
    }

    static Dataset tpch(Scale scale)
    {
        return new Dataset("tpch", scale, Stream.of("lineitem", "orders", "partsupp", "part", "customer", "supplier", "nation", "region")
                .map(table -> Table.of(table, "SELECT * FROM %s.%s".formatted(scale.schemaOf("tpch"), table)))
                .toList());
    }

    String schema()
    {
        return name + "_sf" + scale.toString().replace('.', '_');
    }

    List<String> tableNames()
    {
        return tables.stream().map(Table::name).toList();
    }

    Dataset namedBy(List<View> views)
    {
        return new Dataset(name, scale, tables.stream()
                .filter(table -> views.stream().map(View::queryOnTables).anyMatch(Pattern.compile("\\b" + table.name() + "\\b").asPredicate()))
                .toList());
    }
}
