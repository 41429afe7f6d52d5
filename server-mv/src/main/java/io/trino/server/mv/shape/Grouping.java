package io.trino.server.mv.shape;

import com.google.common.collect.Maps;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.GroupIdNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;

import java.util.Map;
import java.util.Optional;

/**
 * An aggregation with the node that copies its input once for each grouping set, if it has several.
 */
public record Grouping(AggregationNode node, Optional<GroupIdNode> sets)
{
    public static Grouping of(AggregationNode node)
    {
        if (node.getGroupIdSymbol().isEmpty()) {
            return new Grouping(node, Optional.empty());
        }
        PlanNode source = node.getSource();
        while (source instanceof ProjectNode project && project.isIdentity()) {
            source = project.getSource();
        }
        return new Grouping(node, Optional.of((GroupIdNode) source));
    }

    public PlanNode input()
    {
        return sets.map(GroupIdNode::getSource).orElse(node.getSource());
    }

    /**
     * For each key, the symbol of the input that it is taken from.
     */
    public Map<Symbol, Symbol> keys()
    {
        return sets.map(GroupIdNode::getGroupingColumns).orElseGet(() -> Maps.toMap(node.getGroupingKeys(), key -> key));
    }
}
