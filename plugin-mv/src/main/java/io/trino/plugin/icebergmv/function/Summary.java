package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;

/**
 * What an aggregate function keeps of one group's rows.
 */
interface Summary
{
    /**
     * Takes in the rows of another summary of the same kind.
     */
    void merge(Slice serialized);

    Slice serialize();

    long retainedSize();
}
