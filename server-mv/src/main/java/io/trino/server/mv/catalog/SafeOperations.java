package io.trino.server.mv.catalog;

import io.trino.metadata.ResolvedFunction;
import io.trino.spi.type.Type;
import io.trino.sql.PlannerContext;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;

import java.util.Map;
import java.util.Set;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.sql.ir.IrExpressions.mayFail;

/**
 * The operations that no row can make fail.
 */
final class SafeOperations
{
    // Trino marks few functions as never failing. These fail only on a bad constant, which the first refresh has ruled out
    private static final Set<String> FUNCTIONS = Set.of(
            "$like", "floor", "ceil", "ceiling", "greatest", "least", "concat", "substr", "substring", "lower", "upper", "trim",
            "length", "year", "quarter", "month", "week", "day", "day_of_week", "hour");
    // These fail only on a bad unit, format or zone, which is the argument at this position
    private static final Map<String, Integer> NEEDING_A_CONSTANT = Map.of("date_trunc", 0, "date_format", 1, "format_datetime", 1, "at_timezone", 1);
    private static final Set<String> AGGREGATES = Set.of(
            "bool_and", "bool_or", "every", "bitwise_and_agg", "bitwise_or_agg", "min_by", "max_by", "array_agg", "approx_distinct", "approx_set",
            "stddev", "stddev_pop", "stddev_samp", "variance", "var_pop", "var_samp", "corr", "covar_pop", "covar_samp", "percent_rank", "cume_dist");
    // An argument past this many is a count or an error bound, which a row can put out of range
    private static final Map<String, Integer> MOST_ARGUMENTS = Map.of("min_by", 2, "max_by", 2, "approx_distinct", 1);
    private static final Set<String> ON_FLOATS = Set.of("abs", "round", "sum", "avg");

    private SafeOperations() {}

    /**
     * Of the operation itself, apart from its operands.
     */
    static boolean isSafe(PlannerContext context, Expression expression)
    {
        return switch (expression) {
            case Call call -> isListed(call) || !mayFail(context, new Call(call.function(), call.arguments().stream().map(SafeOperations::operand).toList()));
            case Cast cast -> !mayFail(context, new Cast(operand(cast.expression()), cast.type()));
            default -> true;
        };
    }

    static boolean isSafeAggregate(ResolvedFunction function)
    {
        String name = builtinName(function);
        return (AGGREGATES.contains(name) && function.signature().getArgumentTypes().size() <= MOST_ARGUMENTS.getOrDefault(name, Integer.MAX_VALUE)) || isOnFloats(function);
    }

    private static boolean isListed(Call call)
    {
        Integer position = NEEDING_A_CONSTANT.get(builtinName(call));
        return FUNCTIONS.contains(builtinName(call))
                || isOnFloats(call.function())
                || (position != null && call.arguments().get(position) instanceof Constant);
    }

    private static boolean isOnFloats(ResolvedFunction function)
    {
        Type result = function.signature().getReturnType();
        return ON_FLOATS.contains(builtinName(function)) && (result.equals(DOUBLE) || result.equals(REAL));
    }

    private static Expression operand(Expression expression)
    {
        return expression instanceof Constant ? expression : new Reference(expression.type(), "operand");
    }
}
