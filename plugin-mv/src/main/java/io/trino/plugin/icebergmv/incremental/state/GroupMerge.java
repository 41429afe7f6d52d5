package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.Recomputed;
import io.trino.plugin.icebergmv.incremental.StateDepth;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.pass.KeyFilters;
import io.trino.plugin.icebergmv.incremental.pass.Ungrouping;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.incremental.rule.Slice;
import io.trino.plugin.icebergmv.incremental.rule.Stability;
import io.trino.plugin.icebergmv.incremental.state.Accumulator.Merged;
import io.trino.plugin.icebergmv.incremental.state.StateColumns.Presented;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.state.MergedRows.EXISTS;
import static io.trino.plugin.icebergmv.incremental.state.MergedRows.withRecomputed;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static java.util.Objects.requireNonNull;

/**
 * Stores a row for each group of the query's top aggregate, visible or not, and merges the change into its state.
 * A group whose state the change spoils is recomputed.
 *
 * @param further adds the accumulators that none of the aggregate's functions needs
 * @param distinctValues for each argument of a DISTINCT call, the groups' keys with each of its values
 */
record GroupMerge(
        Top top,
        Aggregate aggregate,
        GroupState state,
        StateColumns columns,
        boolean merges,
        Ungrouping.Effect ungrouping,
        Consumer<GroupState> further,
        Map<DistinctInput, Relation> distinctValues)
        implements Merging
{
    private static final Column LOST = new Column(BOOLEAN);

    /**
     * @param rows the groups with their new state beside their stored row
     * @param compared the accumulators that tell whether a group has changed
     */
    private record NewGroups(Relation rows, List<Accumulator> compared, Loss loss) {}

    /**
     * @param aggregate the top's core
     */
    static Optional<GroupMerge> of(Top top, Aggregate aggregate, StateDepth depth)
    {
        if (!Presentation.suits(top.steps())) {
            return Optional.empty();
        }
        return KeyFilters.repeatedBelow(top, aggregate).flatMap(narrowed -> Ungrouping.below(narrowed)
                .flatMap(flat -> of(top.over(flat), flat, Ungrouping.effectOn(narrowed), depth, _ -> {}))
                .or(() -> of(top.over(narrowed), narrowed, Ungrouping.Effect.NONE, depth, _ -> {})));
    }

    /**
     * The same groups with further accumulators, of an input that has further columns for them.
     */
    GroupMerge keeping(Relation input, StateDepth depth, Consumer<GroupState> more)
    {
        Aggregate wider = new Aggregate(input, aggregate.keys(), aggregate.calls());
        return of(top.over(wider), wider, ungrouping, depth, further.andThen(more)).filter(GroupMerge::merges).orElse(this);
    }

    private static Optional<GroupMerge> of(Top top, Aggregate aggregate, Ungrouping.Effect ungrouping, StateDepth depth, Consumer<GroupState> further)
    {
        Stability input = Stability.of(aggregate.input());
        Optional<GroupState> mergeable = input.rowsRepeat() && input.areExact(aggregate.scalars())
                ? GroupState.mergeable(aggregate, depth)
                : Optional.empty();
        mergeable.ifPresent(further);
        GroupState state = mergeable.orElseGet(() -> GroupState.opaque(aggregate));
        StateColumns columns = new StateColumns(
                top.query().columns(),
                top,
                aggregate.keys(),
                Lists.transform(state.accumulators(), Accumulator::column),
                state.results(),
                top.steps().stream().anyMatch(step -> step instanceof Window || step instanceof Limit));
        Map<DistinctInput, Relation> distinctValues = new LinkedHashMap<>();
        for (Accumulator accumulator : mergeable.map(GroupState::accumulators).orElse(List.of())) {
            if (accumulator.call().distinct()) {
                distinctValues.computeIfAbsent(DistinctInput.of(accumulator.call()), argument -> argument.valuesIn(aggregate));
            }
        }
        // State that cannot be merged into is worth storing only to rank the groups that did not change
        boolean recomputable = top.spansRows() && !aggregate.keys().isEmpty() && Rule.of(aggregate).sliceKeys().containsAll(aggregate.keys());
        // Unless its bytes are state, nothing would tell whether a group with a sketch has changed
        boolean storable = state.holdsSketches() || columns.writeColumns().types().stream().allMatch(Type::isComparable);
        return storable && (mergeable.isPresent() || recomputable)
                ? Optional.of(new GroupMerge(top, aggregate, state, columns, mergeable.isPresent(), ungrouping, further, distinctValues))
                : Optional.empty();
    }

    /**
     * @param store gives the distinct values a store, or else returns them as they are
     */
    GroupMerge storingDistinctValues(Function<Aggregate, Relation> store)
    {
        Map<DistinctInput, Relation> stored = new LinkedHashMap<>();
        distinctValues.forEach((argument, values) -> stored.put(argument, store.apply((Aggregate) values)));
        return new GroupMerge(top, aggregate, state, columns, merges, ungrouping, further, stored);
    }

    @Override
    public Relation query()
    {
        return top.query();
    }

    @Override
    public Technique technique()
    {
        if (top.hasOnlyPartitionedWindows()) {
            return Technique.WINDOW_FUNCTION;
        }
        return merges && distinctValues.values().stream().allMatch(Stored.class::isInstance)
                ? Technique.GROUP_AGGREGATE
                : Technique.GENERIC_AGGREGATE;
    }

    @Override
    public StateSignature signature()
    {
        return new StateSignature(
                ungrouping == Ungrouping.Effect.NONE ? StateSignature.Kind.GROUPS : StateSignature.Kind.UNGROUPED_ROWS,
                Lists.transform(aggregate.keys(), columns::position),
                state.accumulators().stream()
                        .map(accumulator -> new StateSignature.Slot(accumulator.kind().name(), columns.position(accumulator.column())))
                        .toList());
    }

    @Override
    public Presented compute()
    {
        return columns.present(accumulate(aggregate.input(), aggregate.keys()), TRUE);
    }

    @Override
    public MergedRows merge(Derivation derivation, StoreScan stored, boolean all, IntPredicate isWanted)
    {
        NewGroups next = merges ? mergeState(derivation, stored, all, isWanted) : replaceTouched(derivation, stored);
        Presented presented = columns.present(next.rows(), EXISTS);
        Scalar differs = columns.differs(Lists.transform(next.compared(), Accumulator::column), stored.values(), presented.values());
        return new MergedRows(columns, presented, stored, differs, next.loss());
    }

    /**
     * The touched groups and those that they are ranked with, or all. State that no wanted column needs comes out as NULL.
     */
    private NewGroups mergeState(Derivation derivation, StoreScan stored, boolean all, IntPredicate isWanted)
    {
        List<Accumulator> wanted = state.accumulatorsFor(columns.stateBehind(isWanted));
        GroupChanges changes = new GroupChanges(aggregate, distinctValues, derivation, wanted);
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
        Relation joined = columns.ranks() || all
                ? changes.buildWith(all ? stored.rows() : rankedWithChange(derivation, stored), storedKeys(stored))
                : KeyJoin.left(changes.build(), aggregate.keys(), stored.rows(), storedKeys(stored), stored.rowId(), TRUE);
        Relation pairs = pair(joined, aggregate.keys(), stored, next);
        if (lost.equals(FALSE)) {
            return new NewGroups(pairs, wanted, Loss.NONE);
        }
        return new NewGroups(withRecomputed(pairs, lostGroups(derivation, pairs), columns.stateColumns(), stored), wanted, Loss.of(wanted));
    }

    /**
     * At least the stored groups that share a window's partition with a changed one.
     */
    private Relation rankedWithChange(Derivation derivation, StoreScan stored)
    {
        List<Column> keys = top.keysOfEveryWindow(aggregate.keys());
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
        if (aggregate.keys().isEmpty()) {
            // Grouped by the flag, so that there is no row while nothing is lost
            Project flag = Project.computing(Filter.of(pairs, LOST), ImmutableList.of(LOST));
            return accumulate(derivation.crossJoinIfAny(aggregate.input(), flag), flag.columns());
        }
        Slice slice = new Slice(derivation, ImmutableList.copyOf(aggregate.keys()), Project.computing(Filter.of(pairs, LOST), aggregate.keys()));
        return accumulate(slice.of(derivation.at(aggregate.input(), Moment.CURRENT)), aggregate.keys());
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
        return new NewGroups(withRecomputed(pairs, recomputed, columns.stateColumns(), stored), ImmutableList.of(), Loss.in(Recomputed.TOUCHED_GROUPS));
    }

    private Relation pair(Relation joined, List<Column> changedKeys, StoreScan stored, Map<Column, Scalar> next)
    {
        List<Column> storedKeys = storedKeys(stored);
        Map<Column, Scalar> assignments = new LinkedHashMap<>(next);
        for (int i = 0; i < storedKeys.size(); i++) {
            // A key that passes through lets a filter on it reach the scans
            Column key = aggregate.keys().get(i);
            boolean passes = key.equals(changedKeys.get(i)) && TypeTraits.equalMeansIdentical(key.type());
            assignments.put(key, passes ? key : coalesce(storedKeys.get(i), changedKeys.get(i)));
        }
        stored.rows().columns().forEach(column -> assignments.put(column, column));
        return new Project(joined, assignments);
    }

    private Relation accumulate(Relation rows, List<Column> keys)
    {
        Map<Column, Call> calls = new LinkedHashMap<>();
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
        return stored.values().get(columns.position(stateColumn));
    }
}
