package io.trino.server.mv.screen;

import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static io.trino.server.mv.expression.Expressions.symbols;

/**
 * A block, with what is computed from its rows. A view and a query are both looked at in this way.
 *
 * @param values are needed of each row: its keys, or the outputs where nothing is grouped
 */
record Rows(PlanBlock block, List<Expression> values, List<Measure> measures)
{
    static Rows of(PlanBlock block)
    {
        return new Rows(block, List.copyOf(block.outputs().values()), List.of());
    }

    /**
     * The rows that a leaf of the block groups, with those of the block's predicates that are on its keys.
     */
    static Rows under(PlanBlock block, Leaf.Groups groups)
    {
        List<Expression> onKeys = block.predicates().stream()
                .filter(predicate -> groups.keys().keySet().containsAll(symbols(predicate)))
                .map(predicate -> Expressions.substitute(predicate, groups.keys()))
                .toList();
        return new Rows(groups.input().where(onKeys), List.copyOf(groups.keys().values()), groups.aggregates().values().stream().map(Measure::of).toList());
    }

    /**
     * What the block passes to its outer joins and subqueries.
     */
    List<Expression> arguments()
    {
        return block.leaves().stream().flatMap(leaf -> leaf.arguments().values().stream()).toList();
    }

    /**
     * The table's name for each of the columns that are a leaf's.
     */
    static Map<String, Symbol> ofLeaf(Leaf leaf, Set<Symbol> columns)
    {
        Map<String, Symbol> named = new LinkedHashMap<>();
        for (Symbol column : columns) {
            Columns.tableColumnName(column.toSymbolReference())
                    .filter(_ -> Columns.leafOf(column).equals(leaf.id()))
                    .ifPresent(name -> named.put(name, column));
        }
        return named;
    }
}
