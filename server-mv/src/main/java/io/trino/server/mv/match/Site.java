package io.trino.server.mv.match;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Expressions.TooLargeException;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.Normalizer;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.ApplyNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.SortNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Simplifier.conjuncts;
import static io.trino.sql.ir.IrUtils.extractConjuncts;

/**
 * A node of a query that a view might replace.
 *
 * @param block the node's rows, or those that it groups, less the rows that the filters above it would drop
 * @param grouping present where the node's groups are to be made from a view's finer ones
 */
public record Site(PlanNode node, PlanBlock block, Optional<Grouping> grouping, Supplier<Facts> facts)
{
    private static final Set<String> IGNORING_ORDER = Set.of("count", "sum", "avg", "min", "max");

    /**
     * Each site comes before those below it.
     */
    public static List<Site> findAll(Planning planning, Normalizer normalizer, PlanNode root)
    {
        Finder finder = new Finder(planning, normalizer, new ArrayList<>());
        finder.visit(root, List.of(), true);
        return finder.sites();
    }

    public boolean hasAverage()
    {
        return grouping.stream().flatMap(groups -> groups.node().getAggregations().values().stream()).anyMatch(call -> builtinName(call.getResolvedFunction()).equals("avg"));
    }

    private record Finder(Planning planning, Normalizer normalizer, List<Site> sites)
    {
        void visit(PlanNode node, List<Expression> filtersAbove, boolean orderShows)
        {
            if (!normalizer.isSealed(node)) {
                add(node, node, Optional.empty(), filtersAbove, orderShows);
                descend(node, filtersAbove);
            }
        }

        // Whatever matches the source of a filter or a projection matches the filter or projection too
        private void descend(PlanNode node, List<Expression> filtersAbove)
        {
            if (normalizer.isSealed(node)) {
                return;
            }
            switch (node) {
                case ProjectNode project -> descend(project.getSource(), inline(filtersAbove, filter -> Expressions.substitute(filter, project.getAssignments().assignments())));
                case FilterNode filter -> descend(filter.getSource(), ImmutableList.copyOf(concat(extractConjuncts(filter.getPredicate()), filtersAbove)));
                case AggregationNode aggregation -> {
                    Grouping grouping = Grouping.of(aggregation);
                    List<Expression> onKeys = filtersAbove.stream()
                            .filter(filter -> grouping.sets().isEmpty() && !aggregation.hasEmptyGroupingSet() && aggregation.getGroupingKeys().containsAll(symbols(List.of(filter))))
                            .toList();
                    add(aggregation, grouping.input(), Optional.of(grouping), onKeys, false);
                    visit(grouping.input(), onKeys, !aggregation.getAggregations().values().stream().allMatch(call -> IGNORING_ORDER.contains(builtinName(call.getResolvedFunction()))));
                }
                case JoinNode _, ApplyNode _, SortNode _ -> node.getSources().forEach(source -> visit(source, List.of(), false));
                default -> node.getSources().forEach(source -> visit(source, List.of(), true));
            }
        }

        private void add(PlanNode node, PlanNode rows, Optional<Grouping> grouping, List<Expression> filtersAbove, boolean orderShows)
        {
            if (!readsUpdateTarget(node)) {
                PlanBlock normalized = normalizer.normalize(rows);
                PlanBlock input = orderShows ? normalized : normalized.withOrdering(List.of());
                PlanBlock block = input.where(inline(filtersAbove, input::resolve).stream().flatMap(filter -> conjuncts(planning, filter).stream()).toList());
                sites.add(new Site(node, block, grouping, Suppliers.memoize(() -> new Facts(planning, block.predicates()))));
            }
        }

        private static boolean readsUpdateTarget(PlanNode node)
        {
            return node instanceof TableScanNode scan ? scan.isUpdateTarget() : node.getSources().stream().anyMatch(Finder::readsUpdateTarget);
        }

        // The filters stay where they are, so losing sight of them is safe
        private static List<Expression> inline(List<Expression> filters, UnaryOperator<Expression> substitution)
        {
            try {
                return filters.stream().map(substitution).toList();
            }
            catch (TooLargeException _) {
                return List.of();
            }
        }
    }
}
