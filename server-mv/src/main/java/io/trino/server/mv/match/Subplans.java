package io.trino.server.mv.match;

import com.google.common.base.Suppliers;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.Normalizer;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.ApplyNode;
import io.trino.sql.planner.plan.CorrelatedJoinNode;
import io.trino.sql.planner.plan.ExceptNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.IntersectNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.LimitNode;
import io.trino.sql.planner.plan.OffsetNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.SortNode;
import io.trino.sql.planner.plan.TableScanNode;
import io.trino.sql.planner.plan.UnionNode;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.math.LongMath.saturatedAdd;
import static io.trino.server.mv.expression.Expressions.aggregateTraits;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Simplifier.conjuncts;
import static io.trino.sql.ir.IrUtils.extractConjuncts;

/**
 * Finds the subplans of a plan.
 */
public final class Subplans
{
    private final Planning planning;
    private final Normalizer normalizer;
    private final Set<Long> viewLimits;
    private final List<Subplan> subplans = new ArrayList<>();

    private Subplans(Planning planning, Normalizer normalizer, Set<Long> viewLimits)
    {
        this.planning = planning;
        this.normalizer = normalizer;
        this.viewLimits = viewLimits;
    }

    /**
     * Each subplan comes before those below it.
     *
     * @param viewLimits the counts of the views that end in a LIMIT
     */
    public static List<Subplan> find(Planning planning, Normalizer normalizer, PlanNode root, Set<Long> viewLimits)
    {
        Subplans finder = new Subplans(planning, normalizer, viewLimits);
        finder.visit(root, RequiredProperties.EVERYTHING);
        return finder.subplans;
    }

    private void visit(PlanNode node, RequiredProperties required)
    {
        add(node, node, required);
        descend(node, required);
    }

    // Whatever matches the source of a filter or a projection matches the filter or projection too
    private void descend(PlanNode node, RequiredProperties required)
    {
        if (normalizer.isExcluded(node)) {
            return;
        }
        RequiredProperties unfiltered = required.keeping(_ -> false);
        switch (node) {
            case ProjectNode project ->
                    descend(project.getSource(), required.resolve(filter -> Expressions.substitute(filter, project.getAssignments().assignments())));
            case FilterNode filter -> descend(filter.getSource(), required.where(extractConjuncts(filter.getPredicate())));
            case AggregationNode aggregation -> descendGrouping(Grouping.of(aggregation), required);
            case ApplyNode apply -> {
                visit(apply.getInput(), unfiltered.withOrder(false).ofSomeRows());
                visit(apply.getSubquery(), unfiltered.withOrder(false).withDuplicates(false).ofSomeRows());
            }
            case LimitNode limit -> {
                if (!limit.isWithTies() && !normalizer.normalize(limit.getSource()).ordering().isEmpty()) {
                    addLongerLimits(limit.getSource(), limit.getCount());
                }
                visit(limit.getSource(), RequiredProperties.EVERYTHING.ofSomeRows());
            }
            default -> {
                RequiredProperties below = switch (node) {
                    case JoinNode _ -> unfiltered.withOrder(false).ofSomeRows();
                    case SortNode _ -> unfiltered.withOrder(false);
                    case UnionNode _ -> unfiltered.withOrder(true);
                    case IntersectNode intersect -> RequiredProperties.EVERYTHING.withDuplicates(!intersect.isDistinct()).ofSomeRows();
                    case ExceptNode except -> RequiredProperties.EVERYTHING.withDuplicates(!except.isDistinct()).ofSomeRows();
                    case CorrelatedJoinNode _ -> RequiredProperties.EVERYTHING.ofSomeRows();
                    default -> unfiltered.withOrder(true).withDuplicates(true);
                };
                node.getSources().forEach(source -> visit(source, below));
            }
        }
    }

    private void descendGrouping(Grouping grouping, RequiredProperties required)
    {
        AggregationNode node = grouping.node();
        Collection<AggregationNode.Aggregation> calls = node.getAggregations().values();
        boolean passesFilters = grouping.sets().isEmpty() && !node.hasEmptyGroupingSet();
        RequiredProperties input = required.keeping(filter -> passesFilters && node.getGroupingKeys().containsAll(symbols(filter)))
                .withOrder(!calls.stream().allMatch(call -> aggregateTraits(call.getResolvedFunction()).ignoresOrderButForRounding()));
        add(node, grouping.input(), Optional.of(grouping), input.withOrder(false), required);
        // The subplan above already takes a view's groups for these rows
        add(grouping.input(), grouping.input(), input.withDuplicates(true));
        boolean ignoresDuplicates = calls.stream().allMatch(call -> call.isDistinct() || aggregateTraits(call.getResolvedFunction()).isIdempotent());
        descend(grouping.input(), input.withDuplicates(!ignoresDuplicates));
    }

    // Where only the first rows of a sorted node are read, more of its first rows will do
    private void addLongerLimits(PlanNode sorted, long count)
    {
        viewLimits.stream()
                .filter(limit -> limit >= count)
                .forEach(limit -> add(sorted, new LimitNode(planning.nextId(), sorted, limit, false), RequiredProperties.EVERYTHING.ofSomeRows()));
        PlanNode below = sorted;
        while (below instanceof ProjectNode project) {
            below = project.getSource();
        }
        if (below instanceof OffsetNode offset) {
            addLongerLimits(offset.getSource(), saturatedAdd(count, offset.getCount()));
        }
    }

    private void add(PlanNode node, PlanNode rows, RequiredProperties required)
    {
        add(node, rows, Optional.empty(), required, required);
    }

    private void add(PlanNode node, PlanNode rows, Optional<Grouping> grouping, RequiredProperties onRows, RequiredProperties onNode)
    {
        if (!normalizer.isExcluded(node) && !readsUpdateTarget(node)) {
            normalizer.formsOf(rows).forEach(form -> add(node, normalizer.normalize(form), grouping, onRows, onNode));
        }
    }

    private void add(PlanNode node, PlanBlock normalized, Optional<Grouping> grouping, RequiredProperties onRows, RequiredProperties onNode)
    {
        PlanBlock input = onRows.order() ? normalized : normalized.withOrdering(List.of());
        RequiredProperties resolved = onRows.resolve(input::resolve);
        PlanBlock block = input.where(resolved.filters().stream().flatMap(filter -> conjuncts(planning, filter).stream()).toList());
        subplans.add(new Subplan(
                node,
                block,
                grouping,
                resolved.everyRow() ? onNode : onNode.ofSomeRows(),
                Suppliers.memoize(() -> new Facts(planning, block.predicates())),
                predicate -> normalizer.scopeOf(predicate).orElse(block.leaves())));
    }

    private static boolean readsUpdateTarget(PlanNode node)
    {
        return node instanceof TableScanNode scan ? scan.isUpdateTarget() : node.getSources().stream().anyMatch(Subplans::readsUpdateTarget);
    }
}
