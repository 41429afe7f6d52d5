package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.plugin.icebergmv.function.Ranking.Layout;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.function.ScalarFunction;
import io.trino.spi.function.SqlNullable;
import io.trino.spi.function.SqlType;
import io.trino.spi.function.TypeParameter;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;

/**
 * The best rows of a {@link Ranking}, best first. The last argument only gives their type.
 */
@ScalarFunction(value = StateFunctions.WINNERS, hidden = true)
public final class WinnersFunction
{
    private final Type type;
    private final Encoding ascending;
    private final Encoding descending;

    @TypeParameter("T")
    public WinnersFunction(@TypeParameter("T") Type type)
    {
        this.type = type;
        this.ascending = Encodings.exact(type, false);
        this.descending = Encodings.exact(type, true);
    }

    @TypeParameter("T")
    @SqlNullable
    @SqlType("array(T)")
    public @Nullable Block winners(@SqlType("varbinary") Slice bytes, @SqlType("bigint") long count, @SqlNullable @SqlType("array(T)") @Nullable Block like)
    {
        if (bytes.length() == 0) {
            return null;
        }
        int wanted = RankingState.checkedCount(count);
        Ranking ranking = Ranking.firstOf(bytes, wanted);
        Encoding encoding = ranking.layout() == Layout.DESCENDING_KEY ? descending : ascending;
        BlockBuilder out = type.createBlockBuilder(null, wanted);
        for (int position = 0; position < ranking.size(); position++) {
            for (long copy = 0; copy < ranking.rows(position) && out.getPositionCount() < wanted; copy++) {
                ByteBuffer result = ranking.result(position);
                if (result.hasRemaining()) {
                    encoding.read(result, out);
                }
                else {
                    out.appendNull();
                }
            }
        }
        return out.build();
    }
}
