package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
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
    private final Map<String, Symbol> periodSymbols = new HashMap<>();
    private final Map<Symbol, PeriodValue> periodValues = new LinkedHashMap<>();
    private boolean splitsPeriods;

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

    /**
     * From now on, a translation can read symbols for values that are right in most of the stored periods only. The caller must define those.
     *
     * @return grows with each such symbol
     */
    public Map<Symbol, PeriodValue> allowSplitPeriods()
    {
        splitsPeriods = true;
        return Collections.unmodifiableMap(periodValues);
    }

    public Optional<Expression> translate(Expression expression)
    {
        return Optional.of(translateParts(expression, false))
                .filter(Translator::isComplete)
                .or(() -> Optional.of(translateParts(withoutCasts(planning, expression), false)).filter(Translator::isComplete))
                .or(() -> splitsPeriods && !periods.isEmpty() ? Optional.of(translateParts(expression, true)).filter(Translator::isComplete) : Optional.empty())
                .filter(translated -> isEqualInGroup(translated, inexactKeys));
    }

    /**
     * Present if the expression cannot be translated because it reads more of a time than the period that is stored.
     */
    public Optional<Rejection> whyPeriodsFallShort(Expression expression)
    {
        return periods.whyNot(translateParts(expression, splitsPeriods));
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
        return columnsOf(translateParts(expression, splitsPeriods));
    }

    private Expression translateParts(Expression expression, boolean splitting)
    {
        return withOffers(expression, splitting, column -> facts.onlyValueOf(column).or(() -> facts.definitionsOf(column).stream()
                .map(definition -> withOffers(definition, false, _ -> Optional.empty()))
                .filter(Translator::isComplete)
                .findFirst()));
    }

    private Expression withOffers(Expression expression, boolean splitting, Function<Expression, Optional<Expression>> missingColumn)
    {
        return Expressions.replace(expression, part -> {
            if (part instanceof Constant || (part instanceof Reference && !isColumn(Symbol.from(part)))) {
                return Optional.of(part);
            }
            return Optional.ofNullable(offers.get(printer.print(part)))
                    .or(() -> part instanceof Reference ? missingColumn.apply(part) : fromPeriod(part, splitting));
        });
    }

    private Optional<Expression> fromPeriod(Expression expression, boolean splitting)
    {
        return periods.compute(expression).filter(value -> splitting || value.isAlwaysRight()).map(value -> {
            if (value.isAlwaysRight()) {
                return value.value();
            }
            Symbol symbol = periodSymbols.computeIfAbsent(printer.print(expression), _ -> planning.symbols().newSymbol("period", expression.type()));
            periodValues.putIfAbsent(symbol, value);
            return symbol.toSymbolReference();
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
