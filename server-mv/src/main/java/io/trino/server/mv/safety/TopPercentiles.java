package io.trino.server.mv.safety;

import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.server.mv.expression.Expressions.symbols;

/**
 * The percentiles of a view's outermost aggregate. They fail on NaN and infinity, which no bounds rule out,
 * but only those that a query reads are computed on new rows.
 *
 * @param columns the positions of the stored columns that depend on them
 * @param otherErrors what else could fail in the view
 */
public record TopPercentiles(Set<Integer> columns, PossibleErrors otherErrors)
{
    private static final Set<String> FUNCTIONS = Set.of("approx_percentile", "tdigest_agg", StateFunctions.DIGEST);

    /**
     * For a view that merges changes into its groups. Empty if it has none.
     *
     * @param root of the view's own query
     */
    public static Optional<PossibleErrors> errorsBeside(Planning planning, PlanNode root, List<BaseScan> scans)
    {
        PlanNode top = root;
        while (top instanceof ProjectNode project) {
            top = project.getSource();
        }
        if (!(top instanceof AggregationNode node)) {
            return Optional.empty();
        }
        Set<Symbol> percentiles = Maps.filterValues(node.getAggregations(), call -> SketchErrors.isPlainPercentile(planning, node, call)).keySet();
        return percentiles.isEmpty() ? Optional.empty() : Optional.of(new PossibleErrors(planning, root, scans, percentiles));
    }

    /**
     * @param stored the block's symbol for each stored column
     */
    public static Optional<TopPercentiles> of(PlanBlock block, List<Symbol> stored, PossibleErrors otherErrors)
    {
        if (block.leaves().size() != 1 || !(block.leaves().getFirst().content() instanceof Leaf.Groups groups)) {
            return Optional.empty();
        }
        Set<Symbol> percentiles = Maps.filterValues(groups.aggregates(), call -> FUNCTIONS.contains(call.name())).keySet();
        Set<Integer> columns = IntStream.range(0, stored.size())
                .filter(position -> !Collections.disjoint(symbols(block.resolve(stored.get(position))), percentiles))
                .boxed()
                .collect(toImmutableSet());
        return Optional.of(new TopPercentiles(columns, otherErrors));
    }

    /**
     * Whether the match reads none of them, or its query would itself give them all of the view's rows.
     */
    public boolean addNoError(Planning planning, Match match)
    {
        if (Collections.disjoint(columns, match.read().columns().keySet())) {
            return true;
        }
        Subplan subplan = match.subplan();
        return subplan.grouping().isPresent()
                && subplan.required().everyRow()
                && match.read().filters().isEmpty()
                && match.covered().size() == subplan.block().leaves().size()
                && subplan.grouping().get().node().getAggregations().values().stream()
                        .map(call -> AggregateCall.of(planning, call, subplan.block()))
                        .allMatch(call -> !FUNCTIONS.contains(call.name()) || call.selection().lifted().rows().isEmpty());
    }
}
