package io.trino.server.mv.safety;

import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.sql.PlannerContext;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;

import static io.trino.server.mv.expression.Expressions.invocation;
import static io.trino.server.mv.expression.Failures.canFail;
import static io.trino.server.mv.expression.Failures.castCanFail;

/**
 * The operations that no row can make fail.
 */
final class SafeOperations
{
    private SafeOperations() {}

    /**
     * Of the operation itself, apart from its operands.
     */
    static boolean isSafe(PlannerContext context, Expression expression)
    {
        return switch (expression) {
            case Call call -> !FunctionTraits.canFail(invocation(call)) ||
                    !canFail(context, new Call(call.function(), call.arguments().stream().map(SafeOperations::operand).toList()));
            case Cast cast -> !castCanFail(context, cast.expression().type(), cast.type());
            default -> true;
        };
    }

    private static Expression operand(Expression expression)
    {
        return expression instanceof Constant ? expression : new Reference(expression.type(), "operand");
    }
}
