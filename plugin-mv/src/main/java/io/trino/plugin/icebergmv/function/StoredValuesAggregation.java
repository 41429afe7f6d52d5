package io.trino.plugin.icebergmv.function;

import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.spi.TrinoException;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.function.AggregationFunction;
import io.trino.spi.function.AggregationState;
import io.trino.spi.function.BlockIndex;
import io.trino.spi.function.BlockPosition;
import io.trino.spi.function.InputFunction;
import io.trino.spi.function.OutputFunction;
import io.trino.spi.function.SqlNullable;
import io.trino.spi.function.SqlType;
import io.trino.spi.function.TypeParameter;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Names for the columns of a store of distinct values, in the query that tells query rewrite what a view stores. That query is never run.
 * They refuse every row, so that no view's own query can pass a column off as one of those.
 */
@AggregationFunction(value = StateFunctions.EACH_VALUE, decomposable = false, hidden = true)
public final class StoredValuesAggregation
{
    private StoredValuesAggregation() {}

    @InputFunction
    @TypeParameter("T")
    @SuppressWarnings({"unused", "DoNotCallSuggester"})
    public static void input(
            @AggregationState SummaryState state,
            @SqlNullable @BlockPosition @SqlType("T") ValueBlock value,
            @BlockIndex int position)
    {
        throw new TrinoException(NOT_SUPPORTED, "This function only describes what a materialized view stores");
    }

    @SqlNullable
    @OutputFunction("T")
    public static void value(@AggregationState SummaryState state, BlockBuilder out)
    {
        state.write(out);
    }

    @SqlNullable
    @AggregationFunction(StateFunctions.HAS_VALUE)
    @OutputFunction("boolean")
    public static void presence(@AggregationState SummaryState state, BlockBuilder out)
    {
        state.write(out);
    }
}
