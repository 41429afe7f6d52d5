package io.trino.server.mv.workload;

import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.server.mv.expression.Expressions.builtinName;

/**
 * Finds the operations that ordinary data makes fail, and that a query may keep from such rows by a filter which its view lacks. Overflow is too rare to count.
 */
final class Hazards
{
    private Hazards() {}

    static Stream<Expression> in(Expression value)
    {
        if (isHazard(value)) {
            return Stream.of(value);
        }
        // Its conditions guard the rest of it in a view too
        if (value instanceof Case choice) {
            return in(choice.whenClauses().getFirst().getOperand());
        }
        return value.children().stream().flatMap(Hazards::in);
    }

    private static boolean isHazard(Expression value)
    {
        if (value instanceof Cast cast) {
            return cast.expression().type() instanceof VarcharType && CastTraits.canFail(cast.expression().type(), cast.type());
        }
        return switch (builtinName(value)) {
            case "$operator$divide", "$operator$modulo", "mod" -> isExactNumber(value.type()) && mayBeZero(value.children().getLast());
            case "$operator$subscript", "date_parse", "parse_datetime", "from_iso8601_date", "from_iso8601_timestamp", "json_parse" -> true;
            default -> false;
        };
    }

    // nullif is a CASE in a plan
    private static boolean mayBeZero(Expression divisor)
    {
        return switch (divisor) {
            case Constant _, Case _ -> false;
            case Cast cast -> mayBeZero(cast.expression());
            default -> true;
        };
    }
}
