package io.trino.plugin.icebergmv.function;

import com.google.common.math.IntMath;
import io.airlift.slice.Murmur3Hash128;
import io.airlift.slice.Slice;
import io.airlift.stats.cardinality.HyperLogLog;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.spi.TrinoException;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.function.AggregationFunction;
import io.trino.spi.function.AggregationState;
import io.trino.spi.function.CombineFunction;
import io.trino.spi.function.InputFunction;
import io.trino.spi.function.OutputFunction;
import io.trino.spi.function.SqlNullable;
import io.trino.spi.function.SqlType;

import static io.trino.plugin.icebergmv.common.semantics.AggregateTraits.GREATEST_STANDARD_ERROR;
import static io.trino.plugin.icebergmv.common.semantics.AggregateTraits.LEAST_STANDARD_ERROR;
import static io.trino.plugin.icebergmv.common.semantics.AggregateTraits.isStandardError;
import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;

/**
 * The sketch that Trino's approx_distinct, approx_set or merge would build of a group, as bytes.
 */
@AggregationFunction(value = StateFunctions.DISTINCT_SKETCH, hidden = true)
public final class DistinctSketchAggregation
{
    private static final int BUCKETS_OF_A_SET = 4096;
    // The standard error is 1.04 / sqrt(buckets)
    private static final double VARIANCE_TIMES_BUCKETS = 1.0816;

    private DistinctSketchAggregation() {}

    @InputFunction
    public static void hash(@AggregationState SummaryState state, @SqlType("bigint") long hash, @SqlType("double") double maxStandardError)
    {
        addHash(state, state.get() instanceof DistinctSketch known ? known : start(state, buckets(maxStandardError)), hash);
    }

    @InputFunction
    public static void integer(@AggregationState SummaryState state, @SqlType("bigint") long value)
    {
        addToSet(state, Murmur3Hash128.hash64(value));
    }

    @InputFunction
    public static void floatingPoint(@AggregationState SummaryState state, @SqlType("double") double value)
    {
        integer(state, Double.doubleToLongBits(value));
    }

    @InputFunction
    public static void text(@AggregationState SummaryState state, @SqlType("varchar") Slice value)
    {
        addToSet(state, Murmur3Hash128.hash64(value));
    }

    @InputFunction
    public static void sketch(@AggregationState SummaryState state, @SqlType("varbinary") Slice sketch)
    {
        state.merge(sketch, DistinctSketch::deserialize);
    }

    @CombineFunction
    public static void combine(@AggregationState SummaryState state, @AggregationState SummaryState other)
    {
        state.merge(other, DistinctSketch::deserialize);
    }

    @SqlNullable
    @OutputFunction("varbinary")
    public static void output(@AggregationState SummaryState state, BlockBuilder out)
    {
        state.write(out);
    }

    private static void addToSet(SummaryState state, long hash)
    {
        addHash(state, state.get() instanceof DistinctSketch known ? known : start(state, BUCKETS_OF_A_SET), hash);
    }

    private static void addHash(SummaryState state, DistinctSketch summary, long hash)
    {
        long before = summary.retainedSize();
        summary.sketch().addHash(hash);
        state.countGrowth(summary.retainedSize() - before);
    }

    private static DistinctSketch start(SummaryState state, int buckets)
    {
        return state.start(new DistinctSketch(HyperLogLog.newInstance(buckets)));
    }

    private static int buckets(double maxStandardError)
    {
        if (!isStandardError(maxStandardError)) {
            throw new TrinoException(
                    INVALID_FUNCTION_ARGUMENT,
                    "The standard error of approx_distinct must be from %s to %s, not %s"
                            .formatted(LEAST_STANDARD_ERROR, GREATEST_STANDARD_ERROR, maxStandardError));
        }
        return IntMath.ceilingPowerOfTwo((int) Math.ceil(VARIANCE_TIMES_BUCKETS / (maxStandardError * maxStandardError)));
    }
}
