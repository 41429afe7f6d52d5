package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.incremental.Recomputed;
import io.trino.plugin.icebergmv.incremental.RowAction;
import io.trino.plugin.icebergmv.incremental.StateDepth;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.incremental.pass.KeyFilters;
import io.trino.plugin.icebergmv.incremental.pass.Ungrouping;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.incremental.rule.Slice;
import io.trino.plugin.icebergmv.incremental.rule.Stability;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Merged;
import io.trino.plugin.icebergmv.incremental.state.GroupColumns.Presented;
import io.trino.plugin.icebergmv.incremental.state.Strategy.Plan;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static java.util.Objects.requireNonNull;

/**
 * Stores a row for each group of the query's top aggregate, visible or not, and merges the change into its state.
 * A group whose state the change spoils is recomputed.
 */
public record GroupMerge(Top top, Aggregate aggregate, GroupState state, GroupColumns groups, boolean merges, Ungrouping.Effect ungrouping)
        implements Strategy
{
    private static final Column EXISTS = new Column(BOOLEAN);
    private static final Column LOST = new Column(BOOLEAN);

    /**
     * @param rows the groups with their new state beside their stored row
     * @param compared the accumulators that tell whether a group has changed
     */
    private record NewGroups(Relation rows, List<Accumulator> compared, Recomputed recomputed, Optional<String> advice) {}

    /**
     * @param aggregate the top's core
     */
    static Optional<Strategy> of(Top top, Aggregate aggregate)
    {
        if (!Presentation.suits(top.steps())) {
            return Optional.empty();
        }
        return KeyFilters.repeatedBelow(top, aggregate).flatMap(narrowed -> Ungrouping.below(narrowed)
                .flatMap(flat -> of(top.over(flat), flat, Ungrouping.effectOn(narrowed)))
                .or(() -> of(top.over(narrowed), narrowed, Ungrouping.Effect.NONE)));
    }

    private static Optional<Strategy> of(Top top, Aggregate aggregate, Ungrouping.Effect ungrouping)
    {
        Stability input = Stability.of(aggregate.input());
        Optional<GroupState> mergeable = input.rowsRepeat() && input.areExact(aggregate.scalars())
                ? GroupState.mergeable(aggregate, StateDepth.EXTENDED)
                : Optional.empty();
        GroupState state = mergeable.orElseGet(() -> GroupState.opaque(aggregate));
        GroupColumns groups = new GroupColumns(aggregate, state, top);
        // State that cannot be merged into is worth storing only to rank the groups that did not change
        boolean recomputable = top.spansRows() && !aggregate.keys().isEmpty() && Rule.of(aggregate).sliceKeys().containsAll(aggregate.keys());
        // Unless its bytes are state, nothing would tell whether a group with a sketch has changed
        boolean storable = state.holdsSketches() || groups.writeColumns().types().stream().allMatch(Type::isComparable);
        return storable && (mergeable.isPresent() || recomputable)
                ? Optional.of(new GroupMerge(top, aggregate, state, groups, mergeable.isPresent(), ungrouping))
                : Optional.empty();
    }

    @Override
    public Relation query()
    {
        return top.query();
    }

    @Override
    public WriteColumns writeColumns()
    {
        return groups.writeColumns();
    }

    @Override
    public Technique technique()
    {
        if (top.hasOnlyPartitionedWindows()) {
            return Technique.WINDOW_FUNCTION;
        }
        return merges && state.accumulators().stream().noneMatch(accumulator -> accumulator.call().distinct())
                ? Technique.GROUP_AGGREGATE
                : Technique.GENERIC_AGGREGATE;
    }

    @Override
    public StateSignature signature()
    {
        return new StateSignature(
                ungrouping == Ungrouping.Effect.NONE ? StateSignature.Kind.GROUPS : StateSignature.Kind.UNGROUPED_ROWS,
                Lists.transform(aggregate.keys(), groups::position),
                state.accumulators().stream()
                        .map(accumulator -> new StateSignature.Slot(accumulator.kind().name(), groups.position(accumulator.column())))
                        .toList());
    }

    @Override
    public boolean hidesRows()
    {
        return groups.hidesRows();
    }

    @Override
    public Relation recompute()
    {
        Presented presented = groups.present(accumulate(aggregate.input(), aggregate.keys()), TRUE);
        return writeColumns().insert(presented.rows(), presented.values(), presented.visible());
    }

    @Override
    public Relation describe()
    {
        Map<Column, Call> derived = Maps.filterKeys(aggregate.calls(), result -> !(state.results().get(result) instanceof Column));
        Presented presented = groups.present(accumulate(aggregate.input(), aggregate.keys(), derived), TRUE);
        return writeColumns().insert(presented.rows(), presented.values(), presented.visible());
    }

    @Override
    public Plan update(Derivation derivation)
    {
        StoreScan stored = derivation.inputs().stored();
        boolean restates = derivation.inputs().storesFewRows();
        NewGroups next = merges ? merge(derivation, stored, restates) : replaceTouched(derivation, stored);
        Presented presented = groups.present(next.rows(), EXISTS);
        Scalar differs = groups.differs(next.compared(), stored.values(), presented.values());
        Relation writes = restates ? restate(presented, stored, differs) : patch(presented, stored, differs);
        return new Plan(writes, restates, technique(), next.recomputed(), next.advice());
    }

    /**
     * The touched groups and those that they are ranked with, or all if they are restated. State that no wanted column needs comes out as NULL.
     */
    private NewGroups merge(Derivation derivation, StoreScan stored, boolean restates)
    {
        List<Accumulator> wanted = state.accumulatorsFor(groups.stateBehind(derivation.inputs()::needsColumn));
        GroupChanges changes = new GroupChanges(aggregate, derivation, wanted.stream().anyMatch(Accumulator::needsNetChange));
        Map<Accumulator, Merged> merged = new LinkedHashMap<>();
        wanted.forEach(accumulator -> merged.put(accumulator, accumulator.merge(changes, other -> storedValue(stored, other.column()))));
        Function<Accumulator, Scalar> value = accumulator -> requireNonNull(merged.get(accumulator)).value();

        List<Scalar> spoiled = new ArrayList<>(merged.values().stream().map(Merged::lost).toList());
        if (changes.removes()) {
            state.spreads().forEach(spread -> spoiled.add(sql(
                    BOOLEAN,
                    "coalesce(? > 0 AND ? <> ?, false)",
                    changes.add(changes.removed(Call.of("count")), BIGINT),
                    value.apply(spread.least()),
                    value.apply(spread.greatest()))));
        }
        Scalar hasRows = sql(BOOLEAN, "(? > 0)", value.apply(state.rows()));
        Scalar lost = and(hasRows, or(spoiled));

        Map<Column, Scalar> next = new LinkedHashMap<>();
        state.accumulators().forEach(accumulator -> next.put(accumulator.column(), nullOf(accumulator.column().type())));
        merged.forEach((accumulator, result) -> next.put(accumulator.column(), result.value()));
        next.put(EXISTS, and(aggregate.keys().isEmpty() ? TRUE : hasRows, not(lost)));
        next.put(LOST, lost);
        // Where all groups are needed, one aggregation does for the join too, and waits for no dynamic filter
        Relation joined = groups.ranksGroups() || restates
                ? changes.buildWith(restates ? stored.rows() : rankedWithChange(derivation, stored), storedKeys(stored))
                : KeyJoin.left(changes.build(), aggregate.keys(), stored.rows(), storedKeys(stored), stored.rowId(), TRUE);
        Relation pairs = pair(joined, aggregate.keys(), stored, next);
        if (lost.equals(FALSE)) {
            return new NewGroups(pairs, wanted, Recomputed.NO_GROUPS, Optional.empty());
        }
        Loss loss = Loss.of(wanted);
        return new NewGroups(withRecomputed(pairs, lostGroups(derivation, pairs), stored), wanted, loss.recomputed(), loss.advice());
    }

    /**
     * At least the stored groups that share a window's partition with a changed one.
     */
    private Relation rankedWithChange(Derivation derivation, StoreScan stored)
    {
        List<Column> keys = groups.partitionKeys();
        if (keys.isEmpty() || derivation.savesStages() || !derivation.inputs().storesManyRows()) {
            return stored.rows();
        }
        Slice.Source changed = new Slice.Source(derivation.delta(aggregate.input()).orElseThrow().rows(), keys);
        return Slice.fromSources(derivation, keys, ImmutableList.of(changed))
                .withKeys(keys.stream().map(key -> storedValue(stored, key)).toList())
                .above(stored.rows());
    }

    private Relation lostGroups(Derivation derivation, Relation pairs)
    {
        Relation input = derivation.at(aggregate.input(), Moment.CURRENT);
        if (aggregate.keys().isEmpty()) {
            // Grouped by the flag, so that there is no row while nothing is lost
            Project flag = Project.computing(Filter.of(pairs, LOST), ImmutableList.of(LOST));
            return accumulate(new InnerJoin(ImmutableList.of(input, flag), ImmutableList.of()), flag.columns());
        }
        Slice slice = new Slice(derivation, ImmutableList.copyOf(aggregate.keys()), Project.computing(Filter.of(pairs, LOST), aggregate.keys()));
        return accumulate(slice.of(input), aggregate.keys());
    }

    private NewGroups replaceTouched(Derivation derivation, StoreScan stored)
    {
        Slice slice = derivation.touchedSlice(aggregate, aggregate.input(), aggregate.keys());
        Column touched = new Column(BOOLEAN);
        Map<Column, Scalar> next = new LinkedHashMap<>();
        state.accumulators().forEach(accumulator -> next.put(accumulator.column(), storedValue(stored, accumulator.column())));
        next.put(EXISTS, isNull(touched));
        List<Column> touchedKeys = slice.values().columns();
        Relation joined = KeyJoin.full(Project.adding(slice.values(), ImmutableMap.of(touched, TRUE)), touchedKeys, stored.rows(), storedKeys(stored));
        Relation pairs = pair(joined, touchedKeys, stored, next);
        Relation recomputed = accumulate(slice.of(derivation.at(aggregate.input(), Moment.CURRENT)), aggregate.keys());
        return new NewGroups(withRecomputed(pairs, recomputed, stored), ImmutableList.of(), Recomputed.TOUCHED_GROUPS, Optional.empty());
    }

    private Relation pair(Relation joined, List<Column> changedKeys, StoreScan stored, Map<Column, Scalar> next)
    {
        List<Column> storedKeys = storedKeys(stored);
        Map<Column, Scalar> assignments = new LinkedHashMap<>(next);
        for (int i = 0; i < storedKeys.size(); i++) {
            assignments.put(aggregate.keys().get(i), coalesce(storedKeys.get(i), changedKeys.get(i)));
        }
        stored.rows().columns().forEach(column -> assignments.put(column, column));
        return new Project(joined, assignments);
    }

    private Relation withRecomputed(Relation pairs, Relation recomputed, StoreScan stored)
    {
        Relation fresh = Project.adding(Project.addingNulls(recomputed, stored.rows().columns()), ImmutableMap.of(EXISTS, TRUE));
        List<Column> columns = Relation.concat(Relation.concat(groups.stateColumns(), stored.rows().columns()), ImmutableList.of(EXISTS));
        return UnionAll.of(ImmutableList.of(pairs, fresh), columns);
    }

    private Relation restate(Presented presented, StoreScan stored, Scalar differs)
    {
        Scalar isNew = or(isNull(stored.store()), differs);
        return writeColumns().restate(Filter.of(presented.rows(), EXISTS), presented.values(), isNew, presented.visible(), stored.store());
    }

    private Relation patch(Presented presented, StoreScan stored, Scalar difference)
    {
        Column differs = new Column(BOOLEAN);
        Column deleting = new Column(BOOLEAN);
        Relation compared = Project.adding(presented.rows(), ImmutableMap.of(differs, difference));
        Scalar isStored = isNotNull(stored.rowId());
        Relation writes = Filter.of(
                Unnest.of(compared, deleting, "ARRAY[true, false]"),
                ifElse(deleting, and(isStored, or(not(EXISTS), differs)), and(EXISTS, or(not(isStored), differs))));
        return writeColumns().write(
                writes,
                IntStream.range(0, stored.values().size()).mapToObj(i -> ifElse(deleting, stored.values().get(i), presented.values().get(i))).toList(),
                writeColumns().storeIf(presented.visible()),
                ifElse(deleting, RowAction.DELETE.tag(), RowAction.INSERT.tag()),
                onlyIf(deleting, stored.rowId()));
    }

    private Relation accumulate(Relation rows, List<Column> keys)
    {
        return accumulate(rows, keys, Map.of());
    }

    private Relation accumulate(Relation rows, List<Column> keys, Map<Column, Call> furtherCalls)
    {
        Map<Column, Call> calls = new LinkedHashMap<>(furtherCalls);
        Map<Column, Scalar> narrowed = new LinkedHashMap<>();
        for (Accumulator accumulator : state.accumulators()) {
            Call call = accumulator.call();
            if (ungrouping == Ungrouping.Effect.REORDERS_BIGINTS
                    && accumulator.kind() == Accumulator.Kind.EXACT_SUM
                    && accumulator.column().type().equals(BIGINT)) {
                // A sum of decimals fails only if its total does not fit
                Scalar wide = cast(call.arguments().getFirst(), createDecimalType(19));
                Column sum = new Column(AggregateTraits.sumType(wide.type()));
                calls.put(sum, Call.of("sum", wide).where(call.filter()));
                narrowed.put(accumulator.column(), cast(sum, BIGINT));
            }
            else {
                calls.put(accumulator.column(), call);
            }
        }
        return Project.adding(new Aggregate(rows, keys, calls), narrowed);
    }

    private List<Column> storedKeys(StoreScan stored)
    {
        return aggregate.keys().stream().map(key -> storedValue(stored, key)).collect(toImmutableList());
    }

    private Column storedValue(StoreScan stored, Column stateColumn)
    {
        return stored.values().get(groups.position(stateColumn));
    }
}
