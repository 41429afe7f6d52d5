package io.trino.server.mv.screen;

import com.google.common.base.Suppliers;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Iterables;
import com.google.common.collect.Table;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.match.Reasons;
import io.trino.server.mv.screen.ViewProfile.Restriction;
import io.trino.server.mv.screen.ViewProfile.Supply;
import io.trino.server.mv.shape.Leaf;
import io.trino.spi.predicate.Domain;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * What a block needs of one of its tables.
 */
final class TableDemand
{
    private final Leaf leaf;
    private final Map<String, Symbol> rowColumns;
    private final List<MeasuredColumn> measuredColumns = new ArrayList<>();
    private final Set<Object> constants;
    private final Supplier<Facts> facts;
    // Hundreds of views ask the same questions, and fail for the same reasons
    private final Map<String, Domain> wantedValues = new HashMap<>();
    private final Table<String, Boolean, Fit> missingColumns = HashBasedTable.create();

    private record MeasuredColumn(String name, Symbol symbol, Measure measure, Supplier<Fit> missing) {}

    /**
     * @param constants all that the block has, with its aggregates
     */
    TableDemand(Leaf leaf, Set<Symbol> rowColumns, List<Measure> measures, Set<Object> constants, Supplier<Facts> facts)
    {
        this.leaf = leaf;
        this.rowColumns = Rows.ofLeaf(leaf, rowColumns);
        this.constants = constants;
        this.facts = facts;
        for (Measure measure : measures) {
            Supplier<Fit> missing = Suppliers.memoize(() -> new Fit.Impossible(Reasons.missingAggregate(measure.call())));
            Rows.ofLeaf(leaf, measure.columns()).forEach((name, symbol) -> measuredColumns.add(new MeasuredColumn(name, symbol, measure, missing)));
        }
    }

    Fit fit(Supply view)
    {
        int narrowerFilters = 0;
        for (Restriction restriction : view.restrictions()) {
            Domain wanted = wantedValues.computeIfAbsent(restriction.key(), _ -> valuesOf(restriction.subject()));
            if (!wanted.isNone() && !wanted.overlaps(restriction.values())) {
                return new Fit.Impossible(restriction.rejection());
            }
            // Rows that the query does not want can be dropped only by a value that is stored
            if (!wanted.isNone() && restriction.columns().size() == 1 && !Facts.contains(wanted, restriction.values())) {
                Map.Entry<String, Symbol> column = restriction.columns().entrySet().iterator().next();
                if (rowColumns.containsKey(column.getKey()) && !stores(view, column.getKey(), Measure.Kind.OTHER::equals)) {
                    return missingColumn(view, column.getKey(), column.getValue());
                }
            }
            narrowerFilters += Facts.contains(restriction.values(), wanted) ? 0 : 1;
        }
        for (Map.Entry<String, Symbol> column : rowColumns.entrySet()) {
            if (!gives(view, column.getKey(), Measure.Kind.OTHER::equals)) {
                return missingColumn(view, column.getKey(), column.getValue());
            }
        }
        for (MeasuredColumn column : measuredColumns) {
            if (!gives(view, column.name(), column.measure()::mayFollowFrom)) {
                return view.isGrouped() ? column.missing().get() : missingColumn(view, column.name(), column.symbol());
            }
        }
        return new Fit.Possible(narrowerFilters);
    }

    // The view's filter may say all that the query asks of a column
    private boolean gives(Supply view, String column, Predicate<Measure.Kind> isOfUse)
    {
        return view.filteredColumns().contains(column) || stores(view, column, isOfUse);
    }

    private boolean stores(Supply view, String column, Predicate<Measure.Kind> isOfUse)
    {
        return Iterables.any(view.uses().get(column), use -> isOfUse.test(use.kind()) && constants.containsAll(use.constants()));
    }

    private Fit missingColumn(Supply view, String name, Symbol column)
    {
        return missingColumns.row(name).computeIfAbsent(view.isGrouped(), grouped -> new Fit.Impossible(Reasons.missingColumns(List.of(column), grouped)));
    }

    private Domain valuesOf(Expression subject)
    {
        return facts.get().valuesOf(Expressions.substitute(
                subject,
                symbol -> Columns.column(leaf.id(), Columns.meaningOf(symbol), symbol.type()).toSymbolReference()));
    }
}
