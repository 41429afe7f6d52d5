package io.trino.server.mv.match;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Expressions.TooLargeException;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Block;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.Normalizer;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Simplifier.conjuncts;
import static io.trino.sql.ir.IrUtils.extractConjuncts;

/**
 * A node of a query that a view might replace.
 *
 * @param block the node's rows, or those that it groups, less the rows that the filters above it would drop
 * @param grouping present where the node's groups are to be made from a view's finer ones
 */
public record Site(PlanNode node, Block block, Optional<Grouping> grouping, Supplier<Facts> facts)
{
    /**
     * Each site comes before those below it.
     */
    public static List<Site> findAll(Planning planning, Normalizer normalizer, PlanNode root)
    {
        Finder finder = new Finder(planning, normalizer, new ArrayList<>());
        finder.visit(root, List.of());
        return finder.sites();
    }

    private record Finder(Planning planning, Normalizer normalizer, List<Site> sites)
    {
        void visit(PlanNode node, List<Expression> filtersAbove)
        {
            if (!normalizer.isSealed(node)) {
                add(node, node, Optional.empty(), filtersAbove);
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
                    add(aggregation, grouping.input(), Optional.of(grouping), onKeys);
                    visit(grouping.input(), onKeys);
                }
                default -> node.getSources().forEach(source -> visit(source, List.of()));
            }
        }

        private void add(PlanNode node, PlanNode rows, Optional<Grouping> grouping, List<Expression> filtersAbove)
        {
            if (!readsUpdateTarget(node)) {
                Block input = normalizer.normalize(rows);
                Block block = input.where(inline(filtersAbove, input::resolve).stream().flatMap(filter -> conjuncts(planning, filter).stream()).toList());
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
