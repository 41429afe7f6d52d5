package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.UnionNode;
import io.trino.sql.planner.plan.ValuesNode;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static com.google.common.collect.Iterables.concat;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.sql.ir.Booleans.TRUE;
import static io.trino.sql.planner.plan.AggregationNode.singleAggregation;
import static io.trino.sql.planner.plan.AggregationNode.singleGroupingSet;
import static java.util.Objects.requireNonNull;

/**
 * The rows that a view would hold for a range that it leaves out.
 *
 * @param predicates over the columns of the covered leaves
 * @param rows over the symbols of those leaves; its outputs and the aggregates give the view's columns
 * @param onlyJoinsRows whether an append can do no more than add to the rows, or fill in their padding
 */
public record Remainder(List<Expression> predicates, PlanBlock rows, boolean grouped, Map<Symbol, AggregateCall> aggregates, boolean onlyJoinsRows)
{
    /**
     * Adds the remainder to the stored rows, which have symbols of their own for the view's columns.
     */
    PlanNode addTo(Planning planning, PlanNode stored, Map<Symbol, Symbol> storedSymbols)
    {
        List<Symbol> columns = ImmutableList.copyOf(concat(rows.outputs().keySet(), aggregates.keySet()));
        Map<Symbol, Symbol> computed = Maps.toMap(columns, planning.symbols()::newSymbol);
        ImmutableListMultimap.Builder<Symbol, Symbol> branches = ImmutableListMultimap.builder();
        computed.forEach((column, symbol) -> branches.putAll(column, requireNonNull(storedSymbols.get(column)), symbol));
        return new UnionNode(planning.nextId(), List.of(stored, compute(planning, computed)), branches.build(), columns);
    }

    private PlanNode compute(Planning planning, Map<Symbol, Symbol> symbols)
    {
        PlanNode start = new ValuesNode(planning.nextId(), 1);
        Map<Symbol, Expression> keys = new LinkedHashMap<>();
        rows.outputs().forEach((column, value) -> keys.put(requireNonNull(symbols.get(column)), value));
        if (!grouped) {
            return Plans.build(planning, start, rows.withOutputs(keys));
        }
        // With no key at all, no rows would make a group
        keys.put(planning.symbols().newSymbol("group", BOOLEAN), TRUE);
        Aggregations aggregations = new Aggregations(planning);
        Map<Symbol, AggregationNode.Aggregation> calls = new LinkedHashMap<>();
        aggregates.forEach((column, call) -> DistinctValues.asKey(call).ifPresentOrElse(
                value -> keys.put(requireNonNull(symbols.get(column)), value),
                () -> calls.put(requireNonNull(symbols.get(column)), aggregations.plan(call))));
        PlanNode input = Plans.build(planning, start, aggregations.withInputs(rows.withOutputs(keys)));
        return singleAggregation(planning.nextId(), input, calls, singleGroupingSet(keys.keySet()));
    }
}
