package io.trino.server.mv.match;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.plan.PlanNode;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

import static io.trino.sql.ir.IrExpressions.mayFail;

/**
 * A node of a query that a view might replace.
 *
 * @param block the node's rows, or those that it groups, less the rows that the filters above it would drop
 * @param grouping present where the node's groups are to be made from a view's finer ones
 * @param scopes for a predicate of the block, the leaves that the query joins before it applies that
 */
public record Subplan(
        PlanNode node,
        PlanBlock block,
        Optional<Grouping> grouping,
        RequiredProperties required,
        Supplier<Facts> facts,
        Function<Expression, List<Leaf>> scopes)
{
    boolean hasAggregates()
    {
        return grouping.filter(groups -> !groups.node().getAggregations().isEmpty()).isPresent();
    }

    /**
     * Trino keeps a predicate that can fail above the joins that it was written above, so it never meets a row that they drop.
     */
    List<Leaf> awaitedBy(Planning planning, Expression predicate)
    {
        return mayFail(planning.plannerContext(), predicate) ? scopes.apply(predicate) : List.of();
    }

    /**
     * The ids of those leaves, for what each of the predicates was translated to.
     */
    SetMultimap<Expression, String> awaitedLeaves(Planning planning, List<Expression> predicates, List<Expression> translated)
    {
        SetMultimap<Expression, String> ids = HashMultimap.create();
        for (int index = 0; index < predicates.size(); index++) {
            for (Leaf leaf : awaitedBy(planning, predicates.get(index))) {
                ids.put(translated.get(index), leaf.id());
            }
        }
        return ids;
    }
}
