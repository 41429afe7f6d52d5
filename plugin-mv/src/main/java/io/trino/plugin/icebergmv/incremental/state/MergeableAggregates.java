package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.DecimalAverage;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Kind;
import io.trino.plugin.icebergmv.incremental.state.Winners.Direction;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.state.Winners.Direction.GREATEST;
import static io.trino.plugin.icebergmv.incremental.state.Winners.Direction.LEAST;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.DoubleType.DOUBLE;

/**
 * The aggregate functions whose value a refresh updates from the change alone. With any other, it recomputes each touched group.
 * <p>
 * To add a function, put an entry in {@link #FUNCTIONS} and a case in {@code TestMergeableAggregates}. The entry asks the state for
 * the accumulators that it needs, and returns the function's value in terms of their columns, as {@link #average} does.
 * If counts, sums, minimums and maximums will not do, declare a kind of accumulator here too, with its formula:
 * {@snippet :
 * private static final Kind XOR = Kind.invertible("XOR", merge -> onlyIf(merge.hasValues(), sql(
 *         BIGINT,
 *         "bitwise_xor(coalesce(?, 0), bitwise_xor(coalesce(?, 0), coalesce(?, 0)))",
 *         merge.stored(), merge.ofAddedRows(), merge.ofRemovedRows())));
 *
 * .put("bitwise_xor_agg", (state, call, type) -> Optional.of(state.add(XOR, call, type, Optional.of(countOf(state, call))).column()))
 * }
 * Where removing a row cannot be undone, use {@link Kind#losable}, as {@link MergeFormulas#floatSum} does.
 * A stored view that calls the function gets a new state signature, so its next refresh is a full one.
 */
final class MergeableAggregates
{
    // Trino's decimal division keeps the dividend's scale, but at least this one
    private static final int LEAST_QUOTIENT_SCALE = 6;

    private static final Map<String, String> ALIASES = Map.of("arbitrary", "any_value", "stddev_samp", "stddev", "var_samp", "variance");

    private static final Map<String, Decomposition> FUNCTIONS = ImmutableMap.<String, Decomposition>builder()
            .put("count", (state, call, _) -> Optional.of(countOf(state, call).column()))
            .put("count_if", (state, call, _) -> countIf(state, call))
            .put("sum", ofFloats(Moments::statistic).or(MergeableAggregates::sum))
            .put("avg", ofFloats(Moments::statistic).or(MergeableAggregates::average))
            .put("geometric_mean", Moments::statistic)
            .put("variance", Moments::statistic)
            .put("var_pop", Moments::statistic)
            .put("stddev", Moments::statistic)
            .put("stddev_pop", Moments::statistic)
            .put("covar_samp", Moments::statistic)
            .put("covar_pop", Moments::statistic)
            .put("corr", Moments::statistic)
            .put("regr_slope", Moments::statistic)
            .put("regr_intercept", Moments::statistic)
            .put("min", byCounts(LEAST).or(Winners.extremes(LEAST)).or(MergeableAggregates::extreme))
            .put("max", byCounts(GREATEST).or(Winners.extremes(GREATEST)).or(MergeableAggregates::extreme))
            .put("min_by", Winners.byKey(LEAST))
            .put("max_by", Winners.byKey(GREATEST))
            .put("any_value", Winners::any)
            .put("approx_distinct", Approximations::distinctCount)
            .put("approx_set", Approximations::distinctSet)
            .put("approx_percentile", Approximations::percentile)
            .put("tdigest_agg", Approximations::digestOfValues)
            .put("merge", Approximations::union)
            .buildOrThrow();

    interface Decomposition
    {
        /**
         * The call's value, or empty if this form of it cannot be merged into.
         *
         * @param type of that value
         */
        Optional<Scalar> apply(GroupState state, Call call, Type type);

        default Decomposition or(Decomposition otherwise)
        {
            return (state, call, type) -> apply(state, call, type).or(() -> otherwise.apply(state, call, type));
        }
    }

    private MergeableAggregates() {}

    static Set<String> names()
    {
        return FUNCTIONS.keySet();
    }

    static Optional<Scalar> decompose(GroupState state, Call call, Type type)
    {
        return Optional.ofNullable(FUNCTIONS.get(canonicalName(call))).flatMap(function -> function.apply(state, call, type));
    }

    // bool_and is a minimum, and bool_or a maximum
    private static String canonicalName(Call call)
    {
        return switch (call.traits().split()) {
            case MINIMUM -> "min";
            case MAXIMUM -> "max";
            default -> ALIASES.getOrDefault(call.function(), call.function());
        };
    }

    private static Optional<Scalar> countIf(GroupState state, Call call)
    {
        if (call.distinct()) {
            return Optional.empty();
        }
        Scalar condition = cast(call.arguments().getFirst(), BOOLEAN);
        return Optional.of(state.count(Call.of("count").where(call.filter()).where(condition)).column());
    }

    private static Decomposition ofFloats(Decomposition decomposition)
    {
        return (state, call, type) -> TypeTraits.isFloat(call.arguments().getFirst().type()) ? decomposition.apply(state, call, type) : Optional.empty();
    }

    /**
     * The least or greatest of booleans, which is never lost.
     */
    private static Decomposition byCounts(Direction direction)
    {
        return (state, call, type) -> {
            if (!state.isExtended() || !type.equals(BOOLEAN)) {
                return Optional.empty();
            }
            Scalar value = cast(call.arguments().getFirst(), BOOLEAN);
            Scalar values = state.count(Call.of("count", value).where(call.filter())).column();
            Scalar trues = state.count(Call.of("count").where(call.filter()).where(value)).column();
            Scalar result = direction == LEAST ? sql(BOOLEAN, "(? = ?)", trues, values) : sql(BOOLEAN, "(? > 0)", trues);
            return Optional.of(onlyIf(sql(BOOLEAN, "(? > 0)", values), result));
        };
    }

    private static Optional<Scalar> sum(GroupState state, Call call, Type type)
    {
        return sumOf(state, call, call.arguments().getFirst(), type).map(sum -> cast(sum.column(), type));
    }

    private static Optional<Scalar> extreme(GroupState state, Call call, Type type)
    {
        if (call.arguments().size() != 1 || !call.arguments().getFirst().type().equals(type)) {
            return Optional.empty();
        }
        // DISTINCT makes no difference to it
        Call stored = Call.of(canonicalName(call), call.arguments().getFirst()).where(call.filter());
        return Optional.of(state.add(Kind.EXTREME, stored, type, Optional.of(state.rows())).column());
    }

    private static Optional<Scalar> average(GroupState state, Call call, Type type)
    {
        if (TypeTraits.isWideDecimal(type)) {
            return Optional.empty();
        }
        // The sum of bigints can overflow where their average does not
        Scalar argument = call.arguments().getFirst();
        Scalar summed = argument.type().equals(BIGINT) ? cast(argument, createDecimalType(19)) : argument;
        return sumOf(state, call, summed, type).map(sum -> {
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

    /**
     * Counts the values that the call is given.
     */
    static Accumulator countOf(GroupState state, Call call)
    {
        return state.count(overSameRows(call, "count", call.arguments()));
    }

    /**
     * Adds up a value over the rows that the call is given. Empty unless it is an exact number, or a floating-point one of the result's type.
     */
    private static Optional<Accumulator> sumOf(GroupState state, Call call, Scalar summed, Type result)
    {
        Type type = summed.type();
        if (TypeTraits.isExactNumber(type)) {
            Call sum = overSameRows(call, "sum", ImmutableList.of(summed));
            return Optional.of(state.add(Kind.EXACT_SUM, sum, AggregateTraits.sumType(type), Optional.of(countOf(state, call))));
        }
        if (TypeTraits.isFloat(type) && result.equals(type)) {
            Call sum = overSameRows(call, "sum", ImmutableList.of(cast(summed, DOUBLE)));
            return Optional.of(state.add(Kind.FLOAT_SUM, sum, DOUBLE, Optional.of(countOf(state, call))));
        }
        return Optional.empty();
    }

    static Call overSameRows(Call call, String function, List<Scalar> arguments)
    {
        return new Call(function, arguments, call.distinct(), call.filter(), ImmutableList.of());
    }
}
