package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.WhenClause;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.server.mv.match.Numbers.withoutLosslessCasts;
import static io.trino.spi.type.NumberType.NUMBER;

/**
 * Where the keys decide the branch of a CASE, a whole group takes the same one.
 */
final class KeyedCase
{
    private KeyedCase() {}

    /**
     * @param partial what the group contributes for one branch's result
     */
    static Optional<Expression> of(
            Planning planning,
            Expression argument,
            Function<Expression, Optional<Expression>> uniform,
            Function<Expression, Optional<Expression>> partial)
    {
        if (!(withoutLosslessCasts(argument) instanceof Case(List<WhenClause> clauses, Expression otherwise))) {
            return Optional.empty();
        }
        Function<Expression, Optional<Expression>> branch = value -> partial.apply(simplify(planning, planning.cast(value, argument.type())));
        ImmutableList.Builder<WhenClause> partials = ImmutableList.builder();
        for (WhenClause clause : clauses) {
            Optional<WhenClause> translated = uniform.apply(clause.getOperand())
                    .flatMap(condition -> branch.apply(clause.getResult()).map(result -> new WhenClause(condition, result)));
            if (translated.isEmpty()) {
                return Optional.empty();
            }
            partials.add(translated.get());
        }
        return branch.apply(otherwise).map(value -> caseOf(planning, partials.build(), value));
    }

    // If one branch is a number, so must the others be
    private static Expression caseOf(Planning planning, List<WhenClause> clauses, Expression otherwise)
    {
        Type type = clauses.stream().anyMatch(clause -> clause.getResult().type().equals(NUMBER)) ? NUMBER : otherwise.type();
        List<WhenClause> sameType = clauses.stream()
                .map(clause -> new WhenClause(clause.getOperand(), planning.cast(clause.getResult(), type)))
                .toList();
        return new Case(sameType, planning.cast(otherwise, type));
    }
}
