package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.spi.TrinoException;
import io.trino.spi.function.ScalarFunction;
import io.trino.spi.function.SqlNullable;
import io.trino.spi.function.SqlType;
import io.trino.spi.type.Decimals;
import io.trino.spi.type.Int128;
import org.jspecify.annotations.Nullable;

import java.math.BigInteger;

import static io.trino.spi.StandardErrorCode.NUMERIC_VALUE_OUT_OF_RANGE;

public final class ExactSumFunctions
{
    private ExactSumFunctions() {}

    @ScalarFunction(value = StateFunctions.ADD_SUMS, hidden = true)
    @SqlNullable
    @SqlType("varbinary")
    public static @Nullable Slice add(@SqlNullable @SqlType("varbinary") @Nullable Slice stored, @SqlNullable @SqlType("varbinary") @Nullable Slice change)
    {
        if (stored == null || change == null || change.length() == 0) {
            return stored == null ? change : stored;
        }
        ExactSum sum = ExactSum.deserialize(stored);
        sum.addSerialized(change, 0);
        return sum.serialize(0);
    }

    @ScalarFunction(value = StateFunctions.ROUND_SUM, hidden = true)
    @SqlType("double")
    public static double round(@SqlType("varbinary") Slice sum)
    {
        return ExactSum.deserialize(sum).round();
    }

    @ScalarFunction(value = StateFunctions.WHOLE_SUM, hidden = true)
    @SqlType("decimal(38, 0)")
    public static Int128 whole(@SqlType("varbinary") Slice sum)
    {
        BigInteger value = ExactSum.deserialize(sum).whole();
        if (Decimals.overflows(value, Decimals.MAX_PRECISION)) {
            throw new TrinoException(NUMERIC_VALUE_OUT_OF_RANGE, "The sum has more digits than a decimal holds");
        }
        return Int128.valueOf(value);
    }

    @ScalarFunction(value = StateFunctions.COMOMENT, hidden = true)
    @SqlType("double")
    public static double comoment(
            @SqlType("bigint") long count,
            @SqlType("varbinary") Slice x,
            @SqlType("varbinary") Slice y,
            @SqlType("varbinary") Slice products)
    {
        return ExactSum.comoment(count, ExactSum.deserialize(x), ExactSum.deserialize(y), ExactSum.deserialize(products));
    }
}
