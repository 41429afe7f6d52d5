package io.trino.server.mv.onenode;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.inject.Inject;
import com.google.inject.Provider;
import io.airlift.log.Logger;
import io.trino.Session;
import io.trino.cost.CachingStatsProvider;
import io.trino.cost.StatsCalculator;
import io.trino.cost.StatsProvider;
import io.trino.execution.scheduler.NodeSelectorFactory;
import io.trino.metadata.CatalogManager;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.safety.OptimizerSequence;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.iterative.IterativeOptimizer;
import io.trino.sql.planner.optimizations.AddLocalExchanges;
import io.trino.sql.planner.optimizations.BeginTableWrite;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.OutputNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.PlanNodeId;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

import static io.trino.SystemSessionProperties.PREFER_PARTIAL_AGGREGATION;
import static io.trino.SystemSessionProperties.TASK_MIN_WRITER_COUNT;
import static io.trino.SystemSessionProperties.TASK_SCALE_WRITERS_ENABLED;
import static io.trino.SystemSessionProperties.getRetryPolicy;
import static io.trino.operator.RetryPolicy.NONE;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;

/**
 * Takes over where Trino's optimizers would spread a plan over the cluster, if the connector expects it to read little.
 */
public final class OneNodePlanner
{
    private static final Logger log = Logger.get(OneNodePlanner.class);
    // In rows read. One node gets through about this many in the time that it takes to start the stages of a distributed plan
    private static final long MAX_WORK = 2_000_000;
    // Where there is only one worker, nothing is given up but parallel writers
    private static final long MAX_WORK_OF_ONLY_WORKER = 20_000_000;
    private static final long MAX_WORK_OF_ONE_STAGE = 250_000;
    private static final long MAX_JOINED_ROWS = 10 * MAX_WORK;
    private static final PlanNodeId MARK = new PlanNodeId("one-node");

    private final PlannerContext plannerContext;
    private final CatalogManager catalogManager;
    private final StatsCalculator statsCalculator;
    private final Provider<NodeSelectorFactory> selectors;

    @Inject
    public OneNodePlanner(
            PlannerContext plannerContext,
            CatalogManager catalogManager,
            StatsCalculator statsCalculator,
            Provider<NodeSelectorFactory> selectors)
    {
        this.plannerContext = plannerContext;
        this.catalogManager = catalogManager;
        this.statsCalculator = statsCalculator;
        this.selectors = selectors;
    }

    public List<PlanOptimizer> addTo(List<PlanOptimizer> optimizers)
    {
        int remote = indexOf(optimizers, "PushJoinIntoTableScan") + 1;
        int afterRemote = indexOf(optimizers, "RemoveEmptyWrites");
        int local = Iterables.indexOf(optimizers, AddLocalExchanges.class::isInstance);
        int write = Iterables.indexOf(optimizers, BeginTableWrite.class::isInstance);
        if (remote == 0 || afterRemote < remote || local < afterRemote || write < local) {
            return optimizers;
        }
        OptimizerSequence distributed = sequence(optimizers.subList(remote, write));
        Steps steps = new Steps(
                sequence(optimizers.subList(afterRemote, local)),
                sequence(optimizers.subList(local, local + 1)),
                sequence(optimizers.subList(local + 1, write)));
        return ImmutableList.<PlanOptimizer>builder()
                .addAll(optimizers.subList(0, remote))
                .add((plan, context) -> tryOneNode(plan, context, steps).orElseGet(() -> distributed.optimize(plan, context)))
                .addAll(optimizers.subList(write, optimizers.size()))
                // Not earlier, since the rewrite can give up a plan that it has optimized
                .add(this::confineIfMarked)
                .build();
    }

    public static boolean isForOneNode(PlanNode plan)
    {
        return plan.getId().equals(MARK);
    }

    private Optional<PlanNode> tryOneNode(PlanNode plan, PlanOptimizer.Context context, Steps steps)
    {
        try {
            return workIfSmall(plan, context).flatMap(work -> planForOneNode(plan, work, context, steps));
        }
        catch (RuntimeException e) {
            // If the query is at fault, Trino's own planning meets the same error
            log.debug(e, "Cannot plan query %s for one node", context.session().getQueryId());
            return Optional.empty();
        }
    }

    private Optional<Long> workIfSmall(PlanNode plan, PlanOptimizer.Context context)
    {
        Session session = context.session();
        // The topology-aware scheduler has selectors of its own
        if (getRetryPolicy(session) != NONE || !(selectors.get() instanceof OneNodeSelectors nodes)) {
            return Optional.empty();
        }
        long work = SupportedPlans.of(plan)
                .filter(supported -> ViewCatalogs.holdsViews(catalogManager, supported.catalog()))
                .map(supported -> catalogs(session).work(supported.catalog().toString(), supported.scans()).orElse(Long.MAX_VALUE))
                .orElse(Long.MAX_VALUE);
        if (work > MAX_WORK_OF_ONLY_WORKER) {
            return Optional.empty();
        }
        return Optional.of(work).filter(_ -> nodes.hasOneWorker(session) || (work <= MAX_WORK && !multipliesRows(plan, stats(context))));
    }

    // The connector counts only the rows that are read
    private static boolean multipliesRows(PlanNode plan, StatsProvider stats)
    {
        ToDoubleFunction<PlanNode> rows = node -> stats.getStats(node).getOutputRowCount();
        return searchFrom(plan)
                .where(node -> node instanceof JoinNode join && MAX_JOINED_ROWS < (join.getCriteria().isEmpty()
                        ? rows.applyAsDouble(join.getLeft()) * rows.applyAsDouble(join.getRight())
                        : rows.applyAsDouble(join)))
                .matches();
    }

    private Optional<PlanNode> planForOneNode(PlanNode plan, long work, PlanOptimizer.Context context, Steps steps)
    {
        PlanNode filtered = steps.beforeStages().optimize(plan, context);
        KeyedScans scans = new KeyedScans(filtered, catalogs(context.session()));
        Stages stages = new Stages(context, plannerContext.getMetadata(), scans, stats(context));
        PlanNode staged = work <= MAX_WORK_OF_ONE_STAGE ? stages.cutWithoutOutputStage(filtered) : stages.cut(filtered);
        if (KeyedScans.mightWaitForEver(staged)) {
            return Optional.empty();
        }

        PlanOptimizer.Context oneWriter = with(context, Map.of(TASK_SCALE_WRITERS_ENABLED, "false", TASK_MIN_WRITER_COUNT, "1"));
        PlanNode parallel = LocalStreams.narrow(steps.localExchanges().optimize(staged, oneWriter), context.idAllocator());
        PlanOptimizer.Context aggregating = LocalStreams.maySplitAggregations(staged) ? context : with(context, Map.of(PREFER_PARTIAL_AGGREGATION, "false"));
        OutputNode output = (OutputNode) steps.afterExchanges().optimize(parallel, aggregating);
        return Optional.of(new OutputNode(MARK, output.getSource(), output.getColumnNames(), output.getOutputSymbols()));
    }

    private PlanNode confineIfMarked(PlanNode plan, PlanOptimizer.Context context)
    {
        if (isForOneNode(plan)) {
            ((OneNodeSelectors) selectors.get()).confine(context.session());
        }
        return plan;
    }

    private StatsProvider stats(PlanOptimizer.Context context)
    {
        return new CachingStatsProvider(statsCalculator, context.session(), context.tableStatsProvider());
    }

    private ViewCatalogs catalogs(Session session)
    {
        return new ViewCatalogs(plannerContext.getMetadata(), session);
    }

    private OptimizerSequence sequence(List<PlanOptimizer> optimizers)
    {
        return new OptimizerSequence(plannerContext.getTracer(), optimizers);
    }

    private static int indexOf(List<PlanOptimizer> optimizers, String name)
    {
        return Iterables.indexOf(optimizers, optimizer -> optimizer instanceof IterativeOptimizer iterative && iterative.getName().equals(name));
    }

    private static PlanOptimizer.Context with(PlanOptimizer.Context context, Map<String, String> properties)
    {
        Session session = context.session();
        Map<String, String> merged = ImmutableMap.<String, String>builder().putAll(session.getSystemProperties()).putAll(properties).buildKeepingLast();
        return new PlanOptimizer.Context(
                session.withProperties(merged, session.getCatalogProperties()),
                context.symbolAllocator(),
                context.idAllocator(),
                context.warningCollector(),
                context.planOptimizersStatsCollector(),
                context.tableStatsProvider(),
                context.runtimeInfoProvider());
    }

    /**
     * Trino's remaining optimizers, less those that add remote exchanges.
     */
    private record Steps(OptimizerSequence beforeStages, OptimizerSequence localExchanges, OptimizerSequence afterExchanges) {}
}
