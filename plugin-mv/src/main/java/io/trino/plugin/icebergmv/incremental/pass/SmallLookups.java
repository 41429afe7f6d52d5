package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.incremental.rule.LookupSource;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Slice;

import java.util.Optional;

/**
 * Arranges a lookup of few rows in the ways that add no stage.
 */
final class SmallLookups
        implements Pass
{
    @Override
    public Optional<Relation> lookUp(Relation lookup, Relation fewRows, Slice slice)
    {
        if (lookup instanceof LeftJoin join) {
            return Optional.of(new LeftJoin(fewRows, join.right(), join.conjuncts(), LeftJoin.BuildSide.LEFT));
        }
        // With a copy of the correlated operators, the sources under them are shared nodes, and are printed once
        return Optional.of(lookup.withInputs(ImmutableList.of(fewRows, LookupSource.rightWith(lookup, LookupSource::relation))));
    }
}
