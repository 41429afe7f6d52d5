package io.trino.server.mv.match;

import com.google.common.collect.ImmutableMap;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Lambda;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode.Aggregation;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Plans aggregate calls, whose inputs must be symbols.
 */
final class Aggregations
{
    private final Planning planning;
    private final Map<Symbol, Expression> inputs = new LinkedHashMap<>();

    Aggregations(Planning planning)
    {
        this.planning = planning;
    }

    Aggregation plan(AggregateCall call)
    {
        return new Aggregation(
                call.function(),
                call.arguments().stream().map(argument -> argument instanceof Lambda ? argument : input(argument).toSymbolReference()).toList(),
                call.distinct(),
                call.filter().map(this::input),
                Plans.orderingScheme(call.ordering(), this::input),
                Optional.empty());
    }

    Set<Symbol> inputs()
    {
        return inputs.keySet();
    }

    PlanBlock withInputs(PlanBlock rows)
    {
        return rows.withOutputs(ImmutableMap.<Symbol, Expression>builder().putAll(rows.outputs()).putAll(inputs).buildOrThrow());
    }

    private Symbol input(Expression value)
    {
        Symbol symbol = planning.symbols().newSymbol(value);
        inputs.put(symbol, value);
        return symbol;
    }
}
