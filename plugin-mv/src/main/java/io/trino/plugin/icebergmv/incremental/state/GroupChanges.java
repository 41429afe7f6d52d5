package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Objects.requireNonNull;

/**
 * Sums up a change for each group, in the ways that the accumulators ask for.
 * <p>
 * A DISTINCT call is fed by the change of its distinct values, as further rows with a weight column of their own.
 */
final class GroupChanges
{
    // Each of Trino's optimizers rebuilds a union in a time that grows with the square of its width, so more are joined to the stored rows
    private static final int MAX_UNITED_PARTIALS = 200;

    private record DistinctColumns(Column value, Column weight) {}

    private final Aggregate aggregate;
    private final Map<DistinctInput, Relation> distinctValues;
    private final Derivation derivation;
    private final Delta delta;
    private final Map<DistinctInput, DistinctColumns> distinct = new LinkedHashMap<>();
    private final Map<Call, Column> partials = new LinkedHashMap<>();

    /**
     * @param wanted the accumulators that are going to ask
     */
    GroupChanges(Aggregate aggregate, Map<DistinctInput, Relation> distinctValues, Derivation derivation, List<Accumulator> wanted)
    {
        this.aggregate = aggregate;
        this.distinctValues = distinctValues;
        this.derivation = derivation;
        List<Scalar> read = Relation.concat(aggregate.scalars(), wanted.stream().flatMap(accumulator -> accumulator.call().scalars().stream()).toList());
        boolean cancel = wanted.stream().anyMatch(Accumulator::needsNetChange);
        Delta input = derivation.delta(aggregate.input()).orElseThrow()
                .through(rows -> Project.keeping(rows, Delta.withWeight(columnsOf(read))));
        this.delta = cancel && !derivation.savesStages() ? input.net() : input;
    }

    boolean removes()
    {
        return delta.removes();
    }

    Scalar weight(Call call)
    {
        return call.distinct() ? distinctColumns(call).weight() : Delta.WEIGHT;
    }

    Scalar argument(Call call)
    {
        return call.distinct() ? distinctColumns(call).value() : call.arguments().getFirst();
    }

    Scalar filter(Call call)
    {
        return call.distinct() ? TRUE : call.filter();
    }

    Call added(Call call)
    {
        return call.where(sql(BOOLEAN, "(? > 0)", Delta.WEIGHT));
    }

    Call removed(Call call)
    {
        return call.where(sql(BOOLEAN, "(? < 0)", Delta.WEIGHT));
    }

    /**
     * In a group that the change does not touch, the column is either NULL or the call's value for no rows.
     */
    Column add(Call call, Type type)
    {
        return partials.computeIfAbsent(call, _ -> new Column(type));
    }

    /**
     * A row for each touched group, with the aggregate's keys and each column that was added.
     */
    Relation build()
    {
        return group(parts(), ImmutableMap.of());
    }

    /**
     * The same for every group, touched or not, with the columns of its stored row too.
     *
     * @param storedKeys the columns of the stored rows that hold the aggregate's keys
     */
    Relation buildWith(Relation stored, List<Column> storedKeys)
    {
        if (partials.size() > MAX_UNITED_PARTIALS) {
            return joinWith(stored, storedKeys);
        }
        List<Column> columns = stored.columns();
        Relation keyed = Project.of(stored, Relation.concat(aggregate.keys(), columns), Relation.concat(storedKeys, columns));
        return group(Relation.concat(parts(), ImmutableList.of(keyed)), Maps.toMap(columns, column -> Call.of("any_value", column)));
    }

    private Relation joinWith(Relation stored, List<Column> storedKeys)
    {
        List<Column> keys = aggregate.keys();
        if (keys.isEmpty()) {
            return new LeftJoin(build(), stored, ImmutableList.of(), LeftJoin.BuildSide.LEFT);
        }
        Map<Column, Scalar> values = new LinkedHashMap<>();
        Streams.forEachPair(keys.stream(), storedKeys.stream(), (key, storedKey) -> values.put(key, coalesce(storedKey, key)));
        Iterables.concat(partials.values(), stored.columns()).forEach(column -> values.put(column, column));
        return new Project(KeyJoin.full(build(), keys, stored, storedKeys), values);
    }

    private List<Relation> parts()
    {
        List<Relation> parts = new ArrayList<>(ImmutableList.of(delta.rows()));
        distinct.forEach((input, columns) -> parts.add(distinctChange(input, columns)));
        return parts;
    }

    private Relation group(List<Relation> parts, Map<Column, Call> furtherCalls)
    {
        Set<Column> columns = parts.stream().flatMap(part -> part.columns().stream()).collect(toImmutableSet());
        List<Relation> padded = parts.stream().map(part -> Project.addingNulls(part, Sets.difference(columns, ImmutableSet.copyOf(part.columns())))).toList();
        Relation rows = UnionAll.of(padded, columns);
        ImmutableMap.Builder<Column, Call> calls = ImmutableMap.builder();
        partials.forEach((call, column) -> calls.put(column, call));
        return new Aggregate(rows, aggregate.keys(), calls.putAll(furtherCalls).buildOrThrow());
    }

    private DistinctColumns distinctColumns(Call call)
    {
        return distinct.computeIfAbsent(DistinctInput.of(call), input -> new DistinctColumns(valuesOf(input).columns().getLast(), new Column(BIGINT)));
    }

    private Relation distinctChange(DistinctInput input, DistinctColumns columns)
    {
        List<Column> keys = valuesOf(input).columns();
        // The values need not read the table that changed, if only another call's subquery does
        Relation rows = derivation.delta(valuesOf(input)).map(Delta::rows).orElseGet(() -> new Values(Delta.withWeight(keys), ImmutableList.of()));
        return Project.of(rows, Relation.concat(keys, ImmutableList.of(columns.weight())), Delta.withWeight(keys));
    }

    private Relation valuesOf(DistinctInput input)
    {
        return requireNonNull(distinctValues.get(input));
    }
}
