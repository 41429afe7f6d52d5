package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.airlift.stats.TDigest;

/**
 * The sketch of Trino's approx_percentile and tdigest_agg, in Trino's format.
 */
record Digest(TDigest sketch)
        implements Summary
{
    static Digest deserialize(Slice bytes)
    {
        return new Digest(TDigest.deserialize(bytes));
    }

    @Override
    public void merge(Slice serialized)
    {
        sketch.mergeWith(TDigest.deserialize(serialized));
    }

    @Override
    public Slice serialize()
    {
        return sketch.serialize();
    }

    @Override
    public long retainedSize()
    {
        return sketch.estimatedInMemorySizeInBytes();
    }
}
