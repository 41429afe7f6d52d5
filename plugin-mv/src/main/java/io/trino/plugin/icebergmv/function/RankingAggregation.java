package io.trino.plugin.icebergmv.function;

import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.function.AggregationFunction;
import io.trino.spi.function.AggregationState;
import io.trino.spi.function.BlockIndex;
import io.trino.spi.function.BlockPosition;
import io.trino.spi.function.CombineFunction;
import io.trino.spi.function.InputFunction;
import io.trino.spi.function.OutputFunction;
import io.trino.spi.function.SqlNullable;
import io.trino.spi.function.SqlType;
import io.trino.spi.function.TypeParameter;
import io.trino.spi.type.Type;

/**
 * The {@link Ranking} of a group's values, as for min and max.
 */
@AggregationFunction(value = StateFunctions.RANKING, hidden = true)
public final class RankingAggregation
{
    private RankingAggregation() {}

    @InputFunction
    @TypeParameter("K")
    public static void input(
            @TypeParameter("K") Type keyType,
            @AggregationState RankingState state,
            @BlockPosition @SqlType("K") ValueBlock key,
            @BlockIndex int keyPosition,
            @SqlType("bigint") long limit)
    {
        state.add(keyType, key, keyPosition, limit);
    }

    @CombineFunction
    public static void combine(@AggregationState RankingState state, @AggregationState RankingState other)
    {
        state.merge(other, Ranking::deserialize);
    }

    @SqlNullable
    @OutputFunction("varbinary")
    public static void output(@AggregationState RankingState state, BlockBuilder out)
    {
        state.write(out);
    }
}
