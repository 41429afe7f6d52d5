package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Scalar;

import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.incremental.Recomputed.GROUPS_WITH_LOST_EXTREMES;
import static io.trino.plugin.icebergmv.incremental.Recomputed.GROUPS_WITH_REMOVED_ROWS;
import static io.trino.plugin.icebergmv.incremental.Recomputed.RARE_GROUPS;

/**
 * One value of a group's stored state, such as a count or a sum. {@link MergeableAggregates} says which ones an aggregate function needs.
 *
 * @param call how it is computed from all of the group's rows
 * @param count an accumulator that is zero only when this one is NULL
 */
record Accumulator(Kind kind, Call call, Column column, Optional<Accumulator> count)
{
    /**
     * How an accumulator takes a change.
     */
    static final class Kind
    {
        static final Kind COUNT = invertible("COUNT", MergeFormulas::count);
        static final Kind EXACT_SUM = invertible("EXACT_SUM", MergeFormulas::exactSum);
        /**
         * Can be added to, but not subtracted from.
         */
        static final Kind FLOAT_SUM = losable(
                "FLOAT_SUM",
                MergeFormulas::floatSum,
                Loss.in(GROUPS_WITH_REMOVED_ROWS).advising(
                        "A sum or average of floating-point numbers is recomputed for each group that loses a row. Cast the values to decimal to avoid that"));
        /**
         * A least or greatest value, which is lost when a row with that value goes.
         */
        static final Kind EXTREME = losable("EXTREME", MergeFormulas::extreme, Loss.in(GROUPS_WITH_LOST_EXTREMES));
        /**
         * A least or greatest value of the rows that the group has had since it was last computed.
         */
        static final Kind BOUND = losable("BOUND", merge -> new Merged(MergeFormulas.bound(merge), FALSE), Loss.in(RARE_GROUPS));
        /**
         * Cannot be merged into.
         */
        static final Kind OPAQUE = invertible("OPAQUE", AccumulatorMerge::stored);

        private final String name;
        private final Function<AccumulatorMerge, Merged> formula;
        private final Loss loss;
        private final boolean cancels;

        private Kind(String name, Function<AccumulatorMerge, Merged> formula, Loss loss, boolean cancels)
        {
            this.name = name;
            this.formula = formula;
            this.loss = loss;
            this.cancels = cancels;
        }

        /**
         * A kind whose new value follows from the stored one, whichever rows come and go.
         */
        static Kind invertible(String name, Function<AccumulatorMerge, Scalar> formula)
        {
            return new Kind(name, formula.andThen(value -> new Merged(value, FALSE)), Loss.NONE, true);
        }

        /**
         * A kind for which a removed row can make it necessary to recompute the group.
         */
        static Kind losable(String name, Function<AccumulatorMerge, Merged> formula, Loss loss)
        {
            return new Kind(name, formula, loss, false);
        }

        /**
         * A kind that can be lost, but not through rows that are both added and removed.
         */
        static Kind cancelling(String name, Function<AccumulatorMerge, Merged> formula, Loss loss)
        {
            return new Kind(name, formula, loss, true);
        }

        Loss loss()
        {
            return loss;
        }

        /**
         * Views store it in their state signature, so change it only when stored values no longer mean the same.
         */
        String name()
        {
            return name;
        }

        @Override
        public String toString()
        {
            return name;
        }
    }

    /**
     * The new value from the stored one.
     *
     * @param lost whether the value is wrong, so that the group must be recomputed; never NULL
     */
    record Merged(Scalar value, Scalar lost) {}

    /**
     * Whether rows that are both added and removed would have the group recomputed in vain.
     */
    boolean needsNetChange()
    {
        return !kind.cancels;
    }

    /**
     * Whether the same rows give an identical value in any order.
     */
    boolean repeats()
    {
        return call.traits().ignoresOrder();
    }

    /**
     * @param stored the stored value of each accumulator, NULL for a new group
     */
    Merged merge(GroupChanges changes, Function<Accumulator, Scalar> stored)
    {
        return kind.formula.apply(new AccumulatorMerge(this, changes, stored));
    }
}
