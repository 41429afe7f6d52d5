package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.function.AggregationFunction;
import io.trino.spi.function.AggregationState;
import io.trino.spi.function.CombineFunction;
import io.trino.spi.function.InputFunction;
import io.trino.spi.function.OutputFunction;
import io.trino.spi.function.SqlType;

import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * The {@link ExactSum} of a value, of a product or of other such sums, which is zero for no rows. A row with a negative weight is taken back.
 */
@AggregationFunction(value = StateFunctions.EXACT_SUM, hidden = true)
public final class ExactSumAggregation
{
    private ExactSumAggregation() {}

    @InputFunction
    public static void value(@AggregationState ExactSumState state, @SqlType("double") double value)
    {
        state.add(value, 1);
    }

    @InputFunction
    public static void changedValue(@AggregationState ExactSumState state, @SqlType("double") double value, @SqlType("bigint") long weight)
    {
        state.add(value, Long.signum(weight));
    }

    @InputFunction
    public static void product(@AggregationState ExactSumState state, @SqlType("double") double x, @SqlType("double") double y)
    {
        state.addProduct(x, y, 1);
    }

    @InputFunction
    public static void changedProduct(
            @AggregationState ExactSumState state,
            @SqlType("double") double x,
            @SqlType("double") double y,
            @SqlType("bigint") long weight)
    {
        state.addProduct(x, y, Long.signum(weight));
    }

    @InputFunction
    public static void sum(@AggregationState ExactSumState state, @SqlType("varbinary") Slice sum)
    {
        state.addSum(sum, 0);
    }

    @CombineFunction
    public static void combine(@AggregationState ExactSumState state, @AggregationState ExactSumState other)
    {
        state.merge(other);
    }

    @OutputFunction("varbinary")
    public static void output(@AggregationState ExactSumState state, BlockBuilder out)
    {
        VARBINARY.writeSlice(out, state.total());
    }
}
