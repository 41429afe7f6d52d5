package io.trino.server.mv.match;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.plugin.icebergmv.common.semantics.Statistic;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.server.mv.shape.Selection;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.GroupIdNode;
import io.trino.sql.planner.plan.PlanNode;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

import static io.trino.plugin.icebergmv.common.semantics.AggregateTraits.sumType;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.match.Numbers.decimalAverage;
import static io.trino.server.mv.match.Numbers.withoutWidening;
import static io.trino.server.mv.match.PartialCounts.orZero;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.Decimals.MAX_PRECISION;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.NumberType.NUMBER;
import static io.trino.spi.type.RealType.REAL;

/**
 * Computes the groups of a query from the finer groups of a view.
 */
final class Rollup
{
    private static final Set<Type> AVERAGED_AS_DOUBLE = Set.of(BIGINT, REAL, DOUBLE);
    // A count of rows has at most 19 digits
    private static final int MAX_SUMMABLE_PRECISION = MAX_PRECISION - 19;

    private final Planning planning;
    private final Grouping grouping;
    private final PartialAggregates partials;
    private final Aggregations aggregations;
    private final Map<Symbol, AggregationNode.Aggregation> calls = new LinkedHashMap<>();
    private final Map<AggregateCall, Expression> planned = new HashMap<>();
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
        Map<Symbol, AggregateCall> wanted = ImmutableMap.copyOf(
                Maps.transformValues(grouping.node().getAggregations(), aggregation -> AggregateCall.of(planning, aggregation, input)));
        // Where rows of the base tables are added, their distinct values split them into several for each group
        boolean copies = sameGroups && wanted.values().stream()
                .noneMatch(call -> ignoresCopies(call) && partials.stored(call).isEmpty() && partials.values().translate(call).isPresent());
        wanted.forEach((symbol, call) -> {
            Optional<Expression> result = (copies ? copy(call) : Optional.<Expression>empty())
                    .or(() -> overKeys(call))
                    .or(() -> combine(call))
                    .or(() -> overValues(call));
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
        Predicate<Expression> isUniform = call.distinct() ? input -> partials.uniform(input).isPresent() : partials::isIdenticalInGroup;
        if (!ignoresCopies(call) || !call.inputs().stream().allMatch(isUniform)) {
            return Optional.empty();
        }
        return Optional.of(aggregate(call.map(input -> partials.uniform(input).orElseThrow())));
    }

    // There can be nearly as many of those as the base tables have rows, so they come last
    private Optional<Expression> overValues(AggregateCall call)
    {
        return ignoresCopies(call) ? partials.values().translate(call).map(this::aggregate) : Optional.empty();
    }

    private static boolean ignoresCopies(AggregateCall call)
    {
        return call.distinct() || call.traits().ignoresIdenticalCopies();
    }

    private Optional<Expression> combine(AggregateCall call)
    {
        if (call.distinct() || !call.ordering().isEmpty()) {
            return Optional.empty();
        }
        Selection selection = call.selection();
        return switch (call.traits().split()) {
            case COUNT -> partials.counts().ofValues(selection).map(this::count);
            case COUNT_IF -> call.countedRows().flatMap(partials.counts()::ofRows).map(this::count);
            case SUM -> sum(call, selection).map(partial -> planning.cast(aggregate("sum", partial), call.type()));
            case AVERAGE -> average(call);
            case MINIMUM, MAXIMUM, ITSELF -> partials.extreme(call, selection)
                    .map(partial -> aggregate(new AggregateCall(call.name(), call.function(), List.of(partial), false, Optional.empty(), List.of())));
            case NONE -> partials.sketches().rollUp(call, this::aggregate).or(() -> Statistic.named(call.name())
                    .filter(_ -> isFloat(call.type()))
                    .map(statistic -> planning.cast(statistic.of(new RolledUpSums(planning, call, partials, this::aggregate)), call.type())));
        };
    }

    private Expression count(Expression partial)
    {
        return orZero(aggregate("sum", partial));
    }

    private Optional<Expression> sum(AggregateCall call, Selection selection)
    {
        Expression argument = selection.value();
        // Groups add up in another order than rows, and can pass the range of bigint where the rows did not. Trino's sum of decimals cannot
        boolean widens = argument.type().equals(BIGINT) && (call.traits().split() == Split.AVERAGE || withoutWidening(argument).type().equals(BIGINT));
        return partials.sums().of(selection, widens ? createDecimalType(MAX_PRECISION) : sumType(argument.type()));
    }

    // Where the count is zero the sum is NULL, and so is the quotient
    private Optional<Expression> average(AggregateCall call)
    {
        Selection selection = call.selection();
        Optional<Expression> count = partials.counts().ofValues(selection);
        if (count.isEmpty() || !(call.type() instanceof DecimalType || AVERAGED_AS_DOUBLE.contains(selection.value().type()))) {
            return Optional.empty();
        }
        if (call.type() instanceof DecimalType type) {
            // Trino's average does not fail where the sum passes the widest decimal
            Optional<Expression> partial = type.getPrecision() > MAX_SUMMABLE_PRECISION ? partials.sums().of(selection, NUMBER) : sum(call, selection);
            return partial.map(sum -> decimalAverage(planning, aggregate("sum", sum), aggregate("sum", count.get()), type));
        }
        return sum(call, selection)
                .or(() -> otherSpelling(selection).flatMap(same -> sum(call, same)))
                .map(sum -> aggregate("sum", planning.cast(sum, DOUBLE)))
                .map(sum -> planning.cast(planning.operator(DIVIDE, sum, planning.cast(aggregate("sum", count.get()), DOUBLE)), call.type()));
    }

    // Trino averages bigints as doubles, whether the query casts them or not
    private Optional<Selection> otherSpelling(Selection averaged)
    {
        if (averaged.value() instanceof Cast cast && cast.type().equals(DOUBLE) && cast.expression().type().equals(BIGINT)) {
            return Optional.of(averaged.with(cast.expression()));
        }
        return averaged.value().type().equals(BIGINT) ? Optional.of(averaged.with(planning.cast(averaged.value(), DOUBLE))) : Optional.empty();
    }

    private Expression aggregate(String name, Expression argument)
    {
        return aggregate(AggregateCall.builtin(planning, name, List.of(argument), Optional.empty()));
    }

    private Expression aggregate(AggregateCall call)
    {
        return planned.computeIfAbsent(call, _ -> {
            Symbol symbol = planning.symbols().newSymbol(call.function().name().functionName(), call.type());
            calls.put(symbol, aggregations.plan(call));
            return symbol.toSymbolReference();
        });
    }
}
