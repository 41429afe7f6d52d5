package io.trino.plugin.icebergmv.maintain;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.type.FixedWidthType;

import java.util.OptionalLong;
import java.util.Set;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_CATCH_UP;
import static java.util.Objects.requireNonNullElse;

/**
 * What catching up costs before it reads a row, counted in rows of the view's own query. The quicker those are, the more of them it takes.
 */
final class CatchUpOverhead
{
    private static final int MAX_VIEWS = 10_000;
    // With no join, sort or large hash table, and no work on text
    private static final int PLAIN_ROWS_PER_WORK = 8;
    private static final long MAX_PLAIN_GROUPS = 10_000;
    private static final Set<String> PLAIN_AGGREGATES = Set.of("count", "count_if", "sum", "avg", "min", "max");

    private final Cache<Key, Long> known = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_VIEWS));

    private record Key(String tableUuid, OptionalLong refreshedSnapshotId)
    {
        static Key of(MaterializedView view)
        {
            return new Key(view.table().uuid(), view.refreshedSnapshotId());
        }
    }

    @Inject
    CatchUpOverhead() {}

    /**
     * Needs no analysis of the view's query, and is exact once there has been one since the last refresh.
     */
    long atLeast(MaterializedView view)
    {
        return requireNonNullElse(known.getIfPresent(Key.of(view)), PER_CATCH_UP);
    }

    long of(InspectedView inspected, long storedRows)
    {
        boolean isPlain = storedRows <= MAX_PLAIN_GROUPS
                && inspected.query().analyzed().plan() instanceof Outcome.Possible(Relation query)
                && isPlain(query);
        long work = isPlain ? PLAIN_ROWS_PER_WORK * PER_CATCH_UP : PER_CATCH_UP;
        known.put(Key.of(inspected.view()), work);
        return work;
    }

    private static boolean isPlain(Relation node)
    {
        boolean isPlainOperator = switch (node) {
            case Scan _, Filter _, Project _ -> true;
            case Aggregate groups -> !hasAggregate(groups.input()) && groups.calls().values().stream().allMatch(CatchUpOverhead::isPlain);
            default -> false;
        };
        return isPlainOperator && node.scalars().stream().allMatch(CatchUpOverhead::isPlain) && node.inputs().stream().allMatch(CatchUpOverhead::isPlain);
    }

    // The groups of an inner aggregate can be many
    private static boolean hasAggregate(Relation node)
    {
        return node instanceof Aggregate || (node.inputs().size() == 1 && hasAggregate(node.inputs().getFirst()));
    }

    private static boolean isPlain(Call call)
    {
        return !call.distinct() && PLAIN_AGGREGATES.contains(call.function());
    }

    private static boolean isPlain(Scalar value)
    {
        boolean computes = value instanceof Scalar.Fragment fragment && fragment.kind() != Scalar.Fragment.Kind.COMPARISON;
        return value.arguments().stream()
                .allMatch(argument -> isPlain(argument) && (!computes || argument.type() instanceof FixedWidthType || argument.columns().isEmpty()));
    }
}
