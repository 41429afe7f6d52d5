package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.spi.type.Type;
import io.trino.sql.PlannerContext;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Expression;

import static io.trino.server.mv.expression.Times.isTime;
import static io.trino.sql.ir.IrExpressions.mayFail;
import static io.trino.sql.ir.IrUtils.preOrder;

/**
 * Whether some row can make an expression fail. Trino's optimizer trusts every implied cast and every cast to {@code varchar},
 * although a wide decimal can overflow and a JSON array has no text.
 */
public final class Failures
{
    private Failures() {}

    /**
     * Times that are tens of thousands of years away are left aside.
     */
    public static boolean canFail(PlannerContext context, Expression expression)
    {
        return mayFail(context, expression) || preOrder(expression).anyMatch(part ->
                part instanceof Cast cast && !isTime(cast.expression().type()) && castCanFail(context, cast.expression().type(), cast.type()));
    }

    public static boolean castCanFail(PlannerContext context, Type from, Type to)
    {
        return CastTraits.canFail(from, to) && !context.getMetadata().getCoercion(from, to).neverFails();
    }
}
