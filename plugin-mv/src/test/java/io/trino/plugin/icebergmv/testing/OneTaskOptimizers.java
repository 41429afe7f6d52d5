package io.trino.plugin.icebergmv.testing;

import com.google.inject.Inject;
import com.google.inject.Module;
import io.trino.Session;
import io.trino.connector.CatalogHandle;
import io.trino.cost.CostCalculator;
import io.trino.cost.CostCalculator.EstimatedExchanges;
import io.trino.cost.CostComparator;
import io.trino.cost.ScalarStatsCalculator;
import io.trino.cost.StatsCalculator;
import io.trino.cost.TaskCountEstimator;
import io.trino.execution.TaskManagerConfig;
import io.trino.split.PageSourceManager;
import io.trino.split.SplitManager;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.NodePartitioningManager;
import io.trino.sql.planner.Partitioning;
import io.trino.sql.planner.PartitioningScheme;
import io.trino.sql.planner.PlanNodeIdAllocator;
import io.trino.sql.planner.PlanOptimizers;
import io.trino.sql.planner.RuleStatsRecorder;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.ExchangeNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.MergeWriterNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableExecuteNode;
import io.trino.sql.planner.plan.TableFinishNode;
import io.trino.sql.planner.plan.TableFunctionProcessorNode;
import io.trino.sql.planner.plan.TableScanNode;
import io.trino.sql.planner.plan.TableWriterNode;
import io.trino.sql.planner.plan.ValuesNode;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.sql.planner.SystemPartitioningHandle.SINGLE_DISTRIBUTION;
import static io.trino.sql.planner.plan.AggregationNode.Step.FINAL;
import static io.trino.sql.planner.plan.ExchangeNode.Scope.LOCAL;
import static io.trino.sql.planner.plan.ExchangeNode.Scope.REMOTE;
import static io.trino.sql.planner.plan.ExchangeNode.Type.GATHER;
import static io.trino.sql.planner.plan.ExchangeNode.gatheringExchange;
import static io.trino.sql.planner.plan.ExchangeNode.replicatedExchange;

/**
 * Runs the queries of a session from {@link #inOneTask} by Trino's plan for a single node, on a server that has only one.
 * On tiny tables, most of a query's time goes to starting its stages.
 */
public final class OneTaskOptimizers
        extends PlanOptimizers
{
    private static final String TAG = "one task";
    private static final Pattern SOURCE_CHANGE = Pattern.compile("\\s*(CREATE TABLE|INSERT|UPDATE|DELETE|MERGE)\\s");

    private final List<PlanOptimizer> singleNode;
    private volatile UnaryOperator<List<PlanOptimizer>> extension = UnaryOperator.identity();
    private volatile Predicate<PlanNode> isStaged = _ -> false;

    @Inject
    OneTaskOptimizers(
            PlannerContext context,
            TaskManagerConfig config,
            SplitManager splits,
            PageSourceManager pages,
            StatsCalculator stats,
            ScalarStatsCalculator scalarStats,
            CostCalculator costs,
            @EstimatedExchanges CostCalculator costsWithExchanges,
            CostComparator comparator,
            TaskCountEstimator tasks,
            NodePartitioningManager nodes,
            RuleStatsRecorder rules)
    {
        super(context, config, splits, pages, stats, scalarStats, costs, costsWithExchanges, comparator, tasks, nodes, rules);
        singleNode = new PlanOptimizers(context, config, true, splits, pages, stats, scalarStats, costs, costsWithExchanges, comparator, tasks, nodes, rules)
                .getPlanOptimizers();
    }

    public static Module module()
    {
        return binder -> binder.bind(PlanOptimizers.class).to(OneTaskOptimizers.class);
    }

    /**
     * @param isStaged whether the extension has cut a plan into stages itself
     */
    public void extendWith(UnaryOperator<List<PlanOptimizer>> extension, Predicate<PlanNode> isStaged)
    {
        this.isStaged = isStaged;
        this.extension = extension;
    }

    public static Session inOneTask(Session session)
    {
        return Session.builder(session)
                .setClientTags(Set.of(TAG))
                .setSystemProperty("task_concurrency", "1")
                .setSystemProperty("task_max_writer_count", "1")
                .setSystemProperty("task_min_writer_count", "1")
                .setSystemProperty("join_reordering_strategy", "ELIMINATE_CROSS_JOINS")
                .setSystemProperty("join_distribution_type", "BROADCAST")
                .setSystemProperty("prefer_partial_aggregation", "false")
                .setSystemProperty("enable_stats_calculator", "false")
                .build();
    }

    /**
     * One task for a statement that only fills or changes a source, since no test of views depends on how Trino stages that.
     */
    public static Session sessionFor(String statement, Session session)
    {
        return SOURCE_CHANGE.matcher(statement).lookingAt() ? inOneTask(session) : session;
    }

    @Override
    public List<PlanOptimizer> getPlanOptimizers()
    {
        return List.of((plan, context) -> {
            boolean tagged = context.session().getClientTags().contains(TAG) || SubmittedInOneTask.appliesTo(context.session().getSource());
            PlanNode optimized = plan;
            for (PlanOptimizer optimizer : extension.apply(tagged ? singleNode : super.getPlanOptimizers())) {
                optimized = optimizer.optimize(optimized, context);
            }
            return tagged && !isStaged.test(optimized) ? stage(optimized, context.idAllocator()) : optimized;
        });
    }

    /**
     * Trino schedules a stage by its scans, which must be of one catalog. Other scans, and what insists on a node of its own, must stand apart from them.
     */
    private static PlanNode stage(PlanNode root, PlanNodeIdAllocator ids)
    {
        return cut(root, ids, firstCatalog(root));
    }

    // Trino refuses a stage that starts with a broadcast, so no rows come before it
    private static PlanNode broadcast(PlanNode node, PlanNodeIdAllocator ids)
    {
        List<Symbol> columns = node.getOutputSymbols();
        return new ExchangeNode(
                ids.getNextId(),
                GATHER,
                LOCAL,
                new PartitioningScheme(Partitioning.create(SINGLE_DISTRIBUTION, List.of()), columns),
                List.of(new ValuesNode(ids.getNextId(), columns, List.of()), replicatedExchange(ids.getNextId(), REMOTE, node)),
                List.of(columns, columns),
                Optional.empty());
    }

    private static PlanNode cut(PlanNode node, PlanNodeIdAllocator ids, Optional<CatalogHandle> scanned)
    {
        if (endsStage(node)) {
            ExchangeNode source = gatheringExchange(ids.getNextId(), REMOTE, stage(getOnlyElement(node.getSources()), ids));
            PlanNode end = node.replaceChildren(List.of(gatheringExchange(ids.getNextId(), LOCAL, source)));
            return scanned.isPresent() ? broadcast(end, ids) : end;
        }
        // A dynamic filter must stay with its scan
        PlanNode leaf = node instanceof FilterNode filter ? filter.getSource() : node;
        boolean scansAnotherCatalog = catalogOf(leaf).isPresent() && !catalogOf(leaf).equals(scanned);
        boolean hasConstants = node instanceof ValuesNode values && values.getRowCount() > 0;
        if (scansAnotherCatalog || (hasConstants && scanned.isPresent())) {
            return broadcast(node, ids);
        }
        return withoutWritePartitioning(node.replaceChildren(node.getSources().stream().map(source -> cut(source, ids, scanned)).toList()));
    }

    /**
     * A writer that gets all rows has each partition to itself. If it still asked for them, Trino would refuse to put it in a stage with scans or constants.
     */
    private static PlanNode withoutWritePartitioning(PlanNode node)
    {
        return switch (node) {
            case TableWriterNode writer -> new TableWriterNode(
                    writer.getId(),
                    writer.getSource(),
                    writer.getTarget(),
                    writer.getRowCountSymbol(),
                    writer.getFragmentSymbol(),
                    writer.getColumns(),
                    writer.getColumnNames(),
                    Optional.empty(),
                    writer.getStatisticsAggregation(),
                    writer.getStatisticsAggregationDescriptor());
            case TableExecuteNode writer -> new TableExecuteNode(
                    writer.getId(),
                    writer.getSource(),
                    writer.getTarget(),
                    writer.getRowCountSymbol(),
                    writer.getFragmentSymbol(),
                    writer.getColumns(),
                    writer.getColumnNames(),
                    Optional.empty());
            case MergeWriterNode writer -> new MergeWriterNode(
                    writer.getId(),
                    writer.getSource(),
                    writer.getTarget(),
                    writer.getProjectedSymbols(),
                    Optional.empty(),
                    writer.getOutputSymbols());
            default -> node;
        };
    }

    private static Optional<CatalogHandle> firstCatalog(PlanNode node)
    {
        if (endsStage(node)) {
            return Optional.empty();
        }
        return catalogOf(node).or(() -> node.getSources().stream().flatMap(source -> firstCatalog(source).stream()).findFirst());
    }

    /**
     * The catalog whose splits the node reads. A table function without input is scheduled as a scan is.
     */
    private static Optional<CatalogHandle> catalogOf(PlanNode node)
    {
        return switch (node) {
            case TableScanNode scan -> Optional.of(scan.getTable().catalogHandle());
            case TableFunctionProcessorNode function when function.getSource().isEmpty() -> Optional.of(function.getHandle().catalogHandle());
            default -> Optional.empty();
        };
    }

    private static boolean endsStage(PlanNode node)
    {
        return node instanceof TableFinishNode
                || (node instanceof AggregationNode aggregation && aggregation.getStep() == FINAL && aggregation.hasEmptyGroupingSet());
    }
}
