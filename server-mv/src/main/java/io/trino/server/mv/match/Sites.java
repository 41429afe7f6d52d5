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
 * Finds the sites of a plan.
 */
public final class Sites
{
    private final Planning planning;
    private final Normalizer normalizer;
    private final Set<Long> viewLimits;
    private final List<Site> sites = new ArrayList<>();

    private Sites(Planning planning, Normalizer normalizer, Set<Long> viewLimits)
    {
        this.planning = planning;
        this.normalizer = normalizer;
        this.viewLimits = viewLimits;
    }

    /**
     * Each site comes before those below it.
     *
     * @param viewLimits the counts of the views that end in a LIMIT
     */
    public static List<Site> find(Planning planning, Normalizer normalizer, PlanNode root, Set<Long> viewLimits)
    {
        Sites finder = new Sites(planning, normalizer, viewLimits);
        finder.visit(root, Demand.EVERYTHING);
        return finder.sites;
    }

    private void visit(PlanNode node, Demand demand)
    {
        add(node, node, demand);
        descend(node, demand);
    }

    // Whatever matches the source of a filter or a projection matches the filter or projection too
    private void descend(PlanNode node, Demand demand)
    {
        if (normalizer.isSealed(node)) {
            return;
        }
        Demand unfiltered = demand.keeping(_ -> false);
        switch (node) {
            case ProjectNode project -> descend(project.getSource(), demand.resolve(filter -> Expressions.substitute(filter, project.getAssignments().assignments())));
            case FilterNode filter -> descend(filter.getSource(), demand.where(extractConjuncts(filter.getPredicate())));
            case AggregationNode aggregation -> descendGrouping(Grouping.of(aggregation), demand);
            case ApplyNode apply -> {
                visit(apply.getInput(), unfiltered.withOrder(false).ofSomeRows());
                visit(apply.getSubquery(), unfiltered.withOrder(false).withDuplicates(false).ofSomeRows());
            }
            case LimitNode limit -> {
                if (!limit.isWithTies() && !normalizer.normalize(limit.getSource()).ordering().isEmpty()) {
                    addLongerLimits(limit.getSource(), limit.getCount());
                }
                visit(limit.getSource(), Demand.EVERYTHING.ofSomeRows());
            }
            default -> {
                Demand below = switch (node) {
                    case JoinNode _ -> unfiltered.withOrder(false).ofSomeRows();
                    case SortNode _ -> unfiltered.withOrder(false);
                    case UnionNode _ -> unfiltered.withOrder(true);
                    case IntersectNode intersect -> Demand.EVERYTHING.withDuplicates(!intersect.isDistinct()).ofSomeRows();
                    case ExceptNode except -> Demand.EVERYTHING.withDuplicates(!except.isDistinct()).ofSomeRows();
                    case CorrelatedJoinNode _ -> Demand.EVERYTHING.ofSomeRows();
                    default -> unfiltered.withOrder(true).withDuplicates(true);
                };
                node.getSources().forEach(source -> visit(source, below));
            }
        }
    }

    private void descendGrouping(Grouping grouping, Demand demand)
    {
        AggregationNode node = grouping.node();
        Collection<AggregationNode.Aggregation> calls = node.getAggregations().values();
        Demand input = demand.keeping(filter -> grouping.sets().isEmpty() && !node.hasEmptyGroupingSet() && node.getGroupingKeys().containsAll(symbols(filter)))
                .withOrder(!calls.stream().allMatch(call -> aggregateTraits(call.getResolvedFunction()).ignoresOrderButForRounding()));
        add(node, grouping.input(), Optional.of(grouping), input.withOrder(false), demand);
        // The site above already takes a view's groups for these rows
        add(grouping.input(), grouping.input(), input.withDuplicates(true));
        descend(grouping.input(), input.withDuplicates(!calls.stream().allMatch(call -> call.isDistinct() || aggregateTraits(call.getResolvedFunction()).isIdempotent())));
    }

    // Where only the first rows of a sorted node are read, more of its first rows will do
    private void addLongerLimits(PlanNode sorted, long count)
    {
        viewLimits.stream()
                .filter(limit -> limit >= count)
                .forEach(limit -> add(sorted, new LimitNode(planning.nextId(), sorted, limit, false), Demand.EVERYTHING.ofSomeRows()));
        PlanNode below = sorted;
        while (below instanceof ProjectNode project) {
            below = project.getSource();
        }
        if (below instanceof OffsetNode offset) {
            addLongerLimits(offset.getSource(), saturatedAdd(count, offset.getCount()));
        }
    }

    private void add(PlanNode node, PlanNode rows, Demand demand)
    {
        add(node, rows, Optional.empty(), demand, demand);
    }

    private void add(PlanNode node, PlanNode rows, Optional<Grouping> grouping, Demand onRows, Demand onNode)
    {
        if (normalizer.isSealed(node) || readsUpdateTarget(node)) {
            return;
        }
        PlanBlock normalized = normalizer.normalize(rows);
        PlanBlock input = onRows.order() ? normalized : normalized.withOrdering(List.of());
        Demand resolved = onRows.resolve(input::resolve);
        PlanBlock block = input.where(resolved.filters().stream().flatMap(filter -> conjuncts(planning, filter).stream()).toList());
        sites.add(new Site(
                node,
                block,
                grouping,
                resolved.everyRow() ? onNode : onNode.ofSomeRows(),
                Suppliers.memoize(() -> new Facts(planning, block.predicates())),
                predicate -> normalizer.scopeOf(predicate).orElse(block.leaves())));
    }

    private static boolean readsUpdateTarget(PlanNode node)
    {
        return node instanceof TableScanNode scan ? scan.isUpdateTarget() : node.getSources().stream().anyMatch(Sites::readsUpdateTarget);
    }
}
