package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;

/**
 * Runs a query for each row of its input, whose columns the query may read.
 */
public sealed interface Correlated
        extends Relation
        permits Lateral, Subquery
{
    Relation input();

    Relation query();

    @Override
    default List<Relation> inputs()
    {
        return ImmutableList.of(input(), query());
    }
}
