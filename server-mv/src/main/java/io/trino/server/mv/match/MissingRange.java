package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Facts.ColumnRange;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.match.LeafMappings.LeafMapping;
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
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.symbols;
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
record MissingRange(Planning planning, ViewPattern view, List<Leaf> covered, List<Expression> implied, Facts storedFacts, List<Expression> predicates)
{
    /**
     * @throws Rejection if the view lacks more than a range of one column, or has none of the rows
     */
    static Optional<MissingRange> between(Planning planning, Subplan subplan, ViewPattern view, LeafMapping leafMapping)
    {
        Facts facts = subplan.facts().get();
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

        List<Expression> implied = view.rows().predicates().stream().filter(predicate -> !stricter.contains(predicate)).toList();
        List<Expression> local = subplan.block().predicates().stream()
                .filter(leafMapping::coversColumnsOf)
                .filter(predicate -> subplan.awaitedBy(planning, predicate).stream().allMatch(leafMapping::covers))
                .toList();
        List<Leaf> covered = subplan.block().leaves().stream().filter(leafMapping::covers).toList();
        Facts storedFacts = new Facts(planning, view.rows().predicates());
        List<Expression> selectMissingRows = ImmutableList.copyOf(concat(local, implied, List.of(outside)));
        return Optional.of(new MissingRange(planning, view, covered, implied, storedFacts, selectMissingRows));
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
        UnaryOperator<Expression> translation = expression -> translator.translate(expression)
                .filter(MissingRange::isBuiltIn)
                .orElseThrow(() -> Reasons.filterNotImplied(List.of(predicates.getLast())));

        ImmutableMap.Builder<Symbol, Expression> values = ImmutableMap.builder();
        ImmutableMap.Builder<Symbol, AggregateCall> aggregates = ImmutableMap.builder();
        Map<Symbol, AggregateCall> storedAggregates = view.groups().map(ViewPattern.Groups::aggregates).orElse(Map.of());
        symbols.forEach((column, symbol) -> {
            AggregateCall call = storedAggregates.get(column);
            if (call != null) {
                aggregates.put(symbol, call.map(translation));
            }
            else {
                values.put(symbol, view.rows().resolve(column));
            }
        });
        PlanBlock rows = new PlanBlock(covered, predicates, values.buildOrThrow(), List.of()).map(translation);
        return new Remainder(predicates, rows, view.groups().isPresent(), aggregates.buildOrThrow());
    }

    // A routine in the view's expressions was resolved by another query, and cannot run in this one
    private static boolean isBuiltIn(Expression expression)
    {
        return preOrder(expression).noneMatch(part -> part instanceof Call && builtinName(part).isEmpty());
    }
}
