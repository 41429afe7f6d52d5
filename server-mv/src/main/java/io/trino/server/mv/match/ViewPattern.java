package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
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
import static io.trino.server.mv.expression.Nulls.nonNullWhenTrue;
import static io.trino.server.mv.expression.Nulls.nonNullWith;
import static io.trino.server.mv.shape.OuterJoins.holdsAny;
import static io.trino.server.mv.shape.OuterJoins.leavesRead;
import static java.util.Objects.requireNonNull;

/**
 * One way to look at a view's stored rows.
 *
 * @param rows its outputs are the stored columns that are no aggregates
 * @param groups present if each stored row sums up a group of those rows
 * @param paddings one for each side of an outer join whose padded rows are to be left out
 * @param joins what the view's refresh must have proved for the stored rows to be these
 */
record ViewPattern(PlanBlock rows, Optional<Groups> groups, List<Padding> paddings, List<JoinUse> joins)
{
    /**
     * @param mergesColumns as in {@link Leaf.Groups}
     */
    record Groups(List<Expression> keys, Map<Symbol, AggregateCall> aggregates, Having having, boolean mergesColumns) {}

    /**
     * @param markers the stored columns that are NULL where the side was padded
     * @param unaffected the stored aggregates to which its padded rows added nothing
     * @param pair tells the padded rows of a full join apart where no marker can
     * @param ifNone what would prove that no row was padded
     */
    record Padding(List<Symbol> markers, Set<Symbol> unaffected, Optional<MarkerPair> pair, Optional<List<JoinUse>> ifNone) {}

    /**
     * Stored columns that are NULL where their side was padded.
     *
     * @param own is not NULL on a row that found a match
     * @param other is not NULL on any row of the other side
     */
    record MarkerPair(Symbol own, Symbol other) {}

    static ViewPattern ofRows(PlanBlock view)
    {
        return new ViewPattern(view, Optional.empty(), List.of(), List.of());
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
        Groups stored = new Groups(List.copyOf(groups.keys().values()), ImmutableMap.copyOf(aggregates), conditions, groups.mergesColumns());
        return Optional.of(new ViewPattern(rows, Optional.of(stored), List.of(), List.of()));
    }

    ViewPattern withInnerJoin(Leaf leaf, Leaf.OuterJoin join)
    {
        // A stale view would be brought up to date with the nested outer joins made inner too
        boolean nestsOuterJoin = JoinUses.withParts(leaf).skip(1).anyMatch(part -> part.content() instanceof Leaf.OuterJoin);
        Optional<List<JoinUse>> ifNone = nestsOuterJoin ? Optional.empty() : new JoinUses(rows).ofLeftJoin(leaf, JoinUse.Kind.OUTER_AS_INNER);
        List<Padding> added = join.paddedSides().stream().map(side -> paddingOf(side, Optional.empty(), ifNone)).toList();
        return converted(OuterJoins.asInnerJoin(rows, leaf, join)).withPaddings(concat(paddings, added));
    }

    /**
     * Takes a full join as the left join that preserves one of its sides.
     */
    ViewPattern preserving(Leaf leaf, Leaf.OuterJoin join, int side)
    {
        Set<Symbol> own = join.paddedSides().get(side);
        Optional<MarkerPair> pair = markerOf(own, join.matched())
                .flatMap(marker -> markerOf(join.paddedSides().get(1 - side), join.halves().get(1 - side)).map(other -> new MarkerPair(marker, other)));
        return converted(OuterJoins.preserving(rows, leaf, join, side)).withPaddings(concat(paddings, List.of(paddingOf(own, pair, Optional.empty()))));
    }

    ViewPattern converted(OuterJoins.Conversion conversion)
    {
        return new ViewPattern(conversion.block(), mapGroups(conversion.mapping()), paddings, joins);
    }

    ViewPattern using(List<JoinUse> uses)
    {
        return new ViewPattern(rows, groups, paddings, ImmutableList.copyOf(concat(joins, uses)));
    }

    /**
     * Relies on a proof that these paddings have no rows.
     */
    ViewPattern withoutPaddings(List<Padding> empty)
    {
        return withPaddings(paddings.stream().filter(padding -> !empty.contains(padding)).toList())
                .using(empty.stream().flatMap(padding -> padding.ifNone().orElseThrow().stream()).toList());
    }

    /**
     * Whether a query that lacks the leaf could tell which groups the view dropped.
     */
    boolean keepsGroupsWithout(Leaf leaf)
    {
        return groups.stream().flatMap(stored -> stored.having().aggregates().values().stream()).noneMatch(call -> leavesRead(call.term()).contains(leaf.id()));
    }

    /**
     * Leaves out a leaf, its predicates, and the stored columns that read it. A key that reads it still splits the groups.
     *
     * @param equalValues for some of its columns
     */
    ViewPattern without(Leaf leaf, List<Expression> condition, Map<Symbol, Expression> equalValues)
    {
        UnaryOperator<Expression> mapping = expression -> Expressions.substitute(expression, equalValues);
        Predicate<Expression> remains = expression -> !leavesRead(expression).contains(leaf.id());
        PlanBlock rest = new PlanBlock(
                rows.leaves().stream().filter(other -> !other.id().equals(leaf.id())).toList(),
                rows.predicates().stream().filter(predicate -> !condition.contains(predicate)).toList(),
                Maps.filterValues(Maps.transformValues(rows.outputs(), mapping::apply), remains::test),
                List.of());
        Optional<Groups> remaining = mapGroups(mapping).map(all -> new Groups(
                all.keys().stream().map(key -> remains.test(key) ? key : Expressions.term("omitted key", List.of())).toList(),
                ImmutableMap.copyOf(Maps.filterValues(all.aggregates(), call -> remains.test(call.term()))),
                all.having(),
                all.mergesColumns()));
        return new ViewPattern(rest, remaining, paddings, joins);
    }

    /**
     * The pattern over the query's columns, with lambda arguments that cannot capture a symbol of the query.
     */
    ViewPattern inQuery(Planning planning, LeafMapping leafMapping)
    {
        UnaryOperator<Expression> mapping = expression -> withNewLambdaArguments(leafMapping.toQuery(expression), planning.symbols());
        return new ViewPattern(rows.map(mapping), mapGroups(mapping), paddings, joins);
    }

    private Optional<Groups> mapGroups(UnaryOperator<Expression> mapping)
    {
        return groups.map(old -> new Groups(
                old.keys().stream().map(mapping).toList(),
                ImmutableMap.copyOf(Maps.transformValues(old.aggregates(), call -> call.map(mapping))),
                old.having().map(mapping),
                old.mergesColumns()));
    }

    private ViewPattern withPaddings(Iterable<Padding> newPaddings)
    {
        return new ViewPattern(rows, groups, ImmutableList.copyOf(newPaddings), joins);
    }

    /**
     * A stored column of a side that is not NULL on any of these rows of its join.
     */
    private Optional<Symbol> markerOf(Set<Symbol> side, PlanBlock joined)
    {
        Set<Expression> nonNull = nonNullWhenTrue(joined.predicates());
        return Maps.filterValues(rows.outputs(), output -> holdsAny(nonNullWith(output), side) && nonNull.contains(joined.resolve(output))).keySet().stream()
                .findFirst();
    }

    private Padding paddingOf(Set<Symbol> side, Optional<MarkerPair> pair, Optional<List<JoinUse>> ifNone)
    {
        Map<Symbol, AggregateCall> aggregates = groups.map(Groups::aggregates).orElse(Map.of());
        Map<Symbol, Expression> markers = Maps.filterValues(rows.outputs(), output -> holdsAny(nonNullWith(output), side));
        Map<Symbol, AggregateCall> unaffected = Maps.filterValues(
                aggregates,
                call -> call.traits().ignoresNulls() && holdsAny(nonNullWith(call.arguments().getFirst()), side));
        return new Padding(List.copyOf(markers.keySet()), ImmutableSet.copyOf(unaffected.keySet()), pair, ifNone);
    }
}
