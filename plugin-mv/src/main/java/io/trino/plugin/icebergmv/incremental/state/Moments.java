package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.plugin.icebergmv.common.semantics.Statistic;
import io.trino.plugin.icebergmv.common.semantics.Statistic.Factor;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Kind;
import io.trino.spi.function.OperatorType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.state.MergeFormulas.stateFunction;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * Has a group store the exact sums that a {@link Statistic} follows from.
 */
final class Moments
        implements Statistic.Sums<Scalar>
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

    static Optional<Scalar> statistic(GroupState state, Call call, Type type)
    {
        return Statistic.named(call.function())
                .filter(_ -> state.isExtended() && TypeTraits.isFloat(type) && call.arguments().stream().allMatch(Moments::isPlainNumber))
                .map(statistic -> cast(statistic.of(new Moments(state, call, type)), type));
    }

    private static boolean isPlainNumber(Scalar value)
    {
        return TypeTraits.isFloat(value.type()) || TypeTraits.isExactNumber(value.type());
    }

    @Override
    public Scalar rows()
    {
        return count;
    }

    @Override
    public Scalar exactSum(Factor... factors)
    {
        Call sum = MergeableAggregates.overSameRows(rows, StateFunctions.EXACT_SUM, Stream.of(factors).map(this::valueOf).toList());
        return state.add(SUM, sum, VARBINARY, Optional.empty()).column();
    }

    private Scalar valueOf(Factor factor)
    {
        return switch (factor) {
            case X -> x;
            case Y -> y;
            case LOGARITHM_OF_X -> sql(DOUBLE, "ln(?)", x);
        };
    }

    @Override
    public Scalar one()
    {
        return sql(DOUBLE, "1e0");
    }

    @Override
    public Scalar apply(OperatorType operator, Scalar left, Scalar right)
    {
        return sql(DOUBLE, "(? " + operator.getOperator() + " ?)", left, right);
    }

    @Override
    public Scalar call(String function, List<Scalar> arguments)
    {
        return Scalars.function(DOUBLE, Sql.identifier(function), arguments);
    }

    @Override
    public Scalar ifRowsAbove(int least, Scalar value)
    {
        return onlyIf(sql(BOOLEAN, "(? > " + least + ")", count), value);
    }

    // With no rows the value is NaN
    @Override
    public Scalar ifFinite(Scalar value)
    {
        return onlyIf(sql(BOOLEAN, "is_finite(?)", value), value);
    }
}
