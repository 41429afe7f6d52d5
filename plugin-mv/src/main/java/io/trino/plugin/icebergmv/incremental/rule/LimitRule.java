package io.trino.plugin.icebergmv.incremental.rule;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Relation;

import java.util.Set;

/**
 * Any change can move any row across a limit, and which of several rows that sort alike it keeps is non-deterministic.
 */
record LimitRule(Limit node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        return Stability.of(node.input()).withVaryingRows().breakingTies();
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        throw new IllegalStateException("The rows of a limit do not repeat");
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        return derivation.bothMoments(node, derivation.whole(node), columns);
    }

    @Override
    public Relation superset(Derivation derivation, Moment moment)
    {
        return derivation.superset(node.input(), moment);
    }
}
