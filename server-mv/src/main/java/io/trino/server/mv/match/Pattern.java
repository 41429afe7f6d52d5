package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.GroupKeys;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.OuterJoins;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Nulls.nonNullWith;
import static io.trino.server.mv.shape.OuterJoins.holdsAny;
import static java.util.Objects.requireNonNull;

/**
 * One way to look at a view's stored rows.
 *
 * @param rows its outputs are the stored columns that are no aggregates
 * @param groups present if each stored row sums up a group of those rows
 * @param paddings one for each side of an outer join that is taken as an inner join
 */
record Pattern(PlanBlock rows, Optional<Groups> groups, List<Padding> paddings)
{
    record Groups(List<Expression> keys, Map<Symbol, AggregateCall> aggregates, Having having) {}

    /**
     * @param markers the stored columns that are NULL where the side was padded
     * @param unaffected the stored aggregates to which its padded rows added nothing
     */
    record Padding(List<Symbol> markers, Set<Symbol> unaffected) {}

    static Pattern ofRows(PlanBlock view)
    {
        return new Pattern(view, Optional.empty(), List.of());
    }

    /**
     * Empty unless the view is an aggregation, each of whose conditions is on keys alone or on aggregates alone.
     */
    static Optional<Pattern> ofGroups(PlanBlock view)
    {
        if (view.leaves().size() != 1 || !(view.leaves().getFirst().content() instanceof Leaf.Groups groups)) {
            return Optional.empty();
        }
        Set<Symbol> looseKeys = Maps.filterValues(groups.keys(), GroupKeys::isLoose).keySet();
        Predicate<Expression> readsOnlyKeys = expression -> groups.keys().keySet().containsAll(symbols(expression)) && GroupKeys.isEqualInGroup(expression, looseKeys);
        List<Expression> having = view.predicates().stream().filter(readsOnlyKeys.negate()).toList();
        Set<Symbol> tested = symbols(having);
        if (!groups.aggregates().keySet().containsAll(tested) || (groups.keys().isEmpty() && !view.predicates().isEmpty())) {
            return Optional.empty();
        }
        UnaryOperator<Expression> overInput = expression -> Expressions.substitute(expression, groups.keys());
        PlanBlock rows = groups.input()
                .where(view.predicates().stream().filter(predicate -> !having.contains(predicate) && !groups.lifted().contains(predicate)).map(overInput).toList())
                .withOutputs(Maps.transformValues(Maps.filterValues(view.outputs(), readsOnlyKeys::test), overInput::apply));
        Map<Symbol, AggregateCall> aggregates = Maps.transformValues(
                Maps.filterValues(view.outputs(), output -> output instanceof Reference && groups.aggregates().containsKey(Symbol.from(output))),
                output -> requireNonNull(groups.aggregates().get(Symbol.from(output))));
        Having conditions = new Having(having, ImmutableMap.copyOf(Maps.filterKeys(groups.aggregates(), tested::contains)));
        return Optional.of(new Pattern(rows, Optional.of(new Groups(List.copyOf(groups.keys().values()), ImmutableMap.copyOf(aggregates), conditions)), List.of()));
    }

    /**
     * Takes as inner joins the outer joins that a query lacks.
     */
    Pattern withInnerJoins(Set<String> queryLeafKeys)
    {
        for (Leaf leaf : rows.leaves()) {
            if (leaf.content() instanceof Leaf.OuterJoin join && !queryLeafKeys.contains(leaf.key())) {
                OuterJoins.InnerJoin inner = OuterJoins.asInnerJoin(rows, leaf, join);
                List<Padding> allPaddings = ImmutableList.copyOf(concat(paddings, Lists.transform(join.paddedSides(), this::paddingOf)));
                return new Pattern(inner.block(), mapGroups(inner.mapping()), allPaddings).withInnerJoins(queryLeafKeys);
            }
        }
        return this;
    }

    Pattern map(UnaryOperator<Expression> mapping)
    {
        return new Pattern(rows.map(mapping), mapGroups(mapping), paddings);
    }

    private Optional<Groups> mapGroups(UnaryOperator<Expression> mapping)
    {
        return groups.map(old -> new Groups(
                old.keys().stream().map(mapping).toList(),
                ImmutableMap.copyOf(Maps.transformValues(old.aggregates(), call -> call.map(mapping))),
                old.having().map(mapping)));
    }

    private Padding paddingOf(Set<Symbol> side)
    {
        Map<Symbol, AggregateCall> aggregates = groups.map(Groups::aggregates).orElse(Map.of());
        return new Padding(
                List.copyOf(Maps.filterValues(rows.outputs(), output -> holdsAny(nonNullWith(output), side)).keySet()),
                ImmutableSet.copyOf(Maps.filterValues(aggregates, call -> call.traits().ignoresNulls() && holdsAny(nonNullWith(call.arguments().getFirst()), side)).keySet()));
    }
}
