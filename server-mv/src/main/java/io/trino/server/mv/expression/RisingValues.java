package io.trino.server.mv.expression;

import io.trino.server.mv.expression.TimeOperation.Attach;
import io.trino.server.mv.expression.TimeOperation.Localize;
import io.trino.server.mv.expression.TimeOperation.Round;
import io.trino.server.mv.expression.TimeOperation.Shift;
import io.trino.server.mv.expression.TimeOperation.ShiftMonths;
import io.trino.server.mv.expression.TimeOperation.Step;
import io.trino.server.mv.expression.TimeOperation.Truncate;
import io.trino.spi.type.TimeZoneKey;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Expression;

import java.util.Optional;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.spi.type.DoubleType.DOUBLE;

/**
 * Values that never fall as their one operand rises, and so are least and greatest where it is.
 */
public final class RisingValues
{
    private RisingValues() {}

    public static Optional<Expression> operandOf(Expression value, TimeZoneKey session)
    {
        if (value instanceof Cast cast && cast.type().equals(DOUBLE)) {
            return Optional.of(cast.expression()).filter(number -> isExactNumber(number.type()));
        }
        if (builtinName(value).equals("year")) {
            return Optional.of(value.children().getFirst()).filter(time -> Zone.of(time, session).filter(Zone::isFixed).isPresent());
        }
        return TimeOperation.of(value, session)
                .filter(operation -> operation.steps().stream().allMatch(RisingValues::keepsOrder))
                .map(TimeOperation::operand);
    }

    private static boolean keepsOrder(Step step)
    {
        return switch (step) {
            case Round _, Truncate _ -> true;
            case Shift shift -> shift.isFixed();
            // The last days of a long month become one day, and keep their times
            case ShiftMonths _ -> false;
            case Attach(Zone zone) -> zone.isFixed();
            case Localize(Zone zone) -> zone.isFixed();
        };
    }
}
