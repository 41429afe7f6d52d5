package io.trino.server.mv.match;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.shape.JoinNodes;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.server.mv.shape.PlanBlock.SortKey;
import io.trino.spi.connector.SortOrder;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.OrderingScheme;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.ApplyNode;
import io.trino.sql.planner.plan.Assignments;
import io.trino.sql.planner.plan.CorrelatedJoinNode;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.JoinType;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.SortNode;
import io.trino.sql.planner.plan.UnnestNode;
import io.trino.sql.planner.plan.ValuesNode;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Failures.canFail;
import static io.trino.sql.ir.IrExpressions.constantNull;
import static io.trino.sql.ir.IrUtils.combineConjuncts;
import static java.util.Comparator.comparing;

/**
 * Turns a block whose expressions are over plan symbols back into a plan. Trino orders the joins afterwards.
 */
final class Plans
{
    private Plans() {}

    static void offerOutputs(Leaf leaf, Translator translator)
    {
        outputsOf(leaf).forEach((symbol, column) -> translator.offer(column.toSymbolReference(), symbol));
        if (leaf.content() instanceof Leaf.Limited(Map<Symbol, Expression> outputs)) {
            outputs.forEach((symbol, value) -> translator.offer(value, symbol));
        }
    }

    /**
     * The leaf of a left join, with other rows on its optional side.
     */
    static Leaf leftJoinTo(Planning planning, Leaf leaf, PlanNode rows, List<Expression> condition)
    {
        PlanNode arguments = new ValuesNode(planning.nextId(), List.copyOf(leaf.arguments().keySet()), List.of());
        PlanNode join = JoinNodes.of(planning, JoinType.LEFT, arguments, rows, List.of(), Optional.of(combineConjuncts(condition)));
        return new Leaf(leaf.id(), leaf.id(), leaf.arguments(), Maps.toMap(rows.getOutputSymbols(), symbol -> symbol), List.of(), join, new Leaf.Whole());
    }

    /**
     * The column of each symbol that the leaf's node adds to a plan.
     */
    private static Map<Symbol, Symbol> outputsOf(Leaf leaf)
    {
        return extendsRows(leaf) ? leaf.columns() : Maps.filterKeys(leaf.columns(), ImmutableSet.copyOf(leaf.node().getOutputSymbols())::contains);
    }

    static PlanNode build(Planning planning, PlanNode source, PlanBlock block)
    {
        return build(planning, source, block, ImmutableSetMultimap.of());
    }

    /**
     * Each predicate applies as early as it can, so that a subquery or a later expression sees no row that it would not have seen.
     *
     * @param awaitedLeaves for a predicate, the ids of the leaves that must be joined first although it may not read them
     */
    static PlanNode build(Planning planning, PlanNode source, PlanBlock block, SetMultimap<Expression, String> awaitedLeaves)
    {
        Deque<Leaf> leaves = new ArrayDeque<>(block.leaves().stream().sorted(comparing(Plans::extendsRows)).toList());
        Predicate<Expression> isReady = predicate -> leaves.stream().noneMatch(leaf ->
                awaitedLeaves.containsEntry(predicate, leaf.id()) || !Collections.disjoint(symbols(predicate), outputsOf(leaf).keySet()));
        // A predicate that prunes a table's files guards the others wherever it was written, and a view has other files
        List<Expression> pending = new ArrayList<>(block.predicates());
        pending.sort(comparing(predicate -> canFail(planning.plannerContext(), predicate)));

        PlanNode plan = filter(planning, source, pending, isReady);
        while (!leaves.isEmpty()) {
            Leaf leaf = leaves.removeFirst();
            plan = filter(planning, extendsRows(leaf) ? extend(planning, plan, leaf) : crossJoin(planning, plan, leaf.node()), pending, isReady);
        }

        Map<Symbol, Expression> sortKeys = new LinkedHashMap<>();
        Optional<OrderingScheme> ordering = orderingScheme(block.ordering(), value -> {
            Symbol symbol = planning.symbols().newSymbol(value);
            sortKeys.put(symbol, value);
            return symbol;
        });
        if (ordering.isPresent()) {
            plan = new SortNode(planning.nextId(), define(planning, plan, sortKeys), ordering.get(), false);
        }
        return select(planning, plan, block.outputs());
    }

    /**
     * A symbol that the source already has keeps its value there.
     */
    static PlanNode select(Planning planning, PlanNode source, Map<Symbol, Expression> outputs)
    {
        Set<Symbol> present = ImmutableSet.copyOf(source.getOutputSymbols());
        Assignments.Builder assignments = Assignments.builder();
        outputs.forEach((symbol, value) -> assignments.put(symbol, present.contains(symbol) ? symbol.toSymbolReference() : value));
        return new ProjectNode(planning.nextId(), source, assignments.build());
    }

    static Optional<OrderingScheme> orderingScheme(List<SortKey> keys, Function<Expression, Symbol> symbols)
    {
        Map<Symbol, SortOrder> orders = new LinkedHashMap<>();
        keys.forEach(key -> orders.put(symbols.apply(key.value()), key.order()));
        return keys.isEmpty() ? Optional.empty() : Optional.of(new OrderingScheme(List.copyOf(orders.keySet()), orders));
    }

    private static boolean extendsRows(Leaf leaf)
    {
        return !(leaf.content() instanceof Leaf.Unique) && switch (leaf.node()) {
            case ApplyNode _, CorrelatedJoinNode _, UnnestNode _ -> true;
            case JoinNode join -> join.getType() == JoinType.LEFT;
            default -> false;
        };
    }

    private static PlanNode extend(Planning planning, PlanNode source, Leaf leaf)
    {
        PlanNode input = define(
                planning,
                source,
                Maps.filterEntries(leaf.arguments(), argument -> !argument.getValue().equals(argument.getKey().toSymbolReference())));
        List<Symbol> columns = input.getOutputSymbols();
        return switch (leaf.node()) {
            case JoinNode join ->
                    JoinNodes.of(planning, JoinType.LEFT, withIgnoredInputs(planning, input, join), join.getRight(), join.getCriteria(), join.getFilter());
            case ApplyNode apply ->
                    new ApplyNode(planning.nextId(), input, apply.getSubquery(), apply.getSubqueryAssignments(), columns, apply.getOriginSubquery());
            case CorrelatedJoinNode join -> new CorrelatedJoinNode(
                    planning.nextId(),
                    input,
                    join.getSubquery(),
                    columns,
                    join.getType(),
                    join.getFilter(),
                    join.getOriginSubquery());
            case UnnestNode unnest ->
                    new UnnestNode(planning.nextId(), input, columns, unnest.getMappings(), unnest.getOrdinalitySymbol(), unnest.getJoinType());
            default -> throw new IllegalArgumentException("Not an operator with arguments: " + leaf.node());
        };
    }

    // What the condition still names but is no argument was simplified away, so any value will do for it
    private static PlanNode withIgnoredInputs(Planning planning, PlanNode input, JoinNode join)
    {
        Set<Symbol> present = ImmutableSet.copyOf(concat(input.getOutputSymbols(), join.getRight().getOutputSymbols()));
        Set<Symbol> ignored = Sets.difference(symbols(join.getFilter().stream().toList()), present);
        return ignored.isEmpty() ? input : define(planning, input, Maps.toMap(ignored, symbol -> constantNull(symbol.type())));
    }

    private static PlanNode crossJoin(Planning planning, PlanNode left, PlanNode right)
    {
        if (left instanceof ValuesNode values && values.getRowCount() == 1 && values.getOutputSymbols().isEmpty()) {
            return right;
        }
        return JoinNodes.of(planning, JoinType.INNER, left, right, List.of(), Optional.empty());
    }

    private static PlanNode filter(Planning planning, PlanNode source, List<Expression> pending, Predicate<Expression> isReady)
    {
        List<Expression> ready = pending.stream().filter(isReady).toList();
        pending.removeAll(ready);
        return ready.isEmpty() ? source : new FilterNode(planning.nextId(), source, combineConjuncts(ready));
    }

    private static PlanNode define(Planning planning, PlanNode source, Map<Symbol, Expression> values)
    {
        Map<Symbol, Expression> outputs = new LinkedHashMap<>(Assignments.identity(source.getOutputSymbols()).assignments());
        outputs.putAll(values);
        return select(planning, source, outputs);
    }
}
