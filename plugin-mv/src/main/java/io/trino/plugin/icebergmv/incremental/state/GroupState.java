package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.incremental.StateDepth;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Kind;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * What is stored for each group of an aggregate, and how its functions' values follow from that.
 */
public final class GroupState
{
    /**
     * The bounds of what tells equal values of a key apart. Unless they meet, a removed row may be the one that the stored key came from.
     */
    record KeySpread(Accumulator least, Accumulator greatest) {}

    private final Map<Call, Accumulator> accumulators = new LinkedHashMap<>();
    private final Map<Column, Scalar> results = new LinkedHashMap<>();
    private final List<KeySpread> spreads = new ArrayList<>();
    private final List<Call> calls;
    private final StateDepth depth;

    private GroupState(Aggregate aggregate, StateDepth depth)
    {
        this.calls = ImmutableList.copyOf(aggregate.calls().values());
        this.depth = depth;
    }

    /**
     * State that a change can be merged into, if each function has some.
     */
    public static Optional<GroupState> mergeable(Aggregate aggregate, StateDepth depth)
    {
        // Nothing would tell whether the stored key is that of a removed row
        if (!aggregate.keys().stream().map(Column::type).allMatch(Equality::isMatchable)) {
            return Optional.empty();
        }
        GroupState state = new GroupState(aggregate, depth);
        state.rows();
        for (Map.Entry<Column, Call> call : aggregate.calls().entrySet()) {
            Optional<Scalar> result = MergeableAggregates.decompose(state, call.getValue(), call.getKey().type());
            if (result.isEmpty()) {
                return Optional.empty();
            }
            state.results.put(call.getKey(), result.get());
        }
        // Only counts and exact sums follow the change of a group's distinct values
        for (Accumulator accumulator : state.accumulators()) {
            if (accumulator.call().distinct() && accumulator.kind() != Kind.COUNT && accumulator.kind() != Kind.EXACT_SUM) {
                return Optional.empty();
            }
        }
        for (Column key : aggregate.keys()) {
            Equality.residue(key).map(Equality::storedHash).ifPresent(hash -> state.spreads.add(new KeySpread(
                    state.add(Kind.BOUND, Call.of("min", hash), BIGINT, Optional.empty()),
                    state.add(Kind.BOUND, Call.of("max", hash), BIGINT, Optional.empty()))));
        }
        return Optional.of(state);
    }

    /**
     * The functions' own values.
     */
    static GroupState opaque(Aggregate aggregate)
    {
        GroupState state = new GroupState(aggregate, StateDepth.BASIC);
        aggregate.calls().forEach((column, call) -> state.results.put(column, state.add(Kind.OPAQUE, call, column.type(), Optional.empty()).column()));
        return state;
    }

    /**
     * Whether two evaluations over the same rows give identical results and state. Which of several equal keys a group gets is left aside.
     */
    public boolean repeats()
    {
        return accumulators.values().stream().allMatch(Accumulator::repeats);
    }

    boolean holdsSketches()
    {
        return accumulators.values().stream().anyMatch(Approximations::isSketch);
    }

    /**
     * All of the aggregate's calls, for functions that share an accumulator.
     */
    List<Call> calls()
    {
        return calls;
    }

    boolean isExtended()
    {
        return depth == StateDepth.EXTENDED;
    }

    List<Accumulator> accumulators()
    {
        return ImmutableList.copyOf(accumulators.values());
    }

    /**
     * Those among the columns, and those that tell whether a group exists and which key it has.
     */
    List<Accumulator> accumulatorsFor(Set<Column> columns)
    {
        return accumulators().stream()
                .filter(accumulator -> columns.contains(accumulator.column()) || accumulator.kind() == Kind.BOUND || accumulator.equals(rows()))
                .toList();
    }

    /**
     * The value of each of the aggregate's functions.
     */
    Map<Column, Scalar> results()
    {
        return results;
    }

    List<KeySpread> spreads()
    {
        return spreads;
    }

    Accumulator rows()
    {
        return count(Call.of("count"));
    }

    Accumulator count(Call call)
    {
        return add(Kind.COUNT, call, BIGINT, Optional.empty());
    }

    /**
     * Has each group store the call's value, which functions that need the same call share.
     *
     * @param count as in {@link Accumulator}
     */
    Accumulator add(Kind kind, Call call, Type type, Optional<Accumulator> count)
    {
        return accumulators.computeIfAbsent(call, _ -> new Accumulator(kind, call, new Column(type), count));
    }
}
