package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.plugin.icebergmv.common.semantics.Statistic;
import io.trino.plugin.icebergmv.common.semantics.Statistic.Factor;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.StoredParts.Measure;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Condition;
import io.trino.server.mv.shape.Selection;
import io.trino.spi.function.OperatorType;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import static io.trino.server.mv.match.Numbers.beforeDouble;
import static io.trino.server.mv.match.PartialCounts.orZero;
import static io.trino.spi.function.OperatorType.LESS_THAN;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.sql.ir.IrExpressions.ifExpression;

/**
 * Adds up the exact sums that a view's groups store, for a {@link Statistic}.
 */
final class RolledUpSums
        implements Statistic.Sums<Expression>
{
    private final Planning planning;
    private final AggregateCall call;
    private final StoredParts parts;
    private final BiFunction<String, Expression, Expression> aggregate;
    private final Expression y;
    private final Expression x;
    private final List<Condition> rows;
    private final Expression count;

    /**
     * @param aggregate plans a built-in function over a value of each stored row
     * @throws Rejection here or from {@link #exactSum}, if the view lacks a part
     */
    RolledUpSums(Planning planning, AggregateCall call, PartialAggregates partials, BiFunction<String, Expression, Expression> aggregate)
    {
        this.planning = planning;
        this.call = call;
        this.parts = partials.parts();
        this.aggregate = aggregate;

        Selection first = call.selection().lifted();
        Selection last = first.with(call.arguments().getLast()).lifted();
        y = first.value();
        x = last.value();
        rows = last.where(Condition.notNull(y)).counted();
        count = orZero(aggregate.apply("sum", partials.counts().ofRows(rows).orElseThrow(() -> Reasons.missingAggregate(call))));
    }

    @Override
    public Expression rows()
    {
        return count;
    }

    @Override
    public Expression exactSum(Factor... factors)
    {
        Measure measure = PartialSums.unrounded(Stream.of(factors).map(this::valueOf).toList());
        return aggregate.apply(StateFunctions.EXACT_SUM, parts.find(measure, rows).orElseThrow(() -> Reasons.missingAggregate(call)));
    }

    private Expression valueOf(Factor factor)
    {
        return switch (factor) {
            case X -> x;
            case Y -> y;
            case LOGARITHM_OF_X -> call("ln", List.of(planning.cast(beforeDouble(x), DOUBLE)));
        };
    }

    @Override
    public Expression one()
    {
        return new Constant(DOUBLE, 1.0);
    }

    @Override
    public Expression apply(OperatorType operator, Expression left, Expression right)
    {
        return planning.operator(operator, planning.cast(left, DOUBLE), planning.cast(right, DOUBLE));
    }

    @Override
    public Expression call(String function, List<Expression> arguments)
    {
        return Numbers.call(planning, function, arguments);
    }

    @Override
    public Expression ifRowsAbove(int least, Expression value)
    {
        return ifExpression(planning.operator(LESS_THAN, new Constant(BIGINT, (long) least), count), value);
    }

    @Override
    public Expression ifFinite(Expression value)
    {
        return ifExpression(call("is_finite", List.of(value)), value);
    }
}
