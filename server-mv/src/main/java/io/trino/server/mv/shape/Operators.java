package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Leaves.Lifted;
import io.trino.server.mv.shape.PlanBlock.SortKey;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.EnforceSingleRowNode;
import io.trino.sql.planner.plan.ExceptNode;
import io.trino.sql.planner.plan.GroupIdNode;
import io.trino.sql.planner.plan.IntersectNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.SetOperationNode;
import io.trino.sql.planner.plan.UnionNode;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.concat;
import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Expressions.term;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

/**
 * Normalizes the operators whose rows depend on a whole input.
 */
final class Operators
{
    private final Planning planning;
    private final Leaves leaves;
    private final Function<PlanNode, PlanBlock> blocks;

    Operators(Planning planning, Leaves leaves, Function<PlanNode, PlanBlock> blocks)
    {
        this.planning = planning;
        this.leaves = leaves;
        this.blocks = blocks;
    }

    PlanBlock aggregation(Grouping grouping)
    {
        PlanBlock input = blocks.apply(grouping.input());
        Map<Symbol, Expression> keys = ImmutableMap.copyOf(Maps.transformValues(grouping.keys(), input::resolve));
        Map<Symbol, AggregateCall> aggregates = ImmutableMap.copyOf(
                Maps.transformValues(grouping.node().getAggregations(), call -> AggregateCall.of(planning, call, input)));
        // The rows of a view's distinct values are like empty groups: their counts are zero, and their sums NULL
        boolean mayBeEmpty = grouping.node().hasEmptyGroupingSet() || aggregates.values().stream().anyMatch(AggregateCall::isStoredValue);
        Map<Symbol, Expression> columns = new LinkedHashMap<>(Maps.transformValues(aggregates, call -> mayBeEmpty ? call.term() : call.termInGroup()));
        if (grouping.sets().isPresent()) {
            return groupingSets(grouping, input, keys, columns);
        }
        columns.putAll(keys);
        Lifted lifted = leaves.lift(input, keys);
        Leaf leaf = leaves.operator(grouping.node(), "group by", List.of(lifted.input()), keys.values(), columns);
        List<Expression> above = lifted.above().stream().map(PlanBlock.of(leaf)::resolve).toList();
        boolean mergesColumns = Set.copyOf(leaf.columns().values()).size() < Set.copyOf(columns.values()).size();
        return PlanBlock.of(leaf.with(new Leaf.Groups(input, byColumn(leaf, keys), byColumn(leaf, aggregates), above, mergesColumns))).where(above);
    }

    private PlanBlock groupingSets(Grouping grouping, PlanBlock input, Map<Symbol, Expression> keys, Map<Symbol, Expression> columns)
    {
        GroupIdNode sets = grouping.sets().orElseThrow();
        Map<Symbol, Expression> keysInSets = Maps.toMap(keys.keySet(), symbol -> term(
                "in sets " + sets.getGroupingSets().stream().map(set -> set.contains(symbol)).toList(),
                symbol.type(),
                List.of(requireNonNull(keys.get(symbol)))));
        columns.putAll(keysInSets);
        columns.put(sets.getGroupIdSymbol(), term("group id", sets.getGroupIdSymbol().type(), List.of()));
        return PlanBlock.of(leaves.operator(grouping.node(), "grouping sets " + sets.getGroupingSets().size(), List.of(input), keysInSets.values(), columns));
    }

    private static <T> Map<Symbol, T> byColumn(Leaf leaf, Map<Symbol, T> bySymbol)
    {
        Map<Symbol, T> byColumn = new HashMap<>();
        bySymbol.forEach((symbol, value) -> byColumn.put(requireNonNull(leaf.columns().get(symbol)), value));
        return ImmutableMap.copyOf(byColumn);
    }

    PlanBlock setOperation(SetOperationNode node)
    {
        List<PlanBlock> branches = branches(node).stream().flatMap(branch -> node instanceof UnionNode ? flatten(branch) : Stream.of(branch)).toList();
        if (!(node instanceof ExceptNode)) {
            Map<PlanBlock, String> keys = new IdentityHashMap<>();
            branches = branches.stream().sorted(comparing(branch -> keys.computeIfAbsent(branch, _ -> Fingerprint.keyOf(planning, branch)))).toList();
        }
        List<PlanBlock> inputs = branches;
        Map<Symbol, Expression> columns = Maps.toMap(
                node.getOutputSymbols(),
                symbol -> term("branches", symbol.type(), inputs.stream().map(input -> input.resolve(symbol)).toList()));
        return PlanBlock.of(switch (node) {
            case IntersectNode intersect -> leaves.operator(node, "intersect " + intersect.isDistinct(), inputs, columns.values(), columns);
            case ExceptNode except -> leaves.operator(node, "except " + except.isDistinct(), inputs, columns.values(), columns);
            default -> {
                Leaf leaf = leaves.operator(node, "union", inputs, List.of(), columns);
                yield leaf.with(new Leaf.Union(inputs.stream().map(input -> input.withOutputs(byColumn(leaf, input.outputs()))).toList()));
            }
        });
    }

    // A union of three is planned as a union within a union
    private Stream<PlanBlock> flatten(PlanBlock branch)
    {
        if (branch.predicates().isEmpty()
                && branch.leaves().size() == 1
                && branch.leaves().getFirst().arguments().isEmpty()
                && branch.leaves().getFirst().content() instanceof Leaf.Union union) {
            return union.branches().stream()
                    .map(inner -> inner.withOutputs(Maps.transformValues(branch.outputs(), value -> simplify(planning, inner.resolve(value)))));
        }
        return Stream.of(branch);
    }

    // Each branch with the operation's own symbols as its outputs
    private List<PlanBlock> branches(SetOperationNode node)
    {
        return IntStream.range(0, node.getSources().size())
                .mapToObj(index -> {
                    PlanBlock source = blocks.apply(node.getSources().get(index));
                    return source.withOutputs(Maps.transformValues(node.sourceSymbolMap(index), source::resolve));
                })
                .toList();
    }

    /**
     * A LIMIT or an OFFSET. What is computed below it is taken as computed above it, so that it follows from any columns that a view stores.
     */
    PlanBlock limit(PlanNode node, String name)
    {
        PlanBlock input = blocks.apply(getOnlyElement(node.getSources()));
        List<Expression> values = ImmutableList.copyOf(concat(input.outputs().values(), Lists.transform(input.ordering(), SortKey::value)));
        Map<Symbol, Expression> columns = new LinkedHashMap<>(input.outputs());
        symbols(values).stream().filter(Columns::isColumn).forEach(column -> columns.put(column, column.toSymbolReference()));

        Leaf leaf = leaves.operator(node, name, List.of(input), List.of(SortKey.term(input.ordering())), columns);
        PlanBlock passed = PlanBlock.of(leaf);
        Map<Symbol, Expression> inputColumns = Maps.filterKeys(passed.outputs(), Columns::isColumn);
        UnaryOperator<Expression> above = value -> Expressions.substitute(value, inputColumns);
        Map<Symbol, Expression> outputs = ImmutableMap.copyOf(Maps.transformValues(input.outputs(), above::apply));
        List<SortKey> ordering = input.ordering().stream().map(key -> key.map(above)).toList();
        return new PlanBlock(List.of(leaf.with(new Leaf.Limited(outputs))), List.of(), outputs, ordering);
    }

    PlanBlock singleRow(EnforceSingleRowNode node)
    {
        PlanBlock input = blocks.apply(node.getSource());
        return PlanBlock.of(leaves.operator(node, "single row", List.of(input), List.of(), input.outputs()));
    }
}
