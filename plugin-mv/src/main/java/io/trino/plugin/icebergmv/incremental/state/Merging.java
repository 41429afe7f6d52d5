package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.state.StateColumns.Presented;
import io.trino.plugin.icebergmv.incremental.state.Strategy.Plan;

import java.util.function.IntPredicate;

/**
 * A strategy that works a change into stored state. It can keep a view's own rows, or those of an operator inside its query.
 */
sealed interface Merging
        extends Strategy
        permits GroupMerge, RankMerge
{
    StateColumns columns();

    /**
     * All rows with their state, over the query's own scans.
     */
    Presented compute();

    /**
     * At least the rows that the change touches.
     *
     * @param all whether the other stored rows are wanted too
     * @param isWanted which of the stored columns must come out right
     */
    MergedRows merge(Derivation derivation, StoreScan stored, boolean all, IntPredicate isWanted);

    @Override
    default WriteColumns writeColumns()
    {
        return columns().writeColumns();
    }

    @Override
    default boolean hidesRows()
    {
        return columns().hidesRows();
    }

    @Override
    default Relation recompute()
    {
        Presented presented = compute();
        return writeColumns().insert(presented.rows(), presented.values(), presented.visible());
    }

    @Override
    default Plan update(Derivation derivation)
    {
        Inputs inputs = derivation.inputs();
        boolean restates = inputs.storesFewRows();
        MergedRows merged = merge(derivation, inputs.stored(), restates, inputs::needsColumn);
        return new Plan(restates ? merged.restate() : merged.patch(), restates, technique(), merged.loss().recomputed(), merged.loss().advice());
    }
}
