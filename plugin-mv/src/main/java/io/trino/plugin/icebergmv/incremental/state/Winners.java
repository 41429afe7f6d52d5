package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Literals;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.function.Encodings;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Kind;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Merged;
import io.trino.plugin.icebergmv.incremental.state.MergeableAggregates.Decomposition;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.Type;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.Recomputed.RARE_GROUPS;
import static io.trino.plugin.icebergmv.incremental.state.MergeFormulas.stateFunction;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * The functions that pick a group's best rows. A group stores those and a few runners-up, which take the place of removed winners.
 */
final class Winners
{
    // A group is recomputed once all of these are gone too. More would slow a full refresh, and every group stores them
    private static final int RUNNERS_UP = 5;
    // Where rows come and go, dropping a runner-up for each better row would wear the others away
    private static final int MOST_RUNNERS_UP = 11;
    // Of the added and of the removed rows. It reaches past the stored ones, and past rows that cancel out
    private static final int CHANGED_RUNNERS_UP = 64;
    private static final int MOST_WINNERS = 100;
    // Each of them decodes them all
    private static final int MOST_VALUES_TOGETHER = 16;

    enum Direction
    {
        LEAST(1, "min"),
        GREATEST(-1, "max");

        private final int sign;
        private final String function;
        private final String functionByKey;

        Direction(int sign, String function)
        {
            this.sign = sign;
            this.function = function;
            this.functionByKey = function + "_by";
        }
    }

    private Winners() {}

    /**
     * For min and max, with or without a count.
     */
    static Decomposition extremes(Direction direction)
    {
        return (state, call, type) -> {
            Scalar key = call.arguments().getFirst();
            if (!Encodings.keepsOrder(key.type())) {
                return Optional.empty();
            }
            Optional<Scalar> count = countIn(call, 1);
            if (count.isEmpty() && call.function().equals(direction.function) && !pickedByKey(state, call, key, direction).isEmpty()) {
                return pickTogether(state, call, key, direction, type);
            }
            // What tells equal parts apart must not decide before a later part does
            boolean isOwnKey = !TypeTraits.hasParts(key.type()) || TypeTraits.equalMeansIdentical(key.type());
            return pick(state, call, isOwnKey ? List.of(key) : List.of(key, key), direction, count).map(result -> cast(result, type));
        };
    }

    /**
     * For min_by and max_by, with or without a count.
     */
    static Decomposition byKey(Direction direction)
    {
        return (state, call, type) -> {
            Scalar key = call.arguments().get(1);
            // ORDER BY decides between ties
            if (!call.order().isEmpty() || !Encodings.keepsOrder(key.type())) {
                return Optional.empty();
            }
            Optional<Scalar> count = countIn(call, 2);
            return count.isEmpty()
                    ? pickTogether(state, call, key, direction, type)
                    : pick(state, call, call.arguments().subList(0, 2), direction, count).map(result -> cast(result, type));
        };
    }

    static Optional<Scalar> any(GroupState state, Call call, Type type)
    {
        return call.order().isEmpty()
                ? pick(state, call, call.arguments(), Direction.LEAST, Optional.empty()).map(result -> cast(result, type))
                : Optional.empty();
    }

    private static Optional<Scalar> countIn(Call call, int position)
    {
        return call.arguments().stream().skip(position).findFirst();
    }

    /**
     * The calls that pick by one key share a ranking. That is smaller, and where keys tie they take their values from one row.
     */
    private static Optional<Scalar> pickTogether(GroupState state, Call call, Scalar key, Direction direction, Type type)
    {
        Set<Scalar> picked = new LinkedHashSet<>(pickedByKey(state, call, key, direction));
        if (callsOf(state, call, direction.function).anyMatch(other -> other.arguments().equals(List.of(key)))) {
            picked.add(key);
        }
        Scalar value = call.arguments().getFirst();
        int index = List.copyOf(picked).indexOf(value);
        List<Scalar> together = Lists.partition(List.copyOf(picked), MOST_VALUES_TOGETHER).get(index / MOST_VALUES_TOGETHER);
        if (together.size() == 1) {
            return pick(state, call, List.of(value, key), direction, Optional.empty()).map(result -> cast(result, type));
        }
        return pick(state, call, List.of(Scalars.row(together), key), direction, Optional.empty())
                .map(row -> cast(Scalars.fieldsOf(row).get(index % MOST_VALUES_TOGETHER), type));
    }

    private static List<Scalar> pickedByKey(GroupState state, Call call, Scalar key, Direction direction)
    {
        return callsOf(state, call, direction.functionByKey)
                .filter(other -> other.arguments().size() == 2 && other.arguments().getLast().equals(key))
                .map(other -> other.arguments().getFirst())
                .toList();
    }

    private static Stream<Call> callsOf(GroupState state, Call call, String function)
    {
        return state.calls().stream().filter(other -> other.function().equals(function) && other.filter().equals(call.filter()));
    }

    /**
     * @param ranked a key, or a value and its key
     * @param count present if the result is an array
     */
    private static Optional<Scalar> pick(GroupState state, Call call, List<Scalar> ranked, Direction direction, Optional<Scalar> count)
    {
        Type picked = ranked.getFirst().type();
        int winners = count.map(literal -> Literals.smallInteger(literal).orElse(0)).orElse(1);
        if (!state.isExtended() || !Encodings.canEncode(picked) || winners < 1 || winners > MOST_WINNERS || (count.isPresent() && call.distinct())) {
            return Optional.empty();
        }
        Function<Integer, Call> ranking = runnersUp -> Call.of(ranked.size() == 1 ? StateFunctions.RANKING : StateFunctions.RANKING_BY)
                .withArguments(Relation.concat(ranked, List.of(integer((long) direction.sign * (winners + runnersUp)))))
                .where(call.filter());
        Kind kind = Kind.cancelling("RANKING", merge -> merge(merge, ranking.apply(CHANGED_RUNNERS_UP), winners), Loss.in(RARE_GROUPS));
        Scalar stored = state.add(kind, ranking.apply(RUNNERS_UP), VARBINARY, Optional.of(state.rows())).column();

        Type array = new ArrayType(picked);
        Scalar best = stateFunction(array, StateFunctions.WINNERS, stored, integer(winners), nullOf(array));
        return Optional.of(count.isPresent() ? best : sql(picked, "element_at(?, 1)", best));
    }

    private static Merged merge(AccumulatorMerge merge, Call ofChange, int winners)
    {
        GroupChanges changes = merge.changes();
        Scalar ranking = stateFunction(
                VARBINARY,
                StateFunctions.MERGE_RANKINGS,
                merge.stored(),
                changes.add(changes.added(ofChange), VARBINARY),
                changes.removes() ? changes.add(changes.removed(ofChange), VARBINARY) : nullOf(VARBINARY),
                integer(winners),
                integer(winners + (changes.removes() ? MOST_RUNNERS_UP : RUNNERS_UP)));
        if (!changes.removes()) {
            return new Merged(ranking, FALSE);
        }
        return new Merged(onlyIf(merge.hasValues(), ranking), sql(BOOLEAN, "coalesce(length(?) = 0, false)", ranking));
    }
}
