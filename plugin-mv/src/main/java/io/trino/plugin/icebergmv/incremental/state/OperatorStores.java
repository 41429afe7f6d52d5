package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.Pruning;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.algebra.SqlPrinter;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.incremental.SourceFacts;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static java.util.Collections.nCopies;

/**
 * Makes the stores that a {@link StateChoice} keeps, for operators that can have one. Each offer takes the next number,
 * so the same query with the same choice gives the same stores.
 */
final class OperatorStores
{
    // Each store adds stages to a refresh, and a snapshot to its commit
    private static final int MAX_STORES = 8;
    // Fewer are ranked in less time than a further store adds
    private static final int MANY_GROUPS = 200_000;

    private final StateChoice choice;
    private final Map<String, OperatorStore> stores = new LinkedHashMap<>();
    private final Map<List<Object>, Stored> byDefinition = new HashMap<>();
    private final Set<String> kept = new LinkedHashSet<>();
    private final Multiset<String> offers = HashMultiset.create();

    OperatorStores(StateChoice choice)
    {
        this.choice = choice;
    }

    Map<String, OperatorStore> stores()
    {
        return stores;
    }

    /**
     * The names to record, by which the choice is made again.
     */
    Set<String> kept()
    {
        return kept;
    }

    /**
     * @param exposesKeys as in {@link MergedRows#current}
     */
    Optional<Relation> ofGroups(Aggregate aggregate, boolean exposesKeys, Predicate<SourceFacts> pays)
    {
        return ofGroups(aggregate, exposesKeys, "groups", name -> choice.keeps(name, pays));
    }

    Optional<Relation> ofPartialGroups(PartialGroups groups)
    {
        return ofGroups(groups.partial(), true, "partial_groups", name -> choice.keepsOnceNeeded(name, groups::pays));
    }

    /**
     * For the view's own groups, whose distinct values let query rewrite count those of coarser groups.
     */
    GroupMerge withDistinctValues(GroupMerge merge)
    {
        return withDistinctValues(merge, choice.servesRewrite() && !merge.hidesRows());
    }

    private GroupMerge withDistinctValues(GroupMerge merge, boolean always)
    {
        return merge.storingDistinctValues(values -> {
            Predicate<SourceFacts> pays = facts -> Payoff.hasManyRowsPerKey(facts, values.input(), values.keys());
            return ofGroups(values, true, "values", name -> always || choice.keeps(name, pays)).orElse(values);
        });
    }

    Optional<Relation> ofFirstRows(FirstRows ranking, boolean exposesKeys, Predicate<SourceFacts> pays)
    {
        return ranking.withoutChoice()
                .filter(RankMerge::suits)
                .flatMap(ordered -> offer(ranking.query(), true, exposesKeys, "first_rows", name -> choice.keeps(name, pays), () -> rankMerge(ordered)));
    }

    /**
     * Whether the groups under a view's LIMIT get a store, so that a refresh need not rank all of them again.
     */
    boolean storesRankedGroups()
    {
        return take("ranked_groups", name -> choice.keepsOnceNeeded(name, facts -> facts.hiddenRows() >= MANY_GROUPS)).isPresent();
    }

    /**
     * Runners-up in each partition can be as many as the source's rows, so those wait for a delete.
     */
    RankMerge rankMerge(FirstRows ranking)
    {
        if (ranking.partition().isEmpty()) {
            return RankMerge.of(ranking, true);
        }
        if (take("short_partitions", name -> choice.keeps(name, facts -> Payoff.hasShortPartitions(facts, ranking))).isPresent()) {
            return RankMerge.ofShortPartitions(ranking);
        }
        Predicate<SourceFacts> hasDeletes = facts -> Payoff.tables(ranking.input()).anyMatch(facts::hasLostRows);
        return RankMerge.of(ranking, take("runners_up", name -> choice.keepsOnceNeeded(name, hasDeletes)).isPresent());
    }

    private Optional<Relation> ofGroups(Aggregate aggregate, boolean exposesKeys, String kind, Predicate<String> keeps)
    {
        // Groups of stored rows alone are as quick to compute from those
        if (Derivation.scans(aggregate).isEmpty() || !new Correlation().isClosed(aggregate)) {
            return Optional.empty();
        }
        Aggregate pruned = (Aggregate) Pruning.prune(aggregate, aggregate.columns());
        return GroupMerge.of(Top.of(pruned), pruned, choice.depth())
                .filter(GroupMerge::merges)
                .flatMap(merge -> offer(pruned, merge.state().repeats(), exposesKeys, kind, keeps, () -> withDistinctValues(merge, false)));
    }

    private Optional<Relation> offer(
            Relation definition,
            boolean repeats,
            boolean exposesKeys,
            String kind,
            Predicate<String> keeps,
            Supplier<Merging> strategy)
    {
        // Each use of a WITH query is bound apart
        List<Object> identity = List.of(textOf(definition), exposesKeys);
        Stored same = byDefinition.get(identity);
        if (same != null) {
            return Optional.of(new Stored(same.store(), definition, repeats));
        }
        return take(kind, name -> byDefinition.size() < MAX_STORES && keeps.test(name)).map(name -> {
            Stored stored = new Stored(name, definition, repeats);
            byDefinition.put(identity, stored);
            stores.put(name, new OperatorStore(name, strategy.get(), exposesKeys));
            return stored;
        });
    }

    private Optional<String> take(String kind, Predicate<String> keeps)
    {
        Optional<String> name = Optional.of(kind + "_" + (offers.add(kind, 1) + 1)).filter(keeps);
        name.ifPresent(kept::add);
        return name;
    }

    private static String textOf(Relation definition)
    {
        List<Column> columns = definition.columns();
        Relation named = Stored.replaceLeaves(
                definition,
                scan -> new Read(Sql.name(scan.table()), scan.names()),
                stored -> Read.ofQuery(stored.store(), stored.columns()));
        return SqlPrinter.print(named, columns, nCopies(columns.size(), ""));
    }
}
