package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.DecimalAverage;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Kind;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.DoubleType.DOUBLE;

/**
 * What is stored for each group of an aggregate, and how its functions' values follow from that.
 */
public final class GroupState
{
    // Trino's decimal division keeps the dividend's scale, but at least this one
    private static final int LEAST_QUOTIENT_SCALE = 6;

    /**
     * The bounds of what tells equal values of a key apart. Unless they meet, a removed row may be the one that the stored key came from.
     */
    record KeySpread(Accumulator least, Accumulator greatest) {}

    private final Map<Call, Accumulator> accumulators = new LinkedHashMap<>();
    private final Map<Column, Scalar> results = new LinkedHashMap<>();
    private final List<KeySpread> spreads = new ArrayList<>();

    private GroupState() {}

    /**
     * State that a change can be merged into, if each function has some.
     */
    public static Optional<GroupState> mergeable(Aggregate aggregate)
    {
        // Nothing would tell whether the stored key is that of a removed row
        if (!aggregate.keys().stream().map(Column::type).allMatch(Equality::isMatchable)) {
            return Optional.empty();
        }
        GroupState state = new GroupState();
        state.rows();
        for (Map.Entry<Column, Call> call : aggregate.calls().entrySet()) {
            Optional<Scalar> result = state.decompose(call.getValue(), call.getKey().type());
            if (result.isEmpty()) {
                return Optional.empty();
            }
            state.results.put(call.getKey(), result.get());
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
        GroupState state = new GroupState();
        aggregate.calls().forEach((column, call) -> state.results.put(column, state.add(Kind.OPAQUE, call, column.type(), Optional.empty()).column()));
        return state;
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

    private Optional<Scalar> decompose(Call call, Type type)
    {
        List<Scalar> arguments = call.arguments();
        return switch (call.traits().split()) {
            case COUNT -> Optional.of(count(like(call, "count", arguments, call.distinct())).column());
            case COUNT_IF -> call.distinct()
                    ? Optional.empty()
                    : Optional.of(count(Call.of("count").where(call.filter()).where(cast(arguments.getFirst(), BOOLEAN))).column());
            case MINIMUM -> extreme("min", call, type);
            case MAXIMUM -> extreme("max", call, type);
            case SUM -> sum(call, arguments.getFirst(), type).map(sum -> cast(sum.column(), type));
            case AVERAGE -> average(call, arguments.getFirst(), type);
            case ITSELF, NONE -> Optional.empty();
        };
    }

    private Optional<Scalar> extreme(String function, Call call, Type type)
    {
        if (!call.arguments().getFirst().type().equals(type)) {
            return Optional.empty();
        }
        return Optional.of(add(Kind.EXTREME, like(call, function, call.arguments(), false), type, Optional.of(rows())).column());
    }

    private Optional<Accumulator> sum(Call call, Scalar summed, Type result)
    {
        Type type = summed.type();
        boolean exact = TypeTraits.isExactNumber(type);
        if (!exact && (call.distinct() || !result.equals(type) || !TypeTraits.isFloat(type))) {
            return Optional.empty();
        }
        Optional<Accumulator> count = Optional.of(count(like(call, "count", call.arguments(), call.distinct())));
        return Optional.of(exact
                ? add(Kind.EXACT_SUM, like(call, "sum", ImmutableList.of(summed), call.distinct()), AggregateTraits.sumType(type), count)
                : add(Kind.FLOAT_SUM, like(call, "sum", ImmutableList.of(cast(summed, DOUBLE)), false), DOUBLE, count));
    }

    private Optional<Scalar> average(Call call, Scalar argument, Type type)
    {
        if (TypeTraits.isWideDecimal(type)) {
            return Optional.empty();
        }
        // The sum of bigints can overflow where their average does not
        return sum(call, argument.type().equals(BIGINT) ? cast(argument, createDecimalType(19)) : argument, type).map(sum -> {
            Scalar count = sum.count().orElseThrow().column();
            Scalar quotient = type instanceof DecimalType decimal
                    ? decimalAverage(sum.column(), cast(count, createDecimalType(19)), decimal)
                    : cast(sql(DOUBLE, "(? / ?)", cast(sum.column(), DOUBLE), count), type);
            return onlyIf(sql(BOOLEAN, "(? > 0)", count), quotient);
        });
    }

    private static Scalar decimalAverage(Scalar sum, Scalar count, DecimalType type)
    {
        // At such a scale the division itself rounds once, and the formula's products would lose digits
        Scalar quotient = type.getScale() >= LEAST_QUOTIENT_SCALE
                ? sql(sum.type(), "(? / ?)", sum, count)
                : DecimalAverage.of(new SqlArithmetic(sum.type()), sum, count, type.getScale());
        return sql(type, "CAST(? AS " + type.getDisplayName() + ")", quotient);
    }

    private Accumulator count(Call call)
    {
        return add(Kind.COUNT, call, BIGINT, Optional.empty());
    }

    private Accumulator add(Kind kind, Call call, Type type, Optional<Accumulator> count)
    {
        return accumulators.computeIfAbsent(call, _ -> new Accumulator(kind, call, new Column(type), count));
    }

    private static Call like(Call call, String function, List<Scalar> arguments, boolean distinct)
    {
        return new Call(function, arguments, distinct, call.filter(), ImmutableList.of());
    }
}
