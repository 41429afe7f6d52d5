package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Leaves.Lifted;
import io.trino.server.mv.shape.PlanBlock.SortKey;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.ExceptNode;
import io.trino.sql.planner.plan.GroupIdNode;
import io.trino.sql.planner.plan.IntersectNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.SetOperationNode;
import io.trino.sql.planner.plan.UnionNode;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.getOnlyElement;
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
        Map<Symbol, Expression> columns = new LinkedHashMap<>(Maps.transformValues(aggregates, AggregateCall::term));
        if (grouping.sets().isPresent()) {
            return groupingSets(grouping, input, keys, columns);
        }
        columns.putAll(keys);
        Lifted lifted = leaves.lift(input, keys);
        Leaf leaf = leaves.operator(grouping.node(), "group by", List.of(lifted.input()), keys.values(), columns);
        List<Expression> above = lifted.above().stream().map(PlanBlock.of(leaf)::resolve).toList();
        return PlanBlock.of(leaf.with(new Leaf.Groups(input, byColumn(leaf, keys), byColumn(leaf, aggregates), above))).where(above);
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
     * Some of the input's rows, picked by their position in its order.
     */
    PlanBlock slice(PlanNode node, String name)
    {
        PlanBlock input = blocks.apply(getOnlyElement(node.getSources()));
        Map<Symbol, Expression> columns = new LinkedHashMap<>(input.outputs());
        List<SortKey> ordering = new ArrayList<>();
        for (SortKey key : input.ordering()) {
            // The key may no longer be among the symbols
            Symbol symbol = new Symbol(key.value().type(), "$sort" + ordering.size());
            columns.put(symbol, key.value());
            ordering.add(new SortKey(symbol.toSymbolReference(), key.order()));
        }
        PlanBlock block = PlanBlock.of(leaves.operator(node, name, List.of(input), List.of(SortKey.term(input.ordering())), columns));
        return block.withOrdering(ordering.stream().map(key -> key.map(block::resolve)).toList());
    }
}
