package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Logical;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.GroupIdNode;
import io.trino.sql.planner.plan.PlanNode;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

import static io.trino.plugin.icebergmv.common.semantics.AggregateTraits.sumType;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.match.Numbers.decimalAverage;
import static io.trino.server.mv.match.Numbers.withoutWidening;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.Decimals.MAX_PRECISION;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;

/**
 * Computes the groups of a query from the finer groups of a view.
 */
final class Rollup
{
    private static final Set<Type> AVERAGED_AS_DOUBLE = Set.of(BIGINT, REAL, DOUBLE);

    private final Planning planning;
    private final Grouping grouping;
    private final PartialAggregates partials;
    private final Aggregations aggregations;
    private final Map<Symbol, AggregationNode.Aggregation> calls = new LinkedHashMap<>();
    private final Map<Symbol, Expression> results = new LinkedHashMap<>();

    /**
     * @param input what the query groups
     * @param sameGroups whether each group of the query is one group of the view
     * @throws Rejection if an aggregate cannot be computed
     */
    Rollup(Planning planning, Grouping grouping, PlanBlock input, PartialAggregates partials, boolean sameGroups)
    {
        this.planning = planning;
        this.grouping = grouping;
        this.partials = partials;
        this.aggregations = new Aggregations(planning);
        grouping.node().getGroupingKeys().forEach(key -> results.put(key, key.toSymbolReference()));
        grouping.node().getAggregations().forEach((symbol, aggregation) -> {
            AggregateCall call = AggregateCall.of(planning, aggregation, input);
            Optional<Expression> result = (sameGroups ? copy(call) : Optional.<Expression>empty()).or(() -> overKeys(call)).or(() -> combine(call));
            results.put(symbol, result.orElseThrow(() -> Reasons.missingAggregate(call)));
        });
    }

    PlanBlock withInputs(PlanBlock keys)
    {
        return aggregations.withInputs(keys);
    }

    PlanNode build(PlanNode rows)
    {
        PlanNode source = rows;
        if (grouping.sets().isPresent()) {
            GroupIdNode sets = grouping.sets().get();
            List<Symbol> arguments = List.copyOf(aggregations.inputs());
            source = new GroupIdNode(planning.nextId(), rows, sets.getGroupingSets(), sets.getGroupingColumns(), arguments, sets.getGroupIdSymbol());
        }
        AggregationNode aggregation = AggregationNode.builderFrom(grouping.node())
                .setId(planning.nextId())
                .setSource(source)
                .setAggregations(calls)
                .build();
        return Plans.select(planning, aggregation, results);
    }

    // A total has a row even if no stored row is left, and only of built-in functions is that row known
    private Optional<Expression> copy(AggregateCall call)
    {
        if (grouping.node().hasEmptyGroupingSet() && builtinName(call.function()).isEmpty()) {
            return Optional.empty();
        }
        return partials.stored(call)
                .map(value -> aggregate("any_value", value))
                .map(value -> call.traits().isZeroForNoRows() ? orZero(value) : value);
    }

    // If repeated values do not matter, a group's keys can stand for all of its rows
    private Optional<Expression> overKeys(AggregateCall call)
    {
        List<Expression> inputs = new ArrayList<>(call.arguments());
        call.filter().ifPresent(inputs::add);
        call.ordering().forEach(key -> inputs.add(key.value()));
        Predicate<Expression> isUniform = call.distinct() ? input -> partials.uniform(input).isPresent() : partials::isIdenticalInGroup;
        if (!(call.distinct() || call.traits().ignoresIdenticalCopies()) || !inputs.stream().allMatch(isUniform)) {
            return Optional.empty();
        }
        return Optional.of(aggregate(call.map(input -> partials.uniform(input).orElseThrow())));
    }

    private Optional<Expression> combine(AggregateCall call)
    {
        if (call.distinct() || !call.ordering().isEmpty()) {
            return Optional.empty();
        }
        return switch (call.traits().split()) {
            case COUNT -> partials.count(call.arguments(), call.filter()).map(partial -> orZero(aggregate("sum", partial)));
            case COUNT_IF -> countIf(call).map(partial -> orZero(aggregate("sum", partial)));
            case SUM -> sum(call).map(partial -> planning.cast(aggregate("sum", partial), call.type()));
            case AVERAGE -> sum(call).flatMap(sum -> partials.count(call.arguments(), call.filter()).flatMap(count -> average(call, sum, count)));
            case MINIMUM, MAXIMUM, ITSELF -> partials.extreme(call, call.arguments().getFirst(), call.filter())
                    .map(partial -> aggregate(new AggregateCall(call.name(), call.function(), List.of(partial), false, Optional.empty(), List.of())));
            case NONE -> Optional.empty();
        };
    }

    private Optional<Expression> countIf(AggregateCall call)
    {
        Expression condition = call.arguments().getFirst();
        Expression counted = call.filter().<Expression>map(filter -> Logical.and(filter, condition)).orElse(condition);
        return partials.stored(call).or(() -> partials.count(List.of(), Optional.of(counted)));
    }

    private Optional<Expression> sum(AggregateCall call)
    {
        Expression argument = call.arguments().getFirst();
        // Groups add up in another order than rows, and can pass the range of bigint where the rows did not. Trino's sum of decimals cannot
        boolean widens = argument.type().equals(BIGINT) && (call.traits().split() == Split.AVERAGE || withoutWidening(argument).type().equals(BIGINT));
        return partials.sum(argument, call.filter(), widens ? createDecimalType(MAX_PRECISION) : sumType(argument.type()));
    }

    // Where the count is zero the sum is NULL, and so is the quotient
    private Optional<Expression> average(AggregateCall call, Expression sum, Expression count)
    {
        if (call.type() instanceof DecimalType type) {
            return Optional.of(decimalAverage(planning, aggregate("sum", sum), aggregate("sum", count), type));
        }
        if (!AVERAGED_AS_DOUBLE.contains(call.arguments().getFirst().type())) {
            return Optional.empty();
        }
        return Optional.of(planning.cast(
                planning.operator(DIVIDE, aggregate("sum", planning.cast(sum, DOUBLE)), planning.cast(aggregate("sum", count), DOUBLE)),
                call.type()));
    }

    private Expression aggregate(String name, Expression argument)
    {
        return aggregate(AggregateCall.builtin(planning, name, List.of(argument), Optional.empty()));
    }

    private Expression aggregate(AggregateCall call)
    {
        Symbol symbol = planning.symbols().newSymbol(call.function().name().functionName(), call.type());
        calls.put(symbol, aggregations.plan(call));
        return symbol.toSymbolReference();
    }

    private static Expression orZero(Expression count)
    {
        return new Coalesce(count, new Constant(BIGINT, 0L));
    }
}
