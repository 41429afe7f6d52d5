package io.trino.server.mv.shape;

import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.DynamicFilterId;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.JoinNode.EquiJoinClause;
import io.trino.sql.planner.plan.JoinType;
import io.trino.sql.planner.plan.PlanNode;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Trino's join node has no builder.
 */
public final class JoinNodes
{
    private JoinNodes() {}

    /**
     * With all columns of both sides, and nothing that an optimizer decides.
     */
    public static JoinNode of(Planning planning, JoinType type, PlanNode left, PlanNode right, List<EquiJoinClause> criteria, Optional<Expression> filter)
    {
        return new JoinNode(
                planning.nextId(),
                type,
                left,
                right,
                criteria,
                left.getOutputSymbols(),
                right.getOutputSymbols(),
                false,
                filter,
                Optional.empty(),
                Optional.empty(),
                Map.of(),
                Optional.empty());
    }

    public static JoinNode withDynamicFilters(JoinNode join, Map<DynamicFilterId, Symbol> filters)
    {
        return copy(join, join.getType(), filters);
    }

    static JoinNode withLeftType(JoinNode join)
    {
        return copy(join, JoinType.LEFT, join.getDynamicFilters());
    }

    private static JoinNode copy(JoinNode join, JoinType type, Map<DynamicFilterId, Symbol> filters)
    {
        return new JoinNode(
                join.getId(),
                type,
                join.getLeft(),
                join.getRight(),
                join.getCriteria(),
                join.getLeftOutputSymbols(),
                join.getRightOutputSymbols(),
                join.isMaySkipOutputDuplicates(),
                join.getFilter(),
                join.getDistributionType(),
                join.isSpillable(),
                filters,
                join.getReorderJoinStatsAndCost());
    }
}
