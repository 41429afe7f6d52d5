package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.StoredNodes;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static java.util.Objects.requireNonNull;

/**
 * Merges the change into each operator's store, for one derivation. The operators above read the result, and the store is written from it.
 */
public final class StoreMerges
        implements StoredNodes
{
    private final Map<String, OperatorStore> stores;
    private final Map<List<Object>, MergedRows> merged = new HashMap<>();

    public StoreMerges(Map<String, OperatorStore> stores)
    {
        this.stores = stores;
    }

    @Override
    public Relation at(Derivation derivation, Stored node, Moment moment)
    {
        OperatorStore store = storeOf(node);
        if (moment == Moment.CURRENT) {
            return merge(derivation, store, true).current(node.columns(), store.exposesKeys());
        }
        StoreScan stored = derivation.inputs().stored(store.store()).scan();
        Scalar isVisible = store.strategy().columns().isVisible(stored.values());
        List<Scalar> values = stored.values().stream().limit(node.columns().size()).map(value -> hiddenFromFilters(value, isVisible, store)).toList();
        return Project.of(Filter.of(stored.rows(), isVisible), node.columns(), values);
    }

    // A condition that can fail must not reach a runner-up
    private static Scalar hiddenFromFilters(Column value, Scalar isVisible, OperatorStore store)
    {
        return store.exposesKeys() ? value : onlyIf(isVisible, value);
    }

    @Override
    public Delta delta(Derivation derivation, Stored node)
    {
        OperatorStore store = storeOf(node);
        // Rows that are only keys come and go as their input's do
        Delta.Signs signs = store.definition() instanceof Aggregate distinct && distinct.calls().isEmpty() && hasExactKeys(distinct)
                ? derivation.delta(distinct.input()).orElseThrow().signs()
                : Delta.Signs.BOTH;
        return new Delta(mergeForWriting(derivation, store).change(node.columns()), signs, false);
    }

    @Override
    public long rows(Derivation derivation, Stored node)
    {
        return derivation.inputs().stored(storeOf(node).store()).rows();
    }

    /**
     * For each store whose operator has changed.
     */
    public List<Maintenance.StoreUpdate> updates(Derivation derivation)
    {
        List<Maintenance.StoreUpdate> updates = new ArrayList<>();
        for (OperatorStore store : stores.values()) {
            if (derivation.hasChanged(store.definition())) {
                MergedRows rows = mergeForWriting(derivation, store);
                boolean restates = derivation.inputs().stored(store.store()).isSmall();
                updates.add(new Maintenance.StoreUpdate(store.program(restates ? rows.restate() : rows.patch()), restates));
            }
        }
        return updates;
    }

    /**
     * Adds to a plan what the merges so far recompute.
     */
    public Strategy.Plan charge(Strategy.Plan plan)
    {
        Loss loss = merged.values().stream().map(MergedRows::loss).reduce(new Loss(plan.recomputed(), plan.advice()), Loss::with);
        return new Strategy.Plan(plan.writes(), plan.restates(), plan.technique(), loss.recomputed(), loss.advice());
    }

    private MergedRows mergeForWriting(Derivation derivation, OperatorStore store)
    {
        return merge(derivation, store, derivation.inputs().stored(store.store()).isSmall());
    }

    // Not computeIfAbsent, since one store's merge can ask for another's
    private MergedRows merge(Derivation derivation, OperatorStore store, boolean all)
    {
        List<Object> key = List.of(store.store().name(), all);
        MergedRows rows = merged.get(key);
        if (rows == null) {
            rows = store.strategy().merge(derivation, derivation.inputs().stored(store.store()).scan(), all, _ -> true);
            merged.put(key, rows);
        }
        return rows;
    }

    private OperatorStore storeOf(Stored node)
    {
        return requireNonNull(stores.get(node.store()));
    }

    private static boolean hasExactKeys(Aggregate aggregate)
    {
        return aggregate.keys().stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical);
    }
}
