package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Facts.ColumnRange;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.spi.predicate.Domain;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.DomainTranslator;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Expressions.withNewLambdaArguments;
import static io.trino.spi.type.TypeUtils.typeHasNaN;
import static io.trino.sql.ir.Booleans.FALSE;
import static io.trino.sql.ir.IrExpressions.not;
import static io.trino.sql.ir.IrUtils.and;
import static io.trino.sql.ir.IrUtils.preOrder;

/**
 * The values of one column that a query wants and a view's filter left out. The rows with those values are
 * read from the base tables and given the view's form, so that the rest of the match need not tell them apart.
 *
 * @param implied the view's other predicates
 * @param storedFacts what holds on the stored rows
 * @param predicates select the missing rows that the query can want
 */
record Gap(Planning planning, Pattern view, List<Leaf> covered, List<Expression> implied, Facts storedFacts, List<Expression> predicates)
{
    /**
     * @throws Rejection if the view lacks more than a range of one column, or has none of the rows
     */
    static Optional<Gap> between(Planning planning, Site site, Pattern view, List<Leaf> covered)
    {
        Facts facts = site.facts().get();
        List<Expression> stricter = view.rows().predicates().stream().filter(predicate -> !facts.implies(predicate)).toList();
        if (stricter.isEmpty()) {
            return Optional.empty();
        }
        ColumnRange held = facts.asColumnRange(and(stricter))
                .filter(range -> range.values().overlaps(facts.valuesOf(range.column())))
                .orElseThrow(() -> Reasons.filterNotImplied(stricter));
        // The query's equalities may have picked a column of a table that the view does not read
        Reference column = symbols(stricter).iterator().next().toSymbolReference();
        boolean isOwnColumn = facts.printer().print(column).equals(facts.printer().print(held.column()));
        Expression outside = isOwnColumn && !typeHasNaN(column.type())
                ? outside(planning, held.values(), column)
                : not(planning.metadata(), new Coalesce(and(stricter), FALSE));

        Set<String> leaves = covered.stream().map(Leaf::id).collect(toImmutableSet());
        List<Expression> implied = view.rows().predicates().stream().filter(predicate -> !stricter.contains(predicate)).toList();
        List<Expression> local = site.block().predicates().stream()
                .filter(predicate -> symbols(predicate).stream().allMatch(symbol -> Columns.isColumnOf(leaves, symbol)))
                .filter(predicate -> site.awaitedBy(planning, predicate).stream().allMatch(leaf -> leaves.contains(leaf.id())))
                .toList();
        return Optional.of(new Gap(planning, view, covered, implied, new Facts(planning, view.rows().predicates()), ImmutableList.copyOf(concat(local, implied, List.of(outside)))));
    }

    private static Expression outside(Planning planning, Domain values, Reference column)
    {
        return new DomainTranslator(planning.metadata()).toPredicate(values.complement(), column);
    }

    /**
     * Whether a predicate of the query holds on the stored rows and on the missing ones alike.
     */
    boolean enforces(Expression predicate)
    {
        return predicates.contains(predicate) && storedFacts.implies(predicate);
    }

    /**
     * @param symbols for each stored column that is needed, its symbol in the plan
     */
    Remainder remainder(Map<Symbol, Symbol> symbols)
    {
        Translator translator = new Translator(planning, new Facts(planning, List.of()));
        covered.forEach(leaf -> Plans.offerOutputs(leaf, translator));
        UnaryOperator<Expression> translation = expression -> translator.translate(withNewLambdaArguments(expression, planning.symbols()))
                .filter(Gap::isBuiltIn)
                .orElseThrow(() -> Reasons.filterNotImplied(List.of(predicates.getLast())));

        ImmutableMap.Builder<Symbol, Expression> values = ImmutableMap.builder();
        ImmutableMap.Builder<Symbol, AggregateCall> aggregates = ImmutableMap.builder();
        symbols.forEach((column, symbol) -> view.groups().map(groups -> groups.aggregates().get(column)).ifPresentOrElse(
                call -> aggregates.put(symbol, call.map(translation)),
                () -> values.put(symbol, view.rows().resolve(column))));
        PlanBlock rows = new PlanBlock(covered, predicates, values.buildOrThrow(), List.of()).map(translation);
        return new Remainder(predicates, rows, view.groups().isPresent(), aggregates.buildOrThrow());
    }

    // A routine in the view's expressions was resolved by another query, and cannot run in this one
    private static boolean isBuiltIn(Expression expression)
    {
        return preOrder(expression).noneMatch(part -> part instanceof Call && builtinName(part).isEmpty());
    }
}
