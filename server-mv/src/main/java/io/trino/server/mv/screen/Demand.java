package io.trino.server.mv.screen;

import com.google.common.base.Suppliers;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Streams;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrUtils;
import io.trino.sql.ir.Logical;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.sql.ir.IrUtils.preOrder;
import static io.trino.sql.ir.Logical.Operator.OR;

/**
 * The least that a subplan needs of any view that answers it. It errs towards too little.
 */
public final class Demand
{
    private static final Fit UNRELATED = new Fit.Unrelated();

    private final ListMultimap<String, TableDemand> tables = ArrayListMultimap.create();
    // A match can look into these joins in many ways, so any view of their tables passes
    private final Set<String> outerJoinedTables = new HashSet<>();
    private final List<Demand> groupings = new ArrayList<>();
    private final List<Leaf> operators = new ArrayList<>();

    private Demand(Planning planning, Rows rows, Supplier<Facts> facts)
    {
        Set<Object> constants = Streams.concat(
                        rows.block().predicates().stream(),
                        rows.values().stream(),
                        rows.arguments().stream(),
                        rows.measures().stream().flatMap(measure -> measure.call().inputs().stream()))
                .flatMap(IrUtils::preOrder)
                .flatMap(part -> Measure.valueOf(part).stream())
                .collect(toImmutableSet());
        List<Expression> filters = rows.block().predicates().stream().filter(Demand::needsAllColumns).toList();
        List<Measure> measures = rows.measures().stream().filter(measure -> needsAllColumns(measure.call().term())).toList();
        Set<Symbol> rowColumns = symbols(ImmutableList.copyOf(concat(filters, rows.values(), rows.arguments())));
        for (Leaf leaf : rows.block().leaves()) {
            switch (leaf.content()) {
                case Leaf.Table(BaseScan scan) -> tables.put(scan.tableId(), new TableDemand(leaf, rowColumns, measures, constants, facts));
                case Leaf.OuterJoin _ -> leaf.scans().forEach(scan -> outerJoinedTables.add(scan.tableId()));
                case Leaf.Groups groups -> {
                    Rows grouped = Rows.under(rows.block(), groups);
                    groupings.add(new Demand(planning, grouped, Suppliers.memoize(() -> new Facts(planning, grouped.block().predicates()))));
                }
                default -> operators.add(leaf);
            }
        }
    }

    public static Demand of(Planning planning, Subplan subplan)
    {
        PlanBlock block = subplan.block();
        Rows rows = subplan.grouping()
                .map(grouping -> new Rows(
                        block,
                        grouping.keys().values().stream().map(block::resolve).toList(),
                        grouping.node().getAggregations().values().stream().map(call -> Measure.of(AggregateCall.of(planning, call, block))).toList()))
                .orElseGet(() -> Rows.of(block));
        return new Demand(planning, rows, subplan.facts());
    }

    public Fit fit(ViewProfile view)
    {
        Fit fit = fitTables(view);
        for (Demand grouping : groupings) {
            fit = fit.or(grouping.fit(view));
        }
        for (Leaf operator : operators) {
            if (view.mayHave(operator)) {
                return new Fit.Possible(0);
            }
        }
        return fit;
    }

    // A view's filter can imply one side of an OR, and the other is then never looked at
    private static boolean needsAllColumns(Expression expression)
    {
        return preOrder(expression).noneMatch(part -> part instanceof Logical logical && logical.operator() == OR && symbols(part).size() > 1);
    }

    // A table that only the view has says nothing: its join may keep each row once
    private Fit fitTables(ViewProfile view)
    {
        boolean isRelated = false;
        int narrowerFilters = 0;
        for (Map.Entry<String, ViewProfile.Supply> table : view.tables().entrySet()) {
            Fit fit = outerJoinedTables.contains(table.getKey()) ? new Fit.Possible(0) : UNRELATED;
            for (TableDemand demand : tables.get(table.getKey())) {
                fit = fit.or(demand.fit(table.getValue()));
            }
            if (fit instanceof Fit.Impossible) {
                return fit;
            }
            if (fit instanceof Fit.Possible possible) {
                isRelated = true;
                narrowerFilters += possible.narrowerFilters();
            }
        }
        return isRelated ? new Fit.Possible(narrowerFilters) : UNRELATED;
    }
}
