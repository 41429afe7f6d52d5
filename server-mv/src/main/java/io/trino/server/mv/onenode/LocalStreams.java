package io.trino.server.mv.onenode;

import io.trino.sql.planner.PlanNodeIdAllocator;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.ExchangeNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableWriterNode;
import io.trino.sql.planner.plan.ValuesNode;

import java.util.List;

import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;
import static io.trino.sql.planner.plan.ExchangeNode.Scope.LOCAL;
import static io.trino.sql.planner.plan.ExchangeNode.Type.GATHER;
import static io.trino.sql.planner.plan.ExchangeNode.Type.REPARTITION;
import static io.trino.sql.planner.plan.ExchangeNode.gatheringExchange;
import static io.trino.sql.planner.plan.ExchangeNode.partitionedExchange;

/**
 * What must run in one thread of its task. An aggregation with a grand total must, since Trino allows its partial and final steps only in different stages.
 */
final class LocalStreams
{
    private LocalStreams() {}

    /**
     * @param plan without local exchanges
     */
    static boolean maySplitAggregations(PlanNode plan)
    {
        return !searchFrom(plan).where(node -> node instanceof AggregationNode aggregation && mustStayWhole(aggregation)).matches();
    }

    /**
     * @param node with Trino's local exchanges
     */
    static PlanNode narrow(PlanNode node, PlanNodeIdAllocator ids)
    {
        List<PlanNode> sources = node.getSources().stream().map(source -> narrow(source, ids)).toList();
        // Under anything else, the task would start as many writers as the session asks for
        if (node instanceof TableWriterNode && !(sources.getFirst() instanceof ExchangeNode exchange && exchange.getType() == GATHER)) {
            return node.replaceChildren(List.of(gatheringExchange(ids.getNextId(), LOCAL, sources.getFirst())));
        }
        if (node instanceof AggregationNode rollup
                && rollup.hasDefaultOutput()
                && sources.getFirst() instanceof ExchangeNode exchange
                && exchange.getType() == REPARTITION) {
            PlanNode inOneThread = rollup.replaceChildren(List.of(gatheringExchange(ids.getNextId(), LOCAL, exchange.getSources().getFirst())));
            // The operators above were planned for rows that are partitioned
            return partitionedExchange(ids.getNextId(), LOCAL, inOneThread, rollup.getGroupingKeys());
        }
        return node.replaceChildren(sources);
    }

    private static boolean mustStayWhole(AggregationNode aggregation)
    {
        PlanNode source = aggregation.getSource();
        boolean startsStage = source instanceof ValuesNode || (source instanceof ExchangeNode exchange && exchange.getType() == GATHER);
        return aggregation.hasEmptyGroupingSet() && !(aggregation.hasSingleGlobalAggregation() && startsStage);
    }
}
