package io.trino.server.mv.safety;

import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.Percentiles;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.AggregationNode.Aggregation;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;

import java.util.Optional;
import java.util.function.ToDoubleFunction;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * The approximate functions fail on a parameter that is out of range, and a percentile also on a value that no double holds.
 */
final class SketchErrors
{
    private static final double GREATEST_EXACT_INTEGER = 0x1p53;

    private SketchErrors() {}

    /**
     * The magnitude of a call whose parameters are constants in range, and whose values are finite.
     */
    static Optional<ToDoubleFunction<Magnitudes>> magnitudeOf(Planning planning, AggregationNode node, Aggregation call)
    {
        if (builtinName(call.getResolvedFunction()).equals("approx_distinct") && call.getArguments().size() == 2) {
            Expression parameter = definitionOf(planning, node, call.getArguments().getLast());
            boolean isInRange = parameter instanceof Constant(_, Double error) && AggregateTraits.isStandardError(error);
            return isInRange ? Optional.of(_ -> Double.MAX_VALUE) : Optional.empty();
        }
        if (!isPlainPercentile(planning, node, call)) {
            return Optional.empty();
        }
        Expression value = call.getArguments().getFirst();
        if (value.type().equals(BIGINT)) {
            return Optional.of(magnitudes -> magnitudes.of(value) < GREATEST_EXACT_INTEGER ? magnitudes.of(value) : Magnitudes.FAILS);
        }
        return definitionOf(planning, node, value) instanceof Cast cast && isExactNumber(cast.expression().type()) ? Optional.of(_ -> 0) : Optional.empty();
    }

    /**
     * Whether it is a percentile that can fail only on its values.
     */
    static boolean isPlainPercentile(Planning planning, AggregationNode node, Aggregation call)
    {
        return builtinName(call.getResolvedFunction()).equals("approx_percentile")
                && call.getArguments().size() == 2
                && Percentiles.of(definitionOf(planning, node, call.getArguments().getLast())).isPresent();
    }

    private static Expression definitionOf(Planning planning, AggregationNode node, Expression argument)
    {
        Expression value = argument;
        for (PlanNode source = Grouping.of(node).input(); source instanceof ProjectNode project; source = project.getSource()) {
            value = Expressions.substitute(value, project.getAssignments().assignments());
        }
        return simplify(planning, value);
    }
}
