package io.trino.server.mv.workload;

import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.WhenClause;
import io.trino.sql.planner.Symbol;

import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.symbols;

/**
 * Finds the operations that ordinary data makes fail, and that a query may keep from such rows by a filter which its view lacks. Overflow is too rare to count.
 */
final class Hazards
{
    private Hazards() {}

    static Stream<Expression> in(Expression value)
    {
        return in(value, Set.of());
    }

    /**
     * @param tested what the conditions of the enclosing CASEs read. They guard it in a view too
     */
    private static Stream<Expression> in(Expression value, Set<Symbol> tested)
    {
        if (riskyOperand(value).filter(operand -> !tested.containsAll(symbols(operand))).isPresent()) {
            return Stream.of(value);
        }
        if (value instanceof Case choice) {
            Expression first = choice.whenClauses().getFirst().getOperand();
            Set<Symbol> guarded = Sets.union(tested, testedBy(choice));
            return choice.children().stream().flatMap(part -> in(part, part.equals(first) ? tested : guarded));
        }
        return value.children().stream().flatMap(part -> in(part, tested));
    }

    private static Optional<Expression> riskyOperand(Expression value)
    {
        if (value instanceof Cast cast) {
            return Optional.of(cast.expression()).filter(text -> text.type() instanceof VarcharType && CastTraits.canFail(text.type(), cast.type()));
        }
        return switch (builtinName(value)) {
            case "$operator$divide", "$operator$modulo", "mod" ->
                    Optional.of(value.children().getLast()).filter(divisor -> isExactNumber(value.type()) && mayBeZero(divisor));
            case "$operator$subscript", "date_parse", "parse_datetime", "from_iso8601_date", "from_iso8601_timestamp", "json_parse" ->
                    Optional.of(value.children().getFirst());
            default -> Optional.empty();
        };
    }

    // nullif is a CASE in a plan
    private static boolean mayBeZero(Expression divisor)
    {
        return switch (divisor) {
            case Constant _ -> false;
            case Case choice -> !testedBy(choice).containsAll(symbols(choice));
            case Cast cast -> mayBeZero(cast.expression());
            default -> true;
        };
    }

    private static Set<Symbol> testedBy(Case choice)
    {
        return symbols(choice.whenClauses().stream().map(WhenClause::getOperand).toList());
    }
}
