package io.trino.server.mv.expression;

import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

import static io.trino.server.mv.expression.Columns.isColumn;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.GroupKeys.isEqualInGroup;
import static io.trino.server.mv.expression.Simplifier.withoutCasts;

/**
 * Rewrites expressions over the columns of leaves into expressions over the values that are on offer.
 */
public final class Translator
{
    private final Planning planning;
    private final CanonicalPrinter printer;
    private final Facts facts;
    private final StoredPeriods periods;
    private final Map<String, Expression> offers = new HashMap<>();
    private final Set<Symbol> inexactKeys = new HashSet<>();

    /**
     * @param facts what holds on all rows that the values are offered for
     */
    public Translator(Planning planning, Facts facts)
    {
        this.planning = planning;
        this.printer = facts.printer();
        this.facts = facts;
        this.periods = new StoredPeriods(planning, printer);
    }

    public void offer(Expression meaning, Symbol symbol)
    {
        offers.putIfAbsent(printer.print(meaning), symbol.toSymbolReference());
        periods.offer(meaning, symbol.toSymbolReference());
    }

    /**
     * Offers the value of one row of a group, on whose rows the values are equal.
     */
    public void offerKey(Expression meaning, Symbol symbol)
    {
        offer(meaning, symbol);
        if (GroupKeys.hasInexactEquality(meaning)) {
            inexactKeys.add(symbol);
        }
    }

    public Optional<Expression> translate(Expression expression)
    {
        return Optional.of(translateParts(expression))
                .filter(Translator::isComplete)
                .or(() -> Optional.of(translateParts(withoutCasts(planning, expression))).filter(Translator::isComplete))
                .filter(translated -> isEqualInGroup(translated, inexactKeys));
    }

    /**
     * Whether a translated value is the very one that each row of a group has, so that any operator may be given it.
     */
    public boolean isIdentical(Expression translated)
    {
        return GroupKeys.isIdenticalInGroup(translated, inexactKeys);
    }

    /**
     * The columns that keep the expression from being translated.
     */
    public List<Symbol> missingFor(Expression expression)
    {
        return columnsOf(translateParts(expression));
    }

    private Expression translateParts(Expression expression)
    {
        return withOffers(expression, column -> facts.onlyValueOf(column).or(() -> facts.definitionsOf(column).stream()
                .map(definition -> withOffers(definition, _ -> Optional.empty()))
                .filter(Translator::isComplete)
                .findFirst()));
    }

    private Expression withOffers(Expression expression, Function<Expression, Optional<Expression>> missingColumn)
    {
        return Expressions.replace(expression, part -> {
            if (part instanceof Constant || (part instanceof Reference && !isColumn(Symbol.from(part)))) {
                return Optional.of(part);
            }
            return Optional.ofNullable(offers.get(printer.print(part)))
                    .or(() -> part instanceof Reference ? missingColumn.apply(part) : periods.compute(part));
        });
    }

    private static boolean isComplete(Expression translated)
    {
        return columnsOf(translated).isEmpty();
    }

    private static List<Symbol> columnsOf(Expression expression)
    {
        return symbols(expression).stream().filter(Columns::isColumn).toList();
    }
}
