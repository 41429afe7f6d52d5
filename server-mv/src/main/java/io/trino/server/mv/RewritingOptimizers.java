package io.trino.server.mv;

import com.google.inject.Inject;
import io.trino.cost.CostCalculator;
import io.trino.cost.CostCalculator.EstimatedExchanges;
import io.trino.cost.CostComparator;
import io.trino.cost.ScalarStatsCalculator;
import io.trino.cost.StatsCalculator;
import io.trino.cost.TaskCountEstimator;
import io.trino.execution.TaskManagerConfig;
import io.trino.server.mv.onenode.OneNodePlanner;
import io.trino.split.PageSourceManager;
import io.trino.split.SplitManager;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.NodePartitioningManager;
import io.trino.sql.planner.PlanOptimizers;
import io.trino.sql.planner.RuleStatsRecorder;
import io.trino.sql.planner.optimizations.PlanOptimizer;

import java.util.List;

/**
 * Trino's optimizers, with the rewrite in front, and with plans for one node.
 */
public final class RewritingOptimizers
        extends PlanOptimizers
{
    private final List<PlanOptimizer> optimizers;

    @Inject
    public RewritingOptimizers(
            ViewRewriter rewriter,
            OneNodePlanner oneNode,
            CostlyKeyFilters keyFilters,
            PlannerContext plannerContext,
            TaskManagerConfig taskManagerConfig,
            SplitManager splitManager,
            PageSourceManager pageSourceManager,
            StatsCalculator statsCalculator,
            ScalarStatsCalculator scalarStatsCalculator,
            CostCalculator costCalculator,
            @EstimatedExchanges CostCalculator costCalculatorWithExchanges,
            CostComparator costComparator,
            TaskCountEstimator taskCountEstimator,
            NodePartitioningManager nodePartitioningManager,
            RuleStatsRecorder ruleStats)
    {
        super(plannerContext,
                taskManagerConfig,
                splitManager,
                pageSourceManager,
                statsCalculator,
                scalarStatsCalculator,
                costCalculator,
                costCalculatorWithExchanges,
                costComparator,
                taskCountEstimator,
                nodePartitioningManager,
                ruleStats);
        optimizers = rewriter.addTo(oneNode.addTo(keyFilters.addTo(super.getPlanOptimizers())));
    }

    @Override
    public List<PlanOptimizer> getPlanOptimizers()
    {
        return optimizers;
    }
}
