package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.airlift.stats.TDigest;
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

import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;

/**
 * The sketch that Trino's approx_percentile, tdigest_agg or merge would build of a group, as bytes. It refuses the values that they do.
 */
@AggregationFunction(value = StateFunctions.DIGEST, hidden = true)
public final class DigestAggregation
{
    private DigestAggregation() {}

    @InputFunction
    public static void floatingPoint(@AggregationState SummaryState state, @SqlType("double") double value, @SqlType("double") double weight)
    {
        if (!Double.isFinite(value)) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "A percentile or t-digest takes only finite values, not " + value);
        }
        if (!Double.isFinite(weight) || weight < 1) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "A percentile or t-digest takes only finite weights of at least 1, not " + weight);
        }
        Digest summary = state.get() instanceof Digest known ? known : state.start(new Digest(new TDigest()));
        long before = summary.retainedSize();
        summary.sketch().add(value, weight);
        state.countGrowth(summary.retainedSize() - before);
    }

    @InputFunction
    public static void integer(@AggregationState SummaryState state, @SqlType("bigint") long value, @SqlType("double") double weight)
    {
        double converted = (double) value;
        if ((long) converted != value) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "A percentile takes only integers that a double holds exactly, not " + value);
        }
        floatingPoint(state, converted, weight);
    }

    @InputFunction
    public static void sketch(@AggregationState SummaryState state, @SqlType("varbinary") Slice sketch)
    {
        state.merge(sketch, Digest::deserialize);
    }

    @CombineFunction
    public static void combine(@AggregationState SummaryState state, @AggregationState SummaryState other)
    {
        state.merge(other, Digest::deserialize);
    }

    @SqlNullable
    @OutputFunction("varbinary")
    public static void output(@AggregationState SummaryState state, BlockBuilder out)
    {
        state.write(out);
    }
}
