package io.trino.server.mv;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.connector.CatalogHandle;
import io.trino.cost.CachingStatsProvider;
import io.trino.cost.StatsCalculator;
import io.trino.cost.StatsProvider;
import io.trino.metadata.CatalogManager;
import io.trino.metadata.Metadata;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.onenode.FilteredScans;
import io.trino.server.mv.shape.JoinNodes;
import io.trino.spi.type.FixedWidthType;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.iterative.rule.RemoveUnsupportedDynamicFilters;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.DynamicFilterId;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Drops the dynamic filters of a refresh or a stale read that have so many keys that reading their table whole costs less.
 * Trino sorts a filter's keys, sends them through the coordinator and compiles them, while the scan waits.
 */
public final class CostlyKeyFilters
{
    // About how many rows are read and probed in the time that one key takes
    private static final int ROWS_PER_KEY = 25;
    // Fewer cost nothing that could be measured
    private static final int MIN_KEYS = 5_000;
    // Bounds what an estimate that is far too high can cost
    private static final long MAX_TABLE_ROWS = 5_000_000;

    private final Metadata metadata;
    private final CatalogManager catalogManager;
    private final StatsCalculator statsCalculator;

    @Inject
    public CostlyKeyFilters(Metadata metadata, CatalogManager catalogManager, StatsCalculator statsCalculator)
    {
        this.metadata = metadata;
        this.catalogManager = catalogManager;
        this.statsCalculator = statsCalculator;
    }

    /**
     * Only the joins lose their filters here. The optimizer that follows takes them from the scans.
     */
    public List<PlanOptimizer> addTo(List<PlanOptimizer> optimizers)
    {
        List<PlanOptimizer> extended = new ArrayList<>(optimizers);
        int cleanup = Iterables.indexOf(optimizers, RemoveUnsupportedDynamicFilters.class::isInstance);
        if (cleanup >= 0) {
            extended.add(cleanup, this::optimize);
        }
        return ImmutableList.copyOf(extended);
    }

    private PlanNode optimize(PlanNode plan, PlanOptimizer.Context context)
    {
        ListMultimap<DynamicFilterId, TableScanNode> consumers = FilteredScans.byFilter(plan);
        if (consumers.isEmpty()) {
            return plan;
        }
        StatsProvider stats = new CachingStatsProvider(statsCalculator, context.session(), context.tableStatsProvider());
        return prune(plan, new Judge(consumers, new ViewCatalogs(metadata, context.session()), stats));
    }

    private PlanNode prune(PlanNode node, Judge judge)
    {
        List<PlanNode> sources = node.getSources().stream().map(source -> prune(source, judge)).toList();
        if (node instanceof JoinNode join) {
            Map<DynamicFilterId, Symbol> kept = ImmutableMap.copyOf(
                    Maps.filterEntries(join.getDynamicFilters(), filter -> !judge.isCostly(filter.getKey(), filter.getValue(), join.getRight())));
            return JoinNodes.withDynamicFilters((JoinNode) join.replaceChildren(sources), kept);
        }
        return sources.equals(node.getSources()) ? node : node.replaceChildren(sources);
    }

    private final class Judge
    {
        private final ListMultimap<DynamicFilterId, TableScanNode> consumers;
        private final ViewCatalogs catalogs;
        private final StatsProvider stats;

        Judge(ListMultimap<DynamicFilterId, TableScanNode> consumers, ViewCatalogs catalogs, StatsProvider stats)
        {
            this.consumers = consumers;
            this.catalogs = catalogs;
            this.stats = stats;
        }

        // Text keys are slow to read, so their filters pay sooner. An unknown estimate is NaN, and keeps the filter
        boolean isCostly(DynamicFilterId filter, Symbol key, PlanNode build)
        {
            List<TableScanNode> scans = consumers.get(filter);
            if (scans.isEmpty() || !(key.type() instanceof FixedWidthType) || !scans.stream().allMatch(this::isPinned)) {
                return false;
            }
            double rows = scans.stream().mapToDouble(scan -> stats.getStats(scan).getOutputRowCount()).sum();
            if (rows < MIN_KEYS || rows > MAX_TABLE_ROWS) {
                return false;
            }
            double keys = stats.getStats(build).getSymbolStatistics(key).getDistinctValuesCount();
            return keys >= MIN_KEYS && keys * ROWS_PER_KEY > rows;
        }

        private boolean isPinned(TableScanNode scan)
        {
            CatalogHandle catalog = scan.getTable().catalogHandle();
            return !catalog.getType().isInternal() && ViewCatalogs.holdsViews(catalogManager, catalog.getCatalogName()) && catalogs.isPinned(scan.getTable());
        }
    }
}
