package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Facts.ColumnRange;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.LeafMappings.LeafMapping;
import io.trino.spi.predicate.Domain;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.DomainTranslator;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.spi.type.TypeUtils.typeHasNaN;
import static io.trino.sql.ir.Booleans.FALSE;
import static io.trino.sql.ir.IrExpressions.not;
import static io.trino.sql.ir.IrUtils.and;

/**
 * The values of one column that a query wants and a view's filter left out. The rows with those values are read from the base tables.
 *
 * @param implied the view's other predicates
 * @param storedFacts what holds on the stored rows
 * @param outside selects the missing rows
 */
record MissingRange(BaseRows base, List<Expression> implied, Facts storedFacts, Expression outside)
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
                ? complement(planning, held.values(), column)
                : not(planning.metadata(), new Coalesce(and(stricter), FALSE));

        List<Expression> implied = view.rows().predicates().stream().filter(predicate -> !stricter.contains(predicate)).toList();
        BaseRows base = new BaseRows(planning, subplan, view, leafMapping);
        return Optional.of(new MissingRange(base, implied, new Facts(planning, view.rows().predicates()), outside));
    }

    private static Expression complement(Planning planning, Domain values, Reference column)
    {
        return new DomainTranslator(planning.metadata()).toPredicate(values.complement(), column);
    }

    /**
     * Whether a predicate of the query holds on the stored rows and on the missing ones alike.
     */
    boolean enforces(Expression predicate)
    {
        return storedFacts.implies(predicate) && (base.local().contains(predicate) || implied.contains(predicate));
    }

    /**
     * @param symbols for each stored column that is needed, its symbol in the plan
     */
    Remainder remainder(Map<Symbol, Symbol> symbols)
    {
        return base.remainder(implied, outside, symbols, Map.of());
    }
}
