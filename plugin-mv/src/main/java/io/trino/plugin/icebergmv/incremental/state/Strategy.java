package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Recomputed;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;

import java.util.Optional;

/**
 * A way to store a query's rows and to apply a change to them.
 */
public sealed interface Strategy
        permits Merging, RowMerge, SliceRecompute
{
    /**
     * @param restates as in {@link Maintenance.Update}
     */
    public record Plan(Relation writes, boolean restates, Technique technique, Recomputed recomputed, Optional<String> advice)
    {
        public Plan(Relation writes, Technique technique)
        {
            this(writes, false, technique, recomputedBy(technique), Optional.empty());
        }

        private static Recomputed recomputedBy(Technique technique)
        {
            return technique == Technique.GENERIC_AGGREGATE || technique == Technique.WINDOW_FUNCTION ? Recomputed.TOUCHED_GROUPS : Recomputed.NO_GROUPS;
        }
    }

    /**
     * The query, pruned to what this strategy reads.
     */
    Relation query();

    WriteColumns writeColumns();

    Technique technique();

    /**
     * What the state means, for one query.
     */
    StateSignature signature();

    default boolean hidesRows()
    {
        return false;
    }

    /**
     * Writes of all rows, over the query's own scans.
     */
    Relation recompute();

    /**
     * Called only if the query has changed.
     */
    Plan update(Derivation derivation);
}
