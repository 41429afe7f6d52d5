package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.StoredNodes;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The passes that make a refresh fast. Of two that recognize an operator, the earlier is taken.
 */
public final class Passes
{
    private static final List<Pass> ALL = ImmutableList.of(
            new OutwardJoins(),
            new KeyedLeftJoin(),
            new KeyedExists(),
            new MovedThresholds(),
            new StoredKeys(),
            new DistinctCounts(),
            new RewrittenRows(),
            new TouchedKeys(),
            new SkippedConditions(),
            new SlicePushdown(),
            new UnionSlicePushdown(),
            new GatedSlices(),
            new FilteredLookupKeys(),
            new NarrowedSubqueries(),
            new SmallLookups());

    private Passes() {}

    /**
     * A derivation with every pass, or with the plain rules alone if the inputs ask for that.
     */
    public static Derivation derivation(Inputs inputs, StoredNodes storedNodes)
    {
        return new Derivation(inputs, storedNodes, enabled(inputs));
    }

    /**
     * The same without the passes that add stages, for a query that would have too many.
     */
    public static Derivation derivationInFewStages(Inputs inputs, StoredNodes storedNodes)
    {
        return new Derivation(inputs, storedNodes, enabled(inputs).stream().filter(pass -> !pass.addsStages()).collect(toImmutableList()));
    }

    private static List<Pass> enabled(Inputs inputs)
    {
        return inputs.usesPasses() ? ALL : ImmutableList.of();
    }
}
