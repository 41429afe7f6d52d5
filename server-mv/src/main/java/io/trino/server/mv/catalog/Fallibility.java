package io.trino.server.mv.catalog;

import io.trino.metadata.GlobalFunctionCatalog;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.sql.PlannerContext;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.plan.EnforceSingleRowNode;
import io.trino.sql.planner.plan.PlanNode;

import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.function.OperatorType.NEGATION;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.sql.ir.IrExpressions.mayFail;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressions;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;

/**
 * Whether some row could make a query fail, other than by overflow.
 */
final class Fallibility
{
    // Trino marks few functions as never failing. These fail on a bad constant, which the first refresh has ruled out, or by overflow
    private static final Set<String> SAFE_FUNCTIONS = Set.of(
            "$like", "abs", "round", "floor", "ceil", "ceiling", "greatest", "least",
            "concat", "substr", "substring", "lower", "upper", "trim", "length", "year", "quarter", "month", "week", "day", "day_of_week", "hour", "date");
    private static final Set<CatalogSchemaFunctionName> SAFE_OPERATORS = Stream.of(ADD, SUBTRACT, MULTIPLY, NEGATION).map(GlobalFunctionCatalog::builtinFunctionName).collect(toImmutableSet());
    private static final Set<String> SAFE_WITH_ONE_VARIABLE = Set.of("date_trunc", "date_format", "format_datetime", "at_timezone");

    private Fallibility() {}

    static boolean isFallible(Planning planning, PlanNode plan)
    {
        return searchFrom(plan).where(EnforceSingleRowNode.class::isInstance).matches()
                || extractExpressions(plan).stream().anyMatch(expression -> isFallible(planning.plannerContext(), simplify(planning, expression)));
    }

    private static boolean isFallible(PlannerContext context, Expression expression)
    {
        if (builtinName(expression).equals("$try")) {
            return false;
        }
        boolean fails = switch (expression) {
            case Call call -> !isSafe(call) && mayFail(context, new Call(call.function(), call.arguments().stream().map(Fallibility::operand).toList()));
            case Cast cast -> mayFail(context, new Cast(operand(cast.expression()), cast.type()));
            default -> false;
        };
        return fails || expression.children().stream().anyMatch(child -> isFallible(context, child));
    }

    private static boolean isSafe(Call call)
    {
        return SAFE_OPERATORS.contains(call.function().name())
                || SAFE_FUNCTIONS.contains(builtinName(call))
                || (SAFE_WITH_ONE_VARIABLE.contains(builtinName(call)) && call.arguments().stream().filter(argument -> !(argument instanceof Constant)).count() == 1);
    }

    private static Expression operand(Expression expression)
    {
        return expression instanceof Constant ? expression : new Reference(expression.type(), "operand");
    }
}
