package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.airlift.stats.cardinality.HyperLogLog;

/**
 * The sketch of Trino's approx_distinct and approx_set, in Trino's format.
 */
record DistinctSketch(HyperLogLog sketch)
        implements Summary
{
    static DistinctSketch deserialize(Slice bytes)
    {
        return new DistinctSketch(HyperLogLog.newInstance(bytes));
    }

    @Override
    public void merge(Slice serialized)
    {
        sketch.mergeWith(HyperLogLog.newInstance(serialized));
    }

    @Override
    public Slice serialize()
    {
        return sketch.serialize();
    }

    @Override
    public long retainedSize()
    {
        return sketch.estimatedInMemorySize();
    }
}
