package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.spi.TrinoException;
import io.trino.spi.function.ScalarFunction;
import io.trino.spi.function.SqlNullable;
import io.trino.spi.function.SqlType;
import org.jspecify.annotations.Nullable;

import java.util.function.Function;

import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;

public final class SketchFunctions
{
    private SketchFunctions() {}

    @ScalarFunction(value = StateFunctions.MERGE_DISTINCT_SKETCHES, hidden = true)
    @SqlNullable
    @SqlType("varbinary")
    public static @Nullable Slice mergeDistinctSketches(
            @SqlNullable @SqlType("varbinary") @Nullable Slice stored,
            @SqlNullable @SqlType("varbinary") @Nullable Slice added)
    {
        return merge(stored, added, DistinctSketch::deserialize);
    }

    @ScalarFunction(value = StateFunctions.MERGE_DIGESTS, hidden = true)
    @SqlNullable
    @SqlType("varbinary")
    public static @Nullable Slice mergeDigests(
            @SqlNullable @SqlType("varbinary") @Nullable Slice stored,
            @SqlNullable @SqlType("varbinary") @Nullable Slice added)
    {
        return merge(stored, added, Digest::deserialize);
    }

    @ScalarFunction(value = StateFunctions.PERCENTILE, hidden = true)
    @SqlType("double")
    public static double percentile(@SqlType("varbinary") Slice digest, @SqlNullable @SqlType("double") @Nullable Double percentile)
    {
        if (percentile == null || percentile.isNaN() || percentile < 0 || percentile > 1) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "A percentile must be from 0 to 1, not " + percentile);
        }
        return Digest.deserialize(digest).sketch().valueAt(percentile);
    }

    /**
     * Rounds as approx_percentile does for integers, which no cast does.
     */
    @ScalarFunction(value = StateFunctions.WHOLE_PERCENTILE, hidden = true)
    @SqlType("bigint")
    public static long wholePercentile(@SqlType("varbinary") Slice digest, @SqlNullable @SqlType("double") @Nullable Double percentile)
    {
        return Math.round(percentile(digest, percentile));
    }

    private static @Nullable Slice merge(@Nullable Slice stored, @Nullable Slice added, Function<Slice, Summary> deserialize)
    {
        if (stored == null || added == null) {
            return stored == null ? added : stored;
        }
        Summary summary = deserialize.apply(stored);
        summary.merge(added);
        return summary.serialize();
    }
}
