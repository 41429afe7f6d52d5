package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Logical;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.equalMeansIdentical;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isInteger;
import static io.trino.server.mv.expression.Nulls.nonNullWhenTrue;
import static io.trino.server.mv.expression.Nulls.testedForNotNull;
import static io.trino.sql.ir.Logical.Operator.AND;

/**
 * What holds on the rows for which some predicates are all true. A "no" from any method means "not proved".
 */
public final class Facts
{
    private final CanonicalPrinter printer;
    private final Ranges ranges;
    private final List<Expression> equalities;
    private final Set<String> truths;
    private final List<List<String>> disjunctions;
    private final Set<String> nonNull;
    private final TupleDomain<Symbol> allowed;

    public record ColumnRange(Expression column, Domain values) {}

    public Facts(Planning planning, List<Expression> predicates)
    {
        printer = new Equivalences(planning, predicates, Symbol::name).printer();
        ranges = new Ranges(planning, printer);
        equalities = predicates.stream().filter(Equivalences::isEquivalence).collect(toImmutableList());
        truths = ImmutableSet.copyOf(printer.print(predicates));
        disjunctions = predicates.stream()
                .filter(predicate -> predicate instanceof Logical logical && logical.operator() != AND)
                .map(disjunction -> printer.print(disjunction.children()))
                .collect(toImmutableList());
        nonNull = ImmutableSet.copyOf(printer.print(nonNullWhenTrue(predicates)));
        allowed = TupleDomain.intersect(predicates.stream().map(predicate -> ranges.allowedBy(predicate).values()).collect(toImmutableList()));
    }

    /**
     * Prints alike the expressions that are equal on these rows.
     */
    public CanonicalPrinter printer()
    {
        return printer;
    }

    public boolean implies(Expression predicate)
    {
        if (truths.contains(printer.print(predicate)) || testedForNotNull(predicate).filter(this::isNonNull).isPresent()) {
            return true;
        }
        if (predicate instanceof Logical logical && impliesLogical(logical)) {
            return true;
        }
        Ranges.Allowed required = ranges.allowedBy(predicate);
        return required.exact() && required.values().getDomains().filter(this::allowsOnly).isPresent();
    }

    public boolean isNonNull(Expression value)
    {
        return (value instanceof Constant constant && constant.value() != null) || nonNull.contains(printer.print(value));
    }

    /**
     * Other ways to compute a column, from equalities in which one side is an expression.
     */
    List<Expression> definitionsOf(Expression column)
    {
        String text = printer.print(column);
        ImmutableList.Builder<Expression> definitions = ImmutableList.builder();
        for (Expression equality : equalities) {
            for (Expression side : equality.children()) {
                if (printer.print(side).equals(text) && !(side instanceof Reference)) {
                    definitions.add(side);
                }
                else if (side instanceof Cast cast && isInteger(cast.type()) && isInteger(column.type()) && printer.print(cast.expression()).equals(text)) {
                    definitions.add(new Cast(side, column.type()));
                }
            }
        }
        return definitions.build();
    }

    public Domain valuesOf(Expression value)
    {
        return valuesOf(ranges.symbolOf(value));
    }

    public Optional<Expression> onlyValueOf(Expression value)
    {
        return Optional.of(valuesOf(value))
                .filter(domain -> domain.isNullableSingleValue() && equalMeansIdentical(value.type()))
                .map(domain -> new Constant(value.type(), domain.getNullableSingleValue()));
    }

    /**
     * The predicate as a set of values of one table column, if it says no more than that.
     */
    public Optional<ColumnRange> asColumnRange(Expression predicate)
    {
        Ranges.Allowed range = ranges.allowedBy(predicate);
        return range.values().getDomains()
                .filter(domains -> range.exact() && domains.size() == 1)
                .map(domains -> getOnlyElement(domains.entrySet()))
                .map(entry -> new ColumnRange(ranges.subjectOf(entry.getKey()), entry.getValue()))
                .filter(result -> Columns.tableColumnName(result.column()).isPresent());
    }

    private boolean impliesLogical(Logical logical)
    {
        if (logical.operator() == AND) {
            return logical.terms().stream().allMatch(this::implies);
        }
        Set<String> alternatives = ImmutableSet.copyOf(printer.print(logical.terms()));
        return disjunctions.stream().anyMatch(alternatives::containsAll) || logical.terms().stream().anyMatch(this::implies);
    }

    private boolean allowsOnly(Map<Symbol, Domain> required)
    {
        return required.entrySet().stream().allMatch(entry -> contains(entry.getValue(), valuesOf(entry.getKey())));
    }

    private Domain valuesOf(Symbol subject)
    {
        return allowed.getDomains()
                .map(domains -> domains.getOrDefault(subject, Domain.all(subject.type())))
                .orElseGet(() -> Domain.none(subject.type()));
    }

    public static boolean contains(Domain outer, Domain inner)
    {
        if (outer.contains(inner)) {
            return true;
        }
        Domain outside = inner.subtract(outer);
        return !outside.isNullAllowed()
                && equalMeansIdentical(outside.getType())
                && outside.getType().isOrderable()
                && outside.getValues().getRanges().getOrderedRanges().stream().allMatch(Facts::liesBetweenNeighbours);
    }

    // No integer is above 100 and below 101
    private static boolean liesBetweenNeighbours(Range range)
    {
        return !range.isLowUnbounded() && !range.isLowInclusive() && !range.isHighUnbounded() && !range.isHighInclusive()
                && range.getType().getNextValue(range.getLowBoundedValue()).equals(range.getHighValue());
    }
}
