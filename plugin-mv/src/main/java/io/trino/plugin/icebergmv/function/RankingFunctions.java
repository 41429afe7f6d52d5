package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.spi.function.ScalarFunction;
import io.trino.spi.function.SqlNullable;
import io.trino.spi.function.SqlType;
import org.jspecify.annotations.Nullable;

import static io.airlift.slice.Slices.EMPTY_SLICE;

public final class RankingFunctions
{
    private RankingFunctions() {}

    /**
     * A group's ranking after a change. NULL stands for no rows, and no bytes for a ranking that no longer knows its winners.
     *
     * @param capacity how many entries to keep, unless the stored ranking has more
     */
    @ScalarFunction(value = StateFunctions.MERGE_RANKINGS, hidden = true)
    @SqlNullable
    @SqlType("varbinary")
    public static @Nullable Slice merge(
            @SqlNullable @SqlType("varbinary") @Nullable Slice stored,
            @SqlNullable @SqlType("varbinary") @Nullable Slice added,
            @SqlNullable @SqlType("varbinary") @Nullable Slice removed,
            @SqlType("bigint") long winners,
            @SqlType("bigint") long capacity)
    {
        Slice change = added != null ? added : removed;
        if (change == null) {
            return stored;
        }
        Ranking ranking = Ranking.like(change);
        if (stored != null) {
            ranking.merge(stored, 1);
        }
        int kept = Math.max(ranking.size(), Math.toIntExact(capacity));
        if (added != null) {
            ranking.merge(added, 1);
        }
        if (removed != null) {
            ranking.merge(removed, -1);
        }
        ranking.shrinkTo(kept);
        if (!ranking.knowsBest(winners)) {
            return EMPTY_SLICE;
        }
        return ranking.size() == 0 ? null : ranking.serialize();
    }
}
