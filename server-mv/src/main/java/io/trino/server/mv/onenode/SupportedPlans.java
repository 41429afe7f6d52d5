package io.trino.server.mv.onenode;

import com.google.common.graph.Traverser;
import io.trino.connector.CatalogHandle;
import io.trino.metadata.TableHandle;
import io.trino.spi.catalog.CatalogName;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.AssignUniqueId;
import io.trino.sql.planner.plan.DistinctLimitNode;
import io.trino.sql.planner.plan.EnforceSingleRowNode;
import io.trino.sql.planner.plan.ExplainAnalyzeNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.GroupIdNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.LimitNode;
import io.trino.sql.planner.plan.MarkDistinctNode;
import io.trino.sql.planner.plan.OutputNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.RowNumberNode;
import io.trino.sql.planner.plan.SemiJoinNode;
import io.trino.sql.planner.plan.SortNode;
import io.trino.sql.planner.plan.TableFinishNode;
import io.trino.sql.planner.plan.TableScanNode;
import io.trino.sql.planner.plan.TableWriterNode;
import io.trino.sql.planner.plan.TopNNode;
import io.trino.sql.planner.plan.TopNRankingNode;
import io.trino.sql.planner.plan.UnionNode;
import io.trino.sql.planner.plan.UnnestNode;
import io.trino.sql.planner.plan.ValuesNode;
import io.trino.sql.planner.plan.WindowNode;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Recognizes the plans that {@link Stages} can cut: queries and refreshes on one catalog, made of known operators.
 */
final class SupportedPlans
{
    // Each becomes a pipeline
    private static final int MAX_CONSTANT_ROWS = 8;
    private static final Set<Class<? extends PlanNode>> OPERATORS = Set.of(
            AggregationNode.class,
            AssignUniqueId.class,
            DistinctLimitNode.class,
            EnforceSingleRowNode.class,
            ExplainAnalyzeNode.class,
            FilterNode.class,
            GroupIdNode.class,
            JoinNode.class,
            LimitNode.class,
            MarkDistinctNode.class,
            OutputNode.class,
            ProjectNode.class,
            RowNumberNode.class,
            SemiJoinNode.class,
            SortNode.class,
            TopNNode.class,
            TopNRankingNode.class,
            UnionNode.class,
            UnnestNode.class,
            WindowNode.class);

    record Supported(CatalogName catalog, List<TableHandle> scans) {}

    private SupportedPlans() {}

    static Optional<Supported> of(PlanNode plan)
    {
        Set<CatalogHandle> catalogs = new HashSet<>();
        List<TableHandle> scans = new ArrayList<>();
        for (PlanNode node : nodes(plan)) {
            switch (node) {
                case TableScanNode scan -> {
                    scans.add(scan.getTable());
                    catalogs.add(scan.getTable().catalogHandle());
                }
                case TableFinishNode finish when finish.getTarget() instanceof TableWriterNode.RefreshMaterializedViewReference refresh ->
                        catalogs.add(refresh.getStorageTableHandle().catalogHandle());
                case TableWriterNode writer when writer.getTarget() instanceof TableWriterNode.RefreshMaterializedViewReference -> {}
                case ValuesNode values when values.getRowCount() <= MAX_CONSTANT_ROWS -> {}
                default -> {
                    if (!OPERATORS.contains(node.getClass())) {
                        return Optional.empty();
                    }
                }
            }
        }
        if (catalogs.size() != 1 || !(plan instanceof OutputNode)) {
            return Optional.empty();
        }
        CatalogHandle catalog = catalogs.iterator().next();
        return catalog.getType().isInternal() ? Optional.empty() : Optional.of(new Supported(catalog.getCatalogName(), scans));
    }

    static Iterable<PlanNode> nodes(PlanNode root)
    {
        return Traverser.forTree(PlanNode::getSources).depthFirstPreOrder(root);
    }
}
