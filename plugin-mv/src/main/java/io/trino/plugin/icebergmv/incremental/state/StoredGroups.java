package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.algebra.SqlPrinter;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.pass.Passes;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Objects.requireNonNull;

/**
 * A view's groups with their state, and the stores of their distinct values, as query rewrite reads them.
 */
public final class StoredGroups
{
    private final GroupMerge merge;
    private final Map<String, OperatorStore> stores;

    /**
     * A store whose rows begin with a group's keys and one of its values.
     *
     * @param argument which of the arguments of the view's DISTINCT calls it has the values of
     * @param keyPositions of the same keys among the columns of the view's own rows
     * @param countPositions of the counts among those columns
     * @param hasEveryGroup false if a FILTER can leave a group without a row here
     */
    public record ValueStore(int argument, Store store, List<Integer> keyPositions, List<Integer> countPositions, boolean hasEveryGroup) {}

    private StoredGroups(GroupMerge merge, Map<String, OperatorStore> stores)
    {
        this.merge = merge;
        this.stores = stores;
    }

    /**
     * Empty unless a change is merged into the groups, and every group is visible.
     */
    public static Optional<StoredGroups> of(Strategies.Choice choice)
    {
        return choice.strategy() instanceof GroupMerge merge && merge.merges() && !merge.hidesRows()
                ? Optional.of(new StoredGroups(merge, choice.stores()))
                : Optional.empty();
    }

    public List<ValueStore> valueStores()
    {
        List<Integer> keyPositions = merge.aggregate().keys().stream().map(merge.columns()::position).toList();
        List<Integer> countPositions = merge.state().accumulators().stream()
                .filter(accumulator -> accumulator.kind() == Accumulator.Kind.COUNT)
                .map(accumulator -> merge.columns().position(accumulator.column()))
                .toList();
        List<DistinctInput> arguments = List.copyOf(merge.distinctValues().keySet());
        List<ValueStore> found = new ArrayList<>();
        for (DistinctInput argument : arguments) {
            if (merge.distinctValues().get(argument) instanceof Stored stored) {
                Store store = storeOf(stored.store()).store();
                found.add(new ValueStore(arguments.indexOf(argument), store, keyPositions, countPositions, argument.filter().equals(TRUE)));
            }
        }
        return found;
    }

    /**
     * A query on the base tables that shows what each stored column means, followed by two columns for each of these stores.
     * A column that is computed from others, or repeats one, is left NULL. The groups must read no store.
     */
    public String describe(List<ValueStore> valueStores)
    {
        Aggregate aggregate = merge.aggregate();
        Map<Column, Call> calls = new LinkedHashMap<>(aggregate.calls());
        List<Column> declared = merge.query().columns();
        List<Type> types = merge.writeColumns().types();
        Map<Column, Column> originals = merge.top().originals();

        List<Scalar> values = new ArrayList<>(Lists.transform(types, Scalars::nullOf));
        for (int position = 0; position < declared.size(); position++) {
            Column original = originals.getOrDefault(declared.get(position), declared.get(position));
            if (calls.containsKey(original) && !(merge.state().results().get(original) instanceof Column)) {
                values.set(position, original);
            }
        }
        aggregate.keys().forEach(key -> values.set(merge.columns().position(key), key));
        for (Accumulator accumulator : merge.state().accumulators()) {
            // A bound can be that of a row that is gone
            if (accumulator.kind() != Accumulator.Kind.BOUND && accumulator.kind() != LateTimes.KIND) {
                calls.put(accumulator.column(), accumulator.call());
                values.set(merge.columns().position(accumulator.column()), accumulator.column());
            }
        }

        List<DistinctInput> arguments = List.copyOf(merge.distinctValues().keySet());
        for (ValueStore store : valueStores) {
            DistinctInput input = arguments.get(store.argument());
            Column value = new Column(input.argument().type());
            Column presence = new Column(BOOLEAN);
            calls.put(value, Call.of(StateFunctions.EACH_VALUE, input.argument()).where(input.filter()));
            calls.put(presence, Call.of(StateFunctions.HAS_VALUE, input.argument()).where(input.filter()));
            values.addAll(List.of(value, presence));
        }

        Relation input = Stored.replaceLeaves(aggregate.input(), scan -> new Read(Sql.name(scan.table()), scan.names()), Stored::definition);
        return print(Project.computing(new Aggregate(input, aggregate.keys(), calls), values));
    }

    /**
     * A query for the keys and values that the store would have after a refresh. Some may be repeated.
     */
    public String currentValues(String name, Inputs inputs)
    {
        OperatorStore store = storeOf(name);
        Aggregate values = (Aggregate) store.definition();
        Derivation derivation = Passes.derivation(inputs, new StoreMerges(stores));
        StoreScan stored = inputs.stored(store.store()).scan();
        Optional<Delta> change = derivation.delta(values.input());
        if (change.filter(Delta::removes).isPresent()) {
            return print(store.strategy().merge(derivation, stored, true, _ -> true).current(values.keys(), false));
        }
        Relation before = Project.of(stored.rows(), values.keys(), stored.values());
        return print(change.map(added -> UnionAll.of(List.of(before, added.rows()), values.keys())).orElse(before));
    }

    private OperatorStore storeOf(String name)
    {
        return requireNonNull(stores.get(name), name);
    }

    private static String print(Relation rows)
    {
        return SqlPrinter.print(rows, rows.columns(), IntStream.range(0, rows.columns().size()).mapToObj(Inputs::column).toList());
    }
}
