package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Kind;
import io.trino.plugin.icebergmv.incremental.state.MergeableAggregates.Decomposition;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.state.MergeFormulas.stateFunction;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * The functions that follow from exact sums of floating-point numbers and of their products. Each takes the last steps as Trino's own does,
 * and so is NULL, NaN or infinite where that is.
 */
final class Moments
{
    private static final Kind SUM = Kind.invertible("EXACT_FLOAT_SUM", merge -> {
        Call call = merge.call();
        Call weighted = call.withArguments(Relation.concat(call.arguments(), List.of(Delta.WEIGHT)));
        return stateFunction(VARBINARY, StateFunctions.ADD_SUMS, merge.stored(), merge.changes().add(weighted, VARBINARY));
    });

    private final GroupState state;
    private final Call rows;
    private final Scalar count;
    private final Scalar y;
    private final Scalar x;

    /**
     * For a function of one argument, or of a dependent and an independent one.
     */
    private Moments(GroupState state, Call call, Type type)
    {
        boolean paired = call.arguments().size() == 2;
        this.state = state;
        this.rows = paired ? call.where(and(call.arguments().stream().map(Scalars::isNotNull).toList())) : call;
        this.count = MergeableAggregates.countOf(state, paired ? rows.withArguments(List.of()) : rows).column();
        // Trino rounds the arguments of a function of reals first
        this.y = cast(cast(call.arguments().getFirst(), type), DOUBLE);
        this.x = cast(cast(call.arguments().getLast(), type), DOUBLE);
    }

    static Decomposition of(Function<Moments, Scalar> formula)
    {
        return (state, call, type) -> state.isExtended() && TypeTraits.isFloat(type) && call.arguments().stream().allMatch(Moments::isPlainNumber)
                ? Optional.of(cast(formula.apply(new Moments(state, call, type)), type))
                : Optional.empty();
    }

    Scalar sum()
    {
        return withRowsAbove(0, rounded(x));
    }

    Scalar average()
    {
        return withRowsAbove(0, mean(x));
    }

    Scalar geometricMean()
    {
        return withRowsAbove(0, sql(DOUBLE, "exp(?)", mean(sql(DOUBLE, "ln(?)", x))));
    }

    /**
     * The variance, if there is one argument.
     */
    Scalar sampleCovariance()
    {
        return withRowsAbove(1, sql(DOUBLE, "(? / (? - 1))", comoment(x, y), count));
    }

    Scalar populationCovariance()
    {
        return withRowsAbove(0, sql(DOUBLE, "(? / ?)", comoment(x, y), count));
    }

    Scalar sampleDeviation()
    {
        return sql(DOUBLE, "sqrt(?)", sampleCovariance());
    }

    Scalar populationDeviation()
    {
        return sql(DOUBLE, "sqrt(?)", populationCovariance());
    }

    Scalar correlation()
    {
        return ifFinite(sql(DOUBLE, "(? / sqrt(?) / sqrt(?))", comoment(x, y), comoment(x, x), comoment(y, y)));
    }

    Scalar slope()
    {
        return ifFinite(rawSlope());
    }

    Scalar intercept()
    {
        return ifFinite(sql(DOUBLE, "(? - ? * ?)", mean(y), rawSlope(), mean(x)));
    }

    private static boolean isPlainNumber(Scalar value)
    {
        return TypeTraits.isFloat(value.type()) || TypeTraits.isExactNumber(value.type());
    }

    private Scalar rawSlope()
    {
        return sql(DOUBLE, "(? / ?)", comoment(x, y), comoment(x, x));
    }

    private Scalar mean(Scalar value)
    {
        return sql(DOUBLE, "(? / ?)", rounded(value), count);
    }

    private Scalar rounded(Scalar value)
    {
        return stateFunction(DOUBLE, StateFunctions.ROUND_SUM, sumOf(value));
    }

    private Scalar comoment(Scalar left, Scalar right)
    {
        return stateFunction(DOUBLE, StateFunctions.COMOMENT, count, sumOf(left), sumOf(right), sumOf(left, right));
    }

    private Scalar sumOf(Scalar... factors)
    {
        return state.add(SUM, MergeableAggregates.overSameRows(rows, StateFunctions.EXACT_SUM, List.of(factors)), VARBINARY, Optional.empty()).column();
    }

    private Scalar withRowsAbove(int least, Scalar value)
    {
        return onlyIf(sql(BOOLEAN, "(? > " + least + ")", count), value);
    }

    // With no rows the value is NaN
    private static Scalar ifFinite(Scalar value)
    {
        return onlyIf(sql(BOOLEAN, "is_finite(?)", value), value);
    }
}
