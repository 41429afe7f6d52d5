package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Expressions;
import io.trino.spi.connector.SortOrder;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.OrderingScheme;
import io.trino.sql.planner.Symbol;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.Iterables.concat;

/**
 * A part of a plan in normal form: the rows of the product of its leaves for which all predicates are true.
 * Expressions are over the leaves' columns, and over symbols of an enclosing query where it is correlated.
 *
 * @param leaves a leaf with arguments comes after the leaves that they read
 * @param ordering empty unless the order of the rows is part of the result
 */
public record PlanBlock(List<Leaf> leaves, List<Expression> predicates, Map<Symbol, Expression> outputs, List<SortKey> ordering)
{
    public record SortKey(Expression value, SortOrder order)
    {
        public SortKey map(UnaryOperator<Expression> mapping)
        {
            return new SortKey(mapping.apply(value), order);
        }

        static Expression term(List<SortKey> keys)
        {
            return Expressions.term("order by", keys.stream().map(key -> Expressions.term(key.order().name(), List.of(key.value()))).toList());
        }
    }

    public PlanBlock
    {
        leaves = ImmutableList.copyOf(leaves);
        predicates = ImmutableList.copyOf(predicates);
        outputs = ImmutableMap.copyOf(outputs);
        ordering = ImmutableList.copyOf(ordering);
    }

    static PlanBlock of(Leaf leaf)
    {
        return new PlanBlock(List.of(leaf), List.of(), Maps.transformValues(leaf.columns(), Symbol::toSymbolReference), List.of());
    }

    /**
     * Turns an expression over this block's outputs into one over its leaves.
     */
    public Expression resolve(Expression expression)
    {
        return Expressions.substitute(expression, outputs);
    }

    public Expression resolve(Symbol symbol)
    {
        return outputs.getOrDefault(symbol, symbol.toSymbolReference());
    }

    List<SortKey> resolve(OrderingScheme scheme)
    {
        return scheme.orderBy().stream().map(symbol -> new SortKey(resolve(symbol), scheme.ordering(symbol))).collect(toImmutableList());
    }

    /**
     * What its own expressions read, and those that it passes to its leaves.
     */
    public Set<Symbol> symbolsRead()
    {
        return Expressions.symbols(ImmutableList.copyOf(concat(
                predicates,
                outputs.values(),
                ordering.stream().map(SortKey::value).toList(),
                leaves.stream().flatMap(leaf -> leaf.arguments().values().stream()).toList())));
    }

    PlanBlock times(PlanBlock other)
    {
        return new PlanBlock(
                ImmutableList.copyOf(concat(leaves, other.leaves)),
                ImmutableList.copyOf(concat(predicates, other.predicates)),
                ImmutableMap.<Symbol, Expression>builder().putAll(outputs).putAll(other.outputs).buildKeepingLast(),
                List.of());
    }

    public PlanBlock where(Collection<Expression> morePredicates)
    {
        return withPredicates(ImmutableList.copyOf(concat(predicates, morePredicates)));
    }

    public PlanBlock withPredicates(List<Expression> newPredicates)
    {
        return new PlanBlock(leaves, newPredicates, outputs, ordering);
    }

    public PlanBlock withOutputs(Map<Symbol, Expression> newOutputs)
    {
        return new PlanBlock(leaves, predicates, newOutputs, ordering);
    }

    public PlanBlock withOrdering(List<SortKey> newOrdering)
    {
        return new PlanBlock(leaves, predicates, outputs, newOrdering);
    }

    public PlanBlock map(UnaryOperator<Expression> mapping)
    {
        return new PlanBlock(
                leaves.stream().map(leaf -> leaf.mapArguments(mapping)).toList(),
                predicates.stream().map(mapping).toList(),
                Maps.transformValues(outputs, mapping::apply),
                ordering.stream().map(key -> key.map(mapping)).toList());
    }
}
