package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * A factor of a {@link PlanBlock}: a table, or any operator that is not a filter, a projection or an inner join.
 * The optional side of an outer join, a subquery and an UNNEST are leaves whose rows depend on arguments.
 *
 * @param id unique among the leaves of a query and a view
 * @param key the same for two leaves only if, given the same arguments, they hold the same rows
 * @param arguments the value of each symbol that the operator reads from outside itself, in an order that the key decides
 * @param columns the column that each of the operator's symbols holds
 * @param scans all that it reads, at any depth
 */
public record Leaf(String id, String key, Map<Symbol, Expression> arguments, Map<Symbol, Symbol> columns, List<BaseScan> scans, PlanNode node, Content content)
{
    /**
     * What a match may use of a leaf other than the whole of it.
     */
    public sealed interface Content
            permits Table, Whole, Unique, Groups, OuterJoin, Union, Limited {}

    public record Table(BaseScan scan)
            implements Content {}

    public record Whole()
            implements Content {}

    /**
     * A node, with all below it, that equals no other.
     */
    public record Unique()
            implements Content {}

    /**
     * An aggregation with one grouping set. Both maps go from a column of the leaf to its meaning in the input.
     *
     * @param lifted the predicates over the keys that stand for some of the input's
     * @param mergesColumns whether one column stands for several values that only the input's predicates make equal
     */
    public record Groups(PlanBlock input, Map<Symbol, Expression> keys, Map<Symbol, AggregateCall> aggregates, List<Expression> lifted, boolean mergesColumns)
            implements Content {}

    /**
     * @param matched the rows that are not padded, with the leaf's columns as outputs and its parameters unresolved
     * @param paddedSides for each side that can be padded with NULL, its columns
     * @param halves for each side of a full join, the left join that preserves it, in the form of {@code matched}
     */
    public record OuterJoin(PlanBlock matched, List<Set<Symbol>> paddedSides, List<PlanBlock> halves)
            implements Content {}

    /**
     * @param branches each with the leaf's columns as outputs
     */
    public record Union(List<PlanBlock> branches)
            implements Content {}

    /**
     * A LIMIT or an OFFSET, whose columns include those that its input computed the outputs from.
     *
     * @param outputs each of the node's symbols in terms of those columns
     */
    public record Limited(Map<Symbol, Expression> outputs)
            implements Content {}

    public Leaf
    {
        arguments = ImmutableMap.copyOf(arguments);
        columns = ImmutableMap.copyOf(columns);
        scans = ImmutableList.copyOf(scans);
    }

    Leaf mapArguments(UnaryOperator<Expression> mapping)
    {
        return arguments.isEmpty() ? this : new Leaf(id, key, Maps.transformValues(arguments, mapping::apply), columns, scans, node, content);
    }

    Leaf with(Content newContent)
    {
        return new Leaf(id, key, arguments, columns, scans, node, newContent);
    }
}
