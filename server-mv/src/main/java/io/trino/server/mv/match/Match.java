package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.server.mv.shape.Leaf;
import io.trino.sql.planner.plan.PlanNode;

import java.util.List;
import java.util.function.UnaryOperator;

/**
 * How a subplan's result is computed from a view's rows.
 *
 * @param covered the leaves of the subplan that the view stands in for
 * @param joins what the view's refresh must have proved
 * @param plan builds the subplan's replacement on the view's rows, which include the remainder
 */
public record Match(Subplan subplan, List<Leaf> covered, ViewRead read, List<JoinUse> joins, UnaryOperator<PlanNode> plan)
{
    /**
     * See {@link ViewRead#settle}.
     */
    public Match settle(TimeFacts facts)
    {
        return new Match(subplan, covered, read.settle(facts), joins, plan);
    }
}
