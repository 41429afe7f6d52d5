package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.Maps;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * @param query names source tables with no schema, and its base view as {@code ${base}}
 * @param tolerances the relative difference from stock that each inexact column is allowed
 */
record View(String name, String query, Optional<View> base, Map<String, Double> tolerances)
{
    View(String name, String query, Optional<View> base)
    {
        this(name, query, base, Map.of());
    }

    View(String name, String query)
    {
        this(name, query, Optional.empty());
    }

    View within(double tolerance, String... columns)
    {
        return new View(name, query, base, Maps.toMap(List.of(columns), _ -> tolerance));
    }

    /**
     * The views to create or refresh for this one, in order.
     */
    List<View> chain()
    {
        return Stream.concat(base.stream(), Stream.of(this)).toList();
    }

    String queryIn(String schema)
    {
        return base.map(view -> query.replace("${base}", schema + "." + view.name())).orElse(query);
    }

    String queryOnTables()
    {
        return base.map(view -> query.replace("${base}", "(" + view.query() + ")")).orElse(query);
    }
}
