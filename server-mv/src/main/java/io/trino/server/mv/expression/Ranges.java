package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.ComparisonOperator;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.In;
import io.trino.sql.ir.IrExpressions.Comparison;
import io.trino.sql.ir.IsNull;
import io.trino.sql.ir.Logical;
import io.trino.sql.planner.DomainTranslator;
import io.trino.sql.planner.DomainTranslator.ExtractionResult;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.text;
import static io.trino.server.mv.expression.Simplifier.withoutCasts;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.sql.ir.Booleans.TRUE;
import static io.trino.sql.ir.ComparisonOperator.GREATER_THAN_OR_EQUAL;
import static io.trino.sql.ir.ComparisonOperator.LESS_THAN;
import static io.trino.sql.ir.IrExpressions.comparison;
import static io.trino.sql.ir.IrExpressions.matchComparison;
import static java.util.Objects.requireNonNull;

/**
 * Reads predicates as sets of allowed values. Trino does so for columns, so each expression
 * that is compared with constants is presented to it as one.
 */
public final class Ranges
{
    private static final Set<String> PATTERN_TESTS = Set.of("$like", "starts_with");

    private final Planning planning;
    private final CanonicalPrinter printer;
    private final Map<Symbol, Expression> subjects = new HashMap<>();
    private final Map<Expression, Allowed> known = new HashMap<>();

    /**
     * @param values holds every row for which the predicate is true, and no other if exact
     */
    record Allowed(TupleDomain<Symbol> values, boolean exact) {}

    public Ranges(Planning planning, CanonicalPrinter printer)
    {
        this.planning = planning;
        this.printer = printer;
    }

    Allowed allowedBy(Expression predicate)
    {
        return known.computeIfAbsent(predicate, this::extract);
    }

    private Allowed extract(Expression predicate)
    {
        ExtractionResult result = DomainTranslator.getExtractionResult(
                planning.plannerContext(),
                planning.session(),
                present(withoutCasts(planning, predicate)));
        return new Allowed(result.getTupleDomain(), result.getRemainingExpression().equals(TRUE));
    }

    /**
     * Texts that say all that the predicates do, and are the same however their ranges are spelled.
     */
    public List<String> print(List<Expression> predicates)
    {
        List<String> texts = new ArrayList<>();
        TupleDomain<Symbol> values = TupleDomain.all();
        for (Expression predicate : predicates) {
            Allowed allowed = allowedBy(predicate);
            if (allowed.exact()) {
                values = values.intersect(allowed.values());
            }
            else {
                texts.add(printer.print(predicate));
            }
        }
        texts.add(CanonicalPrinter.compose(
                "ranges",
                List.of(new CanonicalPrinter(planning, Symbol::name).print(new DomainTranslator(planning.metadata()).toPredicate(values)))));
        return texts;
    }

    Symbol symbolOf(Expression subject)
    {
        Symbol symbol = new Symbol(subject.type(), printer.print(subject));
        subjects.putIfAbsent(symbol, subject);
        return symbol;
    }

    Expression subjectOf(Symbol symbol)
    {
        return requireNonNull(subjects.get(symbol));
    }

    private Expression present(Expression predicate)
    {
        return switch (predicate) {
            case Constant constant -> constant;
            case Logical logical -> new Logical(logical.operator(), logical.terms().stream().map(this::present).toList());
            case Call not when builtinName(not).equals("$not") -> new Call(not.function(), List.of(present(not.arguments().getFirst())));
            case IsNull(Expression value) -> new IsNull(reference(value));
            case In(Expression value, List<Expression> list) when hasRanges(value) && list.stream().allMatch(Constant.class::isInstance) ->
                    new In(reference(value), list);
            case Call test
                    when PATTERN_TESTS.contains(builtinName(test)) && test.arguments().getLast() instanceof Constant pattern && pattern.value() != null ->
                    new Call(test.function(), List.of(reference(test.arguments().getFirst()), pattern));
            default -> presentComparison(predicate).orElseGet(() -> reference(predicate));
        };
    }

    private Optional<Expression> presentComparison(Expression predicate)
    {
        Comparison comparison = matchComparison(predicate);
        if (comparison == null || !hasRanges(comparison.left())) {
            return Optional.empty();
        }
        if (comparison.right() instanceof Constant bound) {
            return Optional.of(compare(comparison.operator(), comparison.left(), bound));
        }
        if (comparison.left() instanceof Constant bound) {
            return Optional.of(compare(comparison.operator().flip(), comparison.right(), bound));
        }
        return Optional.empty();
    }

    private Expression compare(ComparisonOperator operator, Expression subject, Constant bound)
    {
        return comparePeriod(operator, subject, bound)
                .or(() -> compareAge(operator, subject, bound))
                .orElseGet(() -> comparison(planning.metadata(), operator, reference(subject), bound));
    }

    // A bound on the days between a date and a fixed one is a bound on that date
    private Optional<Expression> compareAge(ComparisonOperator operator, Expression subject, Constant bound)
    {
        if (!builtinName(subject).equals("date_diff") || !(bound.value() instanceof Long days) || days != days.intValue()) {
            return Optional.empty();
        }
        Expression from = subject.children().get(1);
        Expression to = subject.children().getLast();
        if (!from.type().equals(DATE) || text(subject.children().getFirst()).flatMap(Grain::named).filter(Grain.DAY::equals).isEmpty()) {
            return Optional.empty();
        }
        if (to instanceof Constant(_, Long end)) {
            return ordinaryDate(end - days).map(date -> compare(operator.flip(), from, date));
        }
        return from instanceof Constant(_, Long start) ? ordinaryDate(start + days).map(date -> compare(operator, to, date)) : Optional.empty();
    }

    private static Optional<Constant> ordinaryDate(long day)
    {
        return day == (int) day ? Optional.of(new Constant(DATE, day)).filter(date -> Times.read(date).isPresent()) : Optional.empty();
    }

    // A bound on the year of a time, on the start of its period, or on what it is shifted, rounded or converted to, is a bound on the time
    private Optional<Expression> comparePeriod(ComparisonOperator operator, Expression subject, Constant bound)
    {
        return TimeBound.of(subject, bound, planning.session().getTimeZoneKey()).flatMap(times -> switch (operator) {
            case LESS_THAN -> Optional.of(cut(LESS_THAN, times.time(), times.from()));
            case LESS_THAN_OR_EQUAL -> Optional.of(cut(LESS_THAN, times.time(), times.after()));
            case GREATER_THAN -> Optional.of(cut(GREATER_THAN_OR_EQUAL, times.time(), times.after()));
            case GREATER_THAN_OR_EQUAL -> Optional.of(cut(GREATER_THAN_OR_EQUAL, times.time(), times.from()));
            case EQUAL -> Optional.of(Logical.and(cut(GREATER_THAN_OR_EQUAL, times.time(), times.from()), cut(LESS_THAN, times.time(), times.after())));
            case NOT_EQUAL, IDENTICAL -> Optional.empty();
        });
    }

    private Expression cut(ComparisonOperator operator, Expression time, Span bound)
    {
        return comparison(planning.metadata(), operator, reference(time), Times.write(time.type(), bound.low()));
    }

    private Expression reference(Expression subject)
    {
        return symbolOf(subject).toSymbolReference();
    }

    // Arrays and rows that hold NULL have no place in an order
    private static boolean hasRanges(Expression subject)
    {
        return subject.type().isOrderable() && subject.type().getTypeParameters().isEmpty();
    }
}
