package io.trino.server.mv.onenode;

import com.google.common.collect.Streams;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.sql.planner.plan.DynamicFilterId;
import io.trino.sql.planner.plan.ExchangeNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.PlanNodeId;
import io.trino.sql.planner.plan.SemiJoinNode;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.server.mv.onenode.SupportedPlans.nodes;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;

/**
 * The scans that the keys of a join's build side narrow, by a dynamic filter.
 */
final class KeyedScans
{
    private final Map<PlanNodeId, ViewCatalogs.KeyedScan> scans = new HashMap<>();
    private final Map<DynamicFilterId, Long> filteredRows = new HashMap<>();

    KeyedScans(PlanNode plan, ViewCatalogs catalogs)
    {
        FilteredScans.byFilter(plan).forEach((filter, scan) -> {
            ViewCatalogs.KeyedScan keyed = scans.computeIfAbsent(scan.getId(), _ -> catalogs.awaitKeys(scan.getTable()));
            filteredRows.merge(filter, keyed.rows(), Math::max);
        });
    }

    Optional<ViewCatalogs.KeyedScan> find(PlanNode scan)
    {
        return Optional.ofNullable(scans.get(scan.getId()));
    }

    /**
     * The rows of the largest table that a join's keys narrow.
     */
    long rowsNarrowedBy(PlanNode join)
    {
        return producedBy(join).stream().mapToLong(filter -> filteredRows.getOrDefault(filter, 0L)).max().orElse(0);
    }

    /**
     * Trino may hold back the stage of a join without keys until the stages of its build side are done, so those must not wait for its filters.
     */
    static boolean mightWaitForEver(PlanNode plan)
    {
        return searchFrom(plan).where(node -> node instanceof JoinNode join && join.getCriteria().isEmpty()).findAll().stream()
                .flatMap(join -> searchFrom(((JoinNode) join).getRight()).whereIsInstanceOfAny(ExchangeNode.class).findAll().stream())
                .anyMatch(KeyedScans::needsKeysFromAbove);
    }

    private static boolean needsKeysFromAbove(PlanNode stage)
    {
        Set<DynamicFilterId> produced = Streams.stream(nodes(stage)).flatMap(node -> producedBy(node).stream()).collect(toImmutableSet());
        return !produced.containsAll(FilteredScans.byFilter(stage).keySet());
    }

    private static Set<DynamicFilterId> producedBy(PlanNode node)
    {
        return switch (node) {
            case JoinNode join -> join.getDynamicFilters().keySet();
            case SemiJoinNode join -> join.getDynamicFilterId().map(Set::of).orElse(Set.of());
            default -> Set.of();
        };
    }
}
