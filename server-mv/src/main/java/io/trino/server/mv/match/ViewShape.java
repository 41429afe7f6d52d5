package io.trino.server.mv.match;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.GroupKeys;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.LimitNode;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * A view's query in normal form. It holds nothing that is valid in one query only, so queries share it.
 */
public final class ViewShape
{
    private final List<Symbol> columns;
    private final ViewPattern rows;
    private final Optional<ViewPattern> groups;

    /**
     * @param outputs the block's symbol for each stored column
     */
    public ViewShape(PlanBlock block, List<Symbol> outputs)
    {
        ImmutableMap.Builder<Symbol, Expression> meanings = ImmutableMap.builder();
        for (int index = 0; index < outputs.size(); index++) {
            meanings.put(new Symbol(outputs.get(index).type(), "$" + index), block.resolve(outputs.get(index)));
        }
        PlanBlock stored = block.withOutputs(meanings.buildOrThrow()).withOrdering(List.of());
        columns = stored.outputs().keySet().stream().toList();
        rows = ViewPattern.ofRows(stored);
        groups = ViewPattern.ofGroups(stored);
    }

    /**
     * A symbol of the plan for each stored column, which the patterns know by a placeholder.
     */
    Map<Symbol, Symbol> newSymbols(Planning planning)
    {
        return Maps.toMap(columns, column -> planning.symbols().newSymbol("stored", column.type()));
    }

    /**
     * The count of the LIMIT that the view ends in.
     */
    public Optional<Long> limit()
    {
        List<Leaf> leaves = rows.rows().leaves();
        return leaves.size() == 1 && leaves.getFirst().node() instanceof LimitNode limit ? Optional.of(limit.getCount()) : Optional.empty();
    }

    /**
     * The stored columns that a pattern takes for keys which the view does not group by: the other side of a join, or distinct values.
     */
    Set<Symbol> borrowedKeys(ViewPattern pattern)
    {
        PlanBlock own = groups.orElse(rows).rows();
        JoinUses before = new JoinUses(own);
        JoinUses after = new JoinUses(pattern.rows());
        return pattern.rows().outputs().entrySet().stream()
                .filter(key -> !after.columnsBehind(List.of(key.getValue())).equals(before.columnsBehind(List.of(own.resolve(key.getKey())))))
                .map(Map.Entry::getKey)
                .collect(toImmutableSet());
    }

    List<ViewPattern> patternsFor(Subplan subplan)
    {
        if (subplan.grouping().isEmpty()) {
            // Where duplicates do not show, a group's keys can stand for all of its rows
            boolean takesKeys = !subplan.required().duplicates() && subplan.block().outputs().values().stream().noneMatch(GroupKeys::hasInexactEquality);
            return Stream.concat(Stream.of(rows), groups.filter(pattern -> takesKeys && !pattern.groups().orElseThrow().keys().isEmpty()).stream()).toList();
        }
        if (groups.isEmpty() && rows.rows().leaves().size() == 1 && rows.rows().leaves().getFirst().content() instanceof Leaf.Groups) {
            throw Reasons.droppedGroups();
        }
        return subplan.hasAggregates()
                ? groups.stream().toList()
                : groups.stream().flatMap(own -> Stream.concat(Stream.of(own), DistinctValues.asGroups(own).stream())).toList();
    }
}
