package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.incremental.Maintenance.Reads;
import io.trino.plugin.icebergmv.incremental.Maintenance.StoreUpdate;
import io.trino.plugin.icebergmv.incremental.Maintenance.Update;
import io.trino.plugin.icebergmv.incremental.pass.Passes;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.StoredNodes;
import io.trino.plugin.icebergmv.incremental.state.OperatorStore;
import io.trino.plugin.icebergmv.incremental.state.StoreMerges;
import io.trino.plugin.icebergmv.incremental.state.Strategy;
import io.trino.plugin.icebergmv.incremental.state.Strategy.Plan;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.RECOMPUTES_QUERY;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.TOO_COMPLEX;
import static java.util.stream.Collectors.joining;

/**
 * Derives one update: by the view's strategy, or by computing its rows from the operators' stores.
 * It refuses one that would read most of the sources' rows whole, since that is a full refresh at a higher price.
 */
final class UpdatePlanner
{
    private static final String CAUSE = "A part of the query has no key that ties a changed row to the rows that it affects";
    private static final String FIX = "Join, correlate, group or partition that part by a key, or apply it when reading the view";
    private static final String THRESHOLD = "Rows are compared with a total that most changes move, so all of them are read once. "
            + "Apply that condition when reading the view";
    // Tables that are read beside the stores must be this many times smaller than the sources together
    private static final int SMALL_TABLES_FACTOR = 10;
    // Planning and starting this many scans, with their joins, takes as long as reading the rows that count as quick to read
    private static final int SCANS_WORTH_A_QUICK_READ = 4;

    private final Strategy strategy;
    private final Map<String, OperatorStore> stores;
    private final Inputs inputs;

    private record Derived(Plan plan, List<StoreUpdate> stores, Derivation derivation)
    {
        List<Relation> writes()
        {
            return Relation.concat(List.of(plan.writes()), Lists.transform(stores, store -> store.program().writes()));
        }

        Map<String, Integer> scans()
        {
            return writes().stream()
                    .flatMap(writes -> writes.descendants().stream())
                    .flatMap(node -> node instanceof Read read ? Stream.of(read.sql()) : Stream.empty())
                    .collect(toImmutableMap(sql -> sql, _ -> 1, Integer::sum));
        }

        long scanCount()
        {
            return scans().values().stream().mapToLong(count -> count).sum();
        }

        double stages()
        {
            return StageEstimate.of(UnionAll.of(writes(), List.of()));
        }
    }

    UpdatePlanner(Strategy strategy, Map<String, OperatorStore> stores, Inputs inputs)
    {
        this.strategy = strategy;
        this.stores = stores;
        this.inputs = inputs;
    }

    Update plan()
    {
        Derived derived = derive(Passes::derivation);
        boolean fits = fitsStages(derived);
        if (!fits) {
            derived = derive(Passes::derivationInFewStages);
        }
        Derivation derivation = derived.derivation();
        List<Scan> recomputed = Scan.among(derivation.readWhole());
        if (!recomputed.isEmpty() && isMost(derivation, recomputed, Stored.scansWithDefinitions(strategy.query()))) {
            String tables = recomputed.stream().map(scan -> scan.table().getSchemaTableName().toString()).distinct().sorted().collect(joining(", "));
            throw new NotMaintainableException(RECOMPUTES_QUERY, "%s, so all of %s must be read".formatted(CAUSE, tables), FIX);
        }
        if (!fits && !fitsStages(derived)) {
            throw new NotMaintainableException(
                    TOO_COMPLEX,
                    "So many sources changed that an incremental refresh would need more than %s stages".formatted(inputs.maxStages()),
                    "Refresh more often, or move a part of the query into a materialized view of its own");
        }

        Plan plan = derived.plan();
        List<Relation> whole = Relation.concat(derivation.readWhole(), derivation.searched());
        Reads reads = new Reads(derived.scans(), Scan.among(whole).stream().map(Scan::table).collect(toImmutableSet()), derivation.rowsOf(whole));
        Optional<String> advice = plan.advice()
                .or(() -> Optional.of(THRESHOLD).filter(_ -> !Scan.among(derivation.searched()).isEmpty()));
        Program program = new Program(strategy.writeColumns(), plan.writes());
        return new Update(program, plan.restates(), derived.stores(), plan.technique(), plan.recomputed(), reads, advice);
    }

    private Derived derive(BiFunction<Inputs, StoredNodes, Derivation> derivations)
    {
        Derived merged = derive(derivations, this::byStrategy);
        List<Relation> leaves = Derivation.leaves(strategy.query());
        if (leaves.stream().noneMatch(Stored.class::isInstance) || !merged.derivation().hasChanged(strategy.query())) {
            return merged;
        }
        Derived replaced = derive(derivations, this::fromStores);
        return readsMostAtBothMoments(merged.derivation(), leaves) || isQuicker(replaced, merged, leaves) ? replaced : merged;
    }

    private Derived derive(BiFunction<Inputs, StoredNodes, Derivation> derivations, Function<Derivation, Plan> way)
    {
        StoreMerges merges = new StoreMerges(stores);
        Derivation derivation = derivations.apply(inputs, merges);
        Plan plan = derivation.hasChanged(strategy.query()) ? way.apply(derivation) : new Plan(strategy.writeColumns().nothing(), strategy.technique());
        List<StoreUpdate> updates = inputs.writesStores() ? merges.updates(derivation) : List.of();
        return new Derived(merges.charge(plan), updates, derivation);
    }

    private Plan byStrategy(Derivation derivation)
    {
        Plan plan = strategy.update(derivation);
        if (Scan.among(derivation.readWhole()).isEmpty()) {
            return plan;
        }
        String advice = "%s, so all of that part is read. %s".formatted(CAUSE, FIX);
        return new Plan(plan.writes(), plan.restates(), strategy.technique(), plan.recomputed(), Optional.of(advice));
    }

    /**
     * It takes the fewest stages, as it merges each store only once.
     */
    private Plan fromStores(Derivation derivation)
    {
        derivation.whole(strategy.query());
        WriteColumns columns = strategy.writeColumns();
        Relation rows = derivation.at(strategy.recompute(), Moment.CURRENT);
        boolean restates = inputs.storesFewRows() && columns.areMatchable();
        Relation writes = restates ? columns.restate(inputs.stored(), rows) : columns.replace(inputs.stored(), rows);
        return new Plan(writes, restates, strategy.technique(), Recomputed.NO_GROUPS, Optional.empty());
    }

    private static boolean readsMostAtBothMoments(Derivation derivation, List<Relation> leaves)
    {
        List<Relation> whole = leaves.stream().filter(derivation.readWhole()::contains).toList();
        return !whole.isEmpty() && isMost(derivation, whole, leaves);
    }

    private boolean isQuicker(Derived replaced, Derived merged, List<Relation> leaves)
    {
        Derivation derivation = replaced.derivation();
        if (derivation.rowsOf(Scan.among(leaves)) * SMALL_TABLES_FACTOR > derivation.rowsOf(Stored.scansWithDefinitions(strategy.query()))) {
            return false;
        }
        if (!fitsStages(merged) || !fitsStages(replaced)) {
            return replaced.stages() < merged.stages();
        }
        long savedScans = merged.scanCount() - replaced.scanCount();
        // The view's own rows are all computed and compared too
        return savedScans > 0 && !inputs.storesManyRows() && inputs.areQuickToRead(derivation.rowsOf(leaves) * SCANS_WORTH_A_QUICK_READ / savedScans);
    }

    private boolean fitsStages(Derived derived)
    {
        return derived.stages() <= inputs.maxStages();
    }

    private static boolean isMost(Derivation derivation, List<? extends Relation> some, List<? extends Relation> all)
    {
        return 2 * derivation.rowsOf(some) >= derivation.rowsOf(all);
    }
}
