package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.Set;

/**
 * What happens to the sources between two refreshes.
 */
interface Mutation
{
    String description();

    /**
     * The tables that lose rows, so that Trino's own connector recomputes every view on them.
     */
    Set<String> tablesLosingRows();

    /**
     * @param refreshViews brings our views up to date, for a change that needs an unmeasured one before it
     */
    void apply(Sources sources, int round, Runnable refreshViews);
}
