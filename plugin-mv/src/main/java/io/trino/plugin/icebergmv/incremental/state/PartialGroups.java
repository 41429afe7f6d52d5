package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.SourceFacts;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.spi.type.DoubleType.DOUBLE;

/**
 * An aggregate over a join, with the side that it adds up aggregated first. With those groups stored, a change to another side reads none of its rows.
 *
 * @param side one of the join's inputs
 * @param partial that side by the columns that the join and the keys read
 */
record PartialGroups(Aggregate aggregate, Relation join, Relation side, Aggregate partial, List<Scalar> keys)
{
    /**
     * One for each side that has all that the aggregate's functions read.
     */
    static List<PartialGroups> of(Aggregate aggregate)
    {
        Map<Column, Scalar> values = aggregate.input() instanceof Project project ? project.assignments() : Map.of();
        Relation join = aggregate.input() instanceof Project project ? project.input() : aggregate.input();
        List<Relation> sides = switch (join) {
            case InnerJoin inner -> inner.inputs();
            case LeftJoin left -> List.of(left.right());
            default -> List.of();
        };
        if (aggregate.calls().isEmpty() || !aggregate.calls().values().stream().allMatch(PartialGroups::splits)) {
            return List.of();
        }
        return sides.stream().flatMap(side -> of(aggregate, values, join, side).stream()).toList();
    }

    private static Optional<PartialGroups> of(Aggregate aggregate, Map<Column, Scalar> values, Relation join, Relation side)
    {
        Map<Column, Scalar> computed = new LinkedHashMap<>();
        for (Call call : aggregate.calls().values()) {
            for (Column column : columnsOf(call.scalars())) {
                computed.put(column, column.replace(values));
            }
        }
        // A left row with no match gives NULL to a plain column, and who knows what to an expression
        boolean isOuter = join instanceof LeftJoin;
        boolean isPlain = computed.values().stream().allMatch(Column.class::isInstance) && aggregate.calls().values().stream()
                .allMatch(call -> call.filter().equals(TRUE) && call.arguments().stream().allMatch(Column.class::isInstance));
        if (!side.columns().containsAll(columnsOf(computed.values())) || (isOuter && !isPlain)) {
            return Optional.empty();
        }

        Set<Column> partialKeys = new LinkedHashSet<>(Sets.intersection(columnsOf(join.scalars()), Set.copyOf(side.columns())));
        List<Scalar> keys = new ArrayList<>();
        for (Column key : aggregate.keys()) {
            Scalar value = key.replace(values);
            if (!isOuter && !(value instanceof Column) && side.columns().containsAll(value.columns())) {
                Column below = new Column(key.type());
                computed.put(below, value);
                partialKeys.add(below);
                keys.add(below);
            }
            else {
                value.columns().stream().filter(side.columns()::contains).forEach(partialKeys::add);
                keys.add(value);
            }
        }
        if (partialKeys.isEmpty() || !partialKeys.stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical)) {
            return Optional.empty();
        }
        Map<Column, Call> calls = new LinkedHashMap<>();
        aggregate.calls().forEach((column, call) -> calls.put(new Column(column.type()), call));
        Relation rows = Project.adding(side, Maps.filterKeys(computed, column -> !side.columns().contains(column)));
        return Optional.of(new PartialGroups(aggregate, join, side, new Aggregate(rows, List.copyOf(partialKeys), calls), keys));
    }

    // An average is left whole, since query rewrite rolls it up from the view's own sum and count
    private static boolean splits(Call call)
    {
        return !call.distinct() && call.order().isEmpty() && switch (call.traits().split()) {
            case COUNT, COUNT_IF, MINIMUM, MAXIMUM -> true;
            case SUM -> TypeTraits.isExactNumber(call.arguments().getFirst().type()) || call.arguments().getFirst().type().equals(DOUBLE);
            default -> false;
        };
    }

    /**
     * It pays once a change has had to read this side, if it is the largest and has many rows for each key.
     */
    boolean pays(SourceFacts facts)
    {
        // Every change to a left join reads its right side, if only to see whether a key was there before, so a large one need not wait for that
        boolean isOuter = join instanceof LeftJoin;
        boolean wasRead = (isOuter && Payoff.isLarge(facts, side)) || join.inputs().stream()
                .filter(input -> input != side || isOuter)
                .flatMap(Payoff::tables)
                .anyMatch(facts::hasChanged);
        return wasRead
                && Payoff.tables(side).anyMatch(Payoff.largestTable(facts, join)::equals)
                && Payoff.hasManyRowsPerKey(facts, partial.input(), partial.keys());
    }

    /**
     * The aggregate's rows.
     *
     * @param groups stands for the partial aggregate
     * @param place is given the aggregate that combines those
     */
    Relation over(Relation groups, Function<Aggregate, Relation> place)
    {
        Relation joined = join.withInputs(join.inputs().stream().map(input -> input == side ? groups : input).toList());
        Map<Column, Scalar> inputs = new LinkedHashMap<>(Project.of(joined, aggregate.keys(), keys).assignments());
        Map<Column, Call> calls = new LinkedHashMap<>();
        Map<Column, Scalar> results = new LinkedHashMap<>(Maps.toMap(aggregate.keys(), key -> key));
        Streams.forEachPair(aggregate.calls().entrySet().stream(), partial.calls().keySet().stream(), (own, part) -> {
            Call call = own.getValue();
            boolean counts = call.traits().isZeroForNoRows();
            Column combined = new Column(part.type());
            Column share = new Column(part.type());
            inputs.put(share, call.arguments().isEmpty() && join instanceof LeftJoin ? coalesce(part, integer(1)) : part);
            calls.put(combined, Call.of(counts ? "sum" : call.function(), share));
            results.put(own.getKey(), counts ? coalesce(combined, integer(0)) : combined);
        });
        return new Project(place.apply(new Aggregate(new Project(joined, inputs), aggregate.keys(), calls)), results);
    }
}
