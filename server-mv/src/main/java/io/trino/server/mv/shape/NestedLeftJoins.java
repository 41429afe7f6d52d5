package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.Assignments;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.JoinType;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

import static io.trino.server.mv.expression.Expressions.references;
import static io.trino.server.mv.expression.Expressions.substitute;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Failures.canFail;
import static io.trino.server.mv.expression.Nulls.nonNullWith;

/**
 * Restates {@code a LEFT JOIN (b LEFT JOIN c)} as {@code a LEFT JOIN b LEFT JOIN c}, as views of a snowflake are written. The rows are the same if
 * the first condition does not read {@code c}, and the second has a key from {@code b}, so that a padded row finds no match.
 */
final class NestedLeftJoins
{
    private final Planning planning;
    private final Predicate<PlanNode> isExcluded;
    private final Map<PlanNode, PlanNode> chains = new IdentityHashMap<>();

    /**
     * An optional side as {@code near LEFT JOIN far.getRight()}.
     *
     * @param farValues the side's outputs that {@code near} lacks
     */
    private record Split(PlanNode near, JoinNode far, Map<Symbol, Expression> farValues) {}

    NestedLeftJoins(Planning planning, Predicate<PlanNode> isExcluded)
    {
        this.planning = planning;
        this.isExcluded = isExcluded;
    }

    /**
     * The node itself if the joins, filters and projections at its top have no such nesting.
     */
    PlanNode chained(PlanNode node)
    {
        boolean isJoin = node instanceof JoinNode join && join.getType() != JoinType.FULL;
        if (isExcluded.test(node) || !(isJoin || node instanceof ProjectNode || node instanceof FilterNode)) {
            return node;
        }
        PlanNode chain = chains.get(node);
        if (chain == null) {
            planning.deadline().check();
            List<PlanNode> sources = node.getSources().stream().map(this::chained).toList();
            PlanNode rebuilt = sources.equals(node.getSources()) ? node : node.replaceChildren(sources);
            chain = preservedSideFirst(rebuilt).flatMap(this::rotate).orElse(rebuilt);
            chains.put(node, chain);
        }
        return chain;
    }

    private Optional<PlanNode> rotate(JoinNode join)
    {
        List<Symbol> keys = Lists.transform(join.getCriteria(), JoinNode.EquiJoinClause::getRight);
        Set<Symbol> read = Sets.union(ImmutableSet.copyOf(keys), symbols(join.getFilter().stream().toList()));
        return split(join.getRight()).filter(side -> Collections.disjoint(read, side.farValues().keySet())).map(side -> {
            PlanNode first = chained(JoinNodes.of(planning, JoinType.LEFT, join.getLeft(), side.near(), join.getCriteria(), join.getFilter()));
            PlanNode second = JoinNodes.of(planning, JoinType.LEFT, first, side.far().getRight(), side.far().getCriteria(), side.far().getFilter());
            Assignments.Builder outputs = Assignments.builder();
            join.getOutputSymbols().forEach(symbol -> outputs.put(symbol, side.farValues().getOrDefault(symbol, symbol.toSymbolReference())));
            return new ProjectNode(planning.nextId(), second, outputs.build());
        });
    }

    private Optional<Split> split(PlanNode side)
    {
        if (isExcluded.test(side)) {
            return Optional.empty();
        }
        return switch (side) {
            case FilterNode filter -> split(filter.getSource())
                    .filter(below -> canCompute(below.near(), filter.getPredicate()))
                    .map(below -> new Split(new FilterNode(planning.nextId(), below.near(), filter.getPredicate()), below.far(), below.farValues()));
            case ProjectNode project -> split(project.getSource()).flatMap(below -> split(project, below));
            default -> preservedSideFirst(side)
                    .filter(join -> !join.getCriteria().isEmpty() && join.getFilter().stream().allMatch(filter -> canCompute(join.getRight(), filter)))
                    .map(join -> new Split(join.getLeft(), join, Assignments.identity(join.getRight().getOutputSymbols()).assignments()));
        };
    }

    private Optional<Split> split(ProjectNode project, Split below)
    {
        Map<Symbol, Expression> nearValues = new LinkedHashMap<>(Assignments.identity(below.near().getOutputSymbols()).assignments());
        Map<Symbol, Expression> farValues = new LinkedHashMap<>();
        project.getAssignments().assignments().forEach((symbol, written) -> {
            Expression value = Joins.withoutUsingCoalesce(project.getSource(), written);
            if (canCompute(below.near(), value)) {
                nearValues.put(symbol, value);
            }
            else {
                farValues.put(symbol, substitute(value, below.farValues()));
            }
        });
        // They are now computed for padded rows too
        List<Expression> farColumns = references(below.far().getRight().getOutputSymbols());
        if (farValues.values().stream().anyMatch(value -> Collections.disjoint(nonNullWith(value), farColumns) || canFail(planning.plannerContext(), value))) {
            return Optional.empty();
        }
        PlanNode near = new ProjectNode(planning.nextId(), below.near(), Assignments.builder().putAll(nearValues).build());
        return Optional.of(new Split(near, below.far(), farValues));
    }

    private static boolean canCompute(PlanNode rows, Expression value)
    {
        return rows.getOutputSymbols().containsAll(symbols(value));
    }

    private static Optional<JoinNode> preservedSideFirst(PlanNode node)
    {
        if (!(node instanceof JoinNode join)) {
            return Optional.empty();
        }
        return switch (join.getType()) {
            case LEFT -> Optional.of(join);
            case RIGHT -> Optional.of(join.flipChildren());
            case INNER, FULL -> Optional.empty();
        };
    }
}
