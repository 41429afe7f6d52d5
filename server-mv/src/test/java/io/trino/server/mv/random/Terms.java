package io.trino.server.mv.random;

import io.trino.server.mv.random.Grammar.Production;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

import static io.trino.server.mv.random.Kind.BOOLEAN;
import static io.trino.server.mv.random.Kind.INTEGER;
import static java.util.regex.Matcher.quoteReplacement;

/**
 * Makes expressions from the terms in a scope.
 */
record Terms(Dice dice, List<Term> scope)
{
    Term any()
    {
        Term term = dice.pick(scope);
        for (int depth = dice.below(5) / 2 + dice.below(2); depth > 0; depth--) {
            term = over(term);
        }
        return term;
    }

    Term over(Term operand)
    {
        List<Production> productions = matching(Grammar.SCALARS, production -> production.takes(operand.kind()));
        return productions.isEmpty() ? operand : fill(dice.pick(productions), List.of(operand));
    }

    Term of(Kind kind)
    {
        List<Term> present = matching(scope, term -> term.kind() == kind);
        if (!present.isEmpty() && !dice.oneIn(5)) {
            return dice.pick(present);
        }
        if (kind == BOOLEAN) {
            return comparison(dice.pick(scope));
        }
        Term operand = dice.pick(scope);
        List<Production> productions = matching(
                Grammar.SCALARS,
                production -> production.result() == kind && production.takes(operand.kind()) && !production.takes(kind));
        // A bare integer in GROUP BY would be a position
        return productions.isEmpty() ? new Term(
                kind == INTEGER ? "abs(%s)".formatted(literal(kind)) : literal(kind),
                kind) : fill(dice.pick(productions), List.of(operand));
    }

    Term condition()
    {
        Term term = dice.oneIn(2) ? dice.pick(scope) : any();
        return term.kind() == BOOLEAN ? term : comparison(term);
    }

    /**
     * A condition that gives the same for values that are equal.
     */
    Term comparison(Term term)
    {
        Kind kind = term.kind();
        String test = switch (kind.isOrdered() ? dice.below(8) : 0) {
            case 0 -> dice.pick("IS NOT NULL", "IS NOT NULL", "IS NULL");
            case 1 -> "IN (%s, %s)".formatted(literal(kind), literal(kind));
            default -> dice.pick(">=", ">=", "<=", ">", "<", "<>", "=", "IS DISTINCT FROM") + " " + literal(kind);
        };
        return new Term("(%s %s)".formatted(term.sql(), test), BOOLEAN, List.of(term));
    }

    Term aggregate()
    {
        Term operand = dice.oneIn(2) ? dice.pick(scope) : any();
        List<Production> productions = matching(Grammar.AGGREGATES, production -> production.takes(operand.kind()));
        if (!productions.isEmpty() && !dice.oneIn(3)) {
            return fill(dice.pick(productions), List.of(operand));
        }
        if (operand.kind().isOrdered() && !dice.oneIn(3)) {
            return new Term("%s(%s)".formatted(dice.pick("min", "max"), operand.sql()), operand.kind(), List.of(operand));
        }
        return new Term("count(%s%s)".formatted(dice.pick("", "DISTINCT "), operand.sql()), INTEGER);
    }

    private Term fill(Production production, List<Term> given)
    {
        List<Term> unused = new ArrayList<>(given);
        List<Term> operands = new ArrayList<>();
        String template = production.template().replace("@x", "@" + lambdaArgument());
        String sql = Grammar.HOLE.matcher(template).replaceAll(hole -> {
            Kind kind = Kind.valueOf(hole.group(2));
            if (!hole.group(1).isEmpty()) {
                return quoteReplacement(literal(kind));
            }
            Term operand = !unused.isEmpty() && unused.getFirst().kind() == kind ? unused.removeFirst() : of(kind);
            operands.add(operand);
            return quoteReplacement(operand.sql());
        });
        String repeated = operands.isEmpty() ? sql : sql.replace("@same", operands.getFirst().sql());
        return new Term(repeated, production.result(), List.copyOf(operands));
    }

    // Often the name of a column that the lambda's body may read too
    private String lambdaArgument()
    {
        List<Term> columns = matching(scope, term -> term.kind() == INTEGER && term.sql().matches("\\w+\\.\\w+"));
        return columns.isEmpty() || dice.oneIn(4) ? "x" : dice.pick(columns).sql().replaceFirst("\\w+\\.", "");
    }

    private String literal(Kind kind)
    {
        return dice.pick(kind.literals());
    }

    private static <T> List<T> matching(List<T> values, Predicate<T> test)
    {
        return values.stream().filter(test).toList();
    }
}
