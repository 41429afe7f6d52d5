package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * @param query names source tables with no schema, and its base view as {@code ${base}}
 */
record View(String name, String query, Optional<View> base)
{
    View(String name, String query)
    {
        this(name, query, Optional.empty());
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
