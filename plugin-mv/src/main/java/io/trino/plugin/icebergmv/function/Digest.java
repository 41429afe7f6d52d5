package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.airlift.stats.TDigest;
import io.trino.spi.TrinoException;

import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;

/**
 * The sketch of Trino's approx_percentile and tdigest_agg, in Trino's format.
 */
record Digest(TDigest sketch)
        implements Summary
{
    // The number of centroids follows a byte for the format, the least and greatest value, the compression and the total weight
    private static final int COUNT_OFFSET = Byte.BYTES + 4 * Double.BYTES;
    private static final int HEADER_BYTES = COUNT_OFFSET + Integer.BYTES;
    private static final int CENTROID_BYTES = 2 * Double.BYTES;

    static Digest deserialize(Slice bytes)
    {
        // TDigest allocates as many centroids as the bytes claim
        if (bytes.length() < HEADER_BYTES || Integer.toUnsignedLong(bytes.getInt(COUNT_OFFSET)) * CENTROID_BYTES > bytes.length() - HEADER_BYTES) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "The bytes are too few for a t-digest with their number of centroids");
        }
        return new Digest(TDigest.deserialize(bytes));
    }

    @Override
    public void merge(Slice serialized)
    {
        sketch.mergeWith(deserialize(serialized).sketch());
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
