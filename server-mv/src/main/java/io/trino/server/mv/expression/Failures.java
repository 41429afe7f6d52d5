package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.spi.type.Type;
import io.trino.sql.PlannerContext;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import static io.trino.plugin.icebergmv.common.semantics.FunctionTraits.failsOnZeroDespiteItsMark;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Times.isTime;
import static io.trino.sql.ir.IrExpressions.mayFail;
import static io.trino.sql.ir.IrUtils.preOrder;

/**
 * Whether some row can make an expression fail. Trino's optimizer trusts {@code mod}, every implied cast and every cast to {@code varchar},
 * although a divisor can be zero, a wide decimal can overflow, and a JSON array has no text.
 */
public final class Failures
{
    private Failures() {}

    /**
     * Times that are tens of thousands of years away are left aside.
     */
    public static boolean canFail(PlannerContext context, Expression expression)
    {
        return mayFail(context, expression) || preOrder(expression).anyMatch(part -> switch (part) {
            case Cast cast -> !isTime(cast.expression().type()) && castCanFail(context, cast.expression().type(), cast.type());
            case Call call -> failsOnZeroDespiteItsMark(builtinName(call)) && !(call.arguments().getLast() instanceof Constant(_, Long last) && last != 0);
            default -> false;
        });
    }

    public static boolean castCanFail(PlannerContext context, Type from, Type to)
    {
        return CastTraits.canFail(from, to) && !context.getMetadata().getCoercion(from, to).neverFails();
    }
}
