package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.GroupKeys;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.LeafMappings.LeafMapping;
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
import static io.trino.server.mv.expression.Expressions.withNewLambdaArguments;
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
record ViewPattern(PlanBlock rows, Optional<Groups> groups, List<Padding> paddings)
{
    record Groups(List<Expression> keys, Map<Symbol, AggregateCall> aggregates, Having having) {}

    /**
     * @param markers the stored columns that are NULL where the side was padded
     * @param unaffected the stored aggregates to which its padded rows added nothing
     */
    record Padding(List<Symbol> markers, Set<Symbol> unaffected) {}

    static ViewPattern ofRows(PlanBlock view)
    {
        return new ViewPattern(view, Optional.empty(), List.of());
    }

    /**
     * Empty unless the view is an aggregation, each of whose conditions is on keys alone or on aggregates alone.
     */
    static Optional<ViewPattern> ofGroups(PlanBlock view)
    {
        if (view.leaves().size() != 1 || !(view.leaves().getFirst().content() instanceof Leaf.Groups groups)) {
            return Optional.empty();
        }
        Set<Symbol> inexactKeys = Maps.filterValues(groups.keys(), GroupKeys::hasInexactEquality).keySet();
        Predicate<Expression> readsOnlyKeys = expression -> groups.keys().keySet().containsAll(symbols(expression))
                && GroupKeys.isEqualInGroup(expression, inexactKeys);
        List<Expression> having = view.predicates().stream().filter(readsOnlyKeys.negate()).toList();
        Set<Symbol> tested = symbols(having);
        if (!groups.aggregates().keySet().containsAll(tested) || (groups.keys().isEmpty() && !view.predicates().isEmpty())) {
            return Optional.empty();
        }
        UnaryOperator<Expression> overInput = expression -> Expressions.substitute(expression, groups.keys());
        List<Expression> onKeys = view.predicates().stream()
                .filter(predicate -> !having.contains(predicate) && !groups.lifted().contains(predicate))
                .map(overInput)
                .toList();
        PlanBlock rows = groups.input()
                .where(onKeys)
                .withOutputs(Maps.transformValues(Maps.filterValues(view.outputs(), readsOnlyKeys::test), overInput::apply));
        Map<Symbol, AggregateCall> aggregates = Maps.transformValues(
                Maps.filterValues(view.outputs(), output -> output instanceof Reference && groups.aggregates().containsKey(Symbol.from(output))),
                output -> requireNonNull(groups.aggregates().get(Symbol.from(output))));
        Having conditions = new Having(having, ImmutableMap.copyOf(Maps.filterKeys(groups.aggregates(), tested::contains)));
        Groups stored = new Groups(List.copyOf(groups.keys().values()), ImmutableMap.copyOf(aggregates), conditions);
        return Optional.of(new ViewPattern(rows, Optional.of(stored), List.of()));
    }

    /**
     * Takes as inner joins the outer joins that a query lacks.
     */
    ViewPattern withInnerJoins(Set<String> queryLeafKeys)
    {
        for (Leaf leaf : rows.leaves()) {
            if (leaf.content() instanceof Leaf.OuterJoin join && !queryLeafKeys.contains(leaf.key())) {
                OuterJoins.InnerJoin inner = OuterJoins.asInnerJoin(rows, leaf, join);
                List<Padding> allPaddings = ImmutableList.copyOf(concat(paddings, Lists.transform(join.paddedSides(), this::paddingOf)));
                return new ViewPattern(inner.block(), mapGroups(inner.mapping()), allPaddings).withInnerJoins(queryLeafKeys);
            }
        }
        return this;
    }

    /**
     * The pattern over the query's columns, with lambda arguments that cannot capture a symbol of the query.
     */
    ViewPattern inQuery(Planning planning, LeafMapping leafMapping)
    {
        UnaryOperator<Expression> mapping = expression -> withNewLambdaArguments(leafMapping.toQuery(expression), planning.symbols());
        return new ViewPattern(rows.map(mapping), mapGroups(mapping), paddings);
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
        Map<Symbol, Expression> markers = Maps.filterValues(rows.outputs(), output -> holdsAny(nonNullWith(output), side));
        Map<Symbol, AggregateCall> unaffected = Maps.filterValues(
                aggregates,
                call -> call.traits().ignoresNulls() && holdsAny(nonNullWith(call.arguments().getFirst()), side));
        return new Padding(List.copyOf(markers.keySet()), ImmutableSet.copyOf(unaffected.keySet()));
    }
}
