package io.trino.server.mv.shape;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Equivalences;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Nulls.nonNullWhenTrue;
import static io.trino.sql.ir.IrUtils.preOrder;
import static java.util.Objects.requireNonNull;

/**
 * Turns one kind of join into another.
 */
public final class OuterJoins
{
    private OuterJoins() {}

    /**
     * @param mapping turns an expression over the old block's leaves into one over the new block's
     */
    public record Conversion(PlanBlock block, UnaryOperator<Expression> mapping) {}

    /**
     * The block without the rows that one of its outer joins pads.
     */
    public static Conversion asInnerJoin(PlanBlock block, Leaf leaf, Leaf.OuterJoin join)
    {
        return inline(block, leaf, join.matched());
    }

    /**
     * The block without the rows in which a full join pads this one of its sides.
     */
    public static Conversion preserving(PlanBlock block, Leaf leaf, Leaf.OuterJoin join, int side)
    {
        Conversion half = inline(block, leaf, join.halves().get(side));
        UnaryOperator<Expression> simplify = expression -> withoutNeedlessCoalesce(half.block(), expression);
        return new Conversion(half.block().map(simplify), expression -> simplify.apply(half.mapping().apply(expression)));
    }

    /**
     * The block with a left join to one of its tables, which has the same rows only if each finds a match.
     *
     * @param condition all of the block's predicates that read the table. Those that read another leaf compare a value of each
     */
    public static Conversion asLeftJoin(Planning planning, PlanBlock block, Leaf table, List<Expression> condition)
    {
        Map<Expression, Symbol> parameters = new HashMap<>();
        UnaryOperator<Expression> withParameters = predicate -> Expressions.replace(predicate, part -> Optional.of(part)
                .filter(_ -> !leavesRead(part).isEmpty() && !leavesRead(part).contains(table.id()))
                .map(value -> parameters.computeIfAbsent(value, _ -> new Symbol(value.type(), "$key" + parameters.size())).toSymbolReference()));
        PlanBlock right = PlanBlock.of(table);
        PlanBlock matched = right.where(condition.stream().map(withParameters).toList());
        Map<Symbol, Expression> arguments = new HashMap<>();
        parameters.forEach((value, parameter) -> arguments.put(parameter, value));
        Leaf optional = leftJoin(new Leaves(planning, table.id() + "optional"), table.node(), matched, right)
                .mapArguments(parameter -> Expressions.substitute(parameter, arguments));

        Map<Symbol, Expression> columns = new HashMap<>();
        table.columns().forEach((symbol, column) -> columns.put(column, requireNonNull(optional.columns().get(symbol)).toSymbolReference()));
        UnaryOperator<Expression> mapping = expression -> Expressions.substitute(expression, columns);
        PlanBlock rest = block.withPredicates(block.predicates().stream().filter(predicate -> !condition.contains(predicate)).toList()).map(mapping);
        List<Leaf> leaves = rest.leaves().stream().map(leaf -> leaf.id().equals(table.id()) ? optional : leaf).toList();
        return new Conversion(new PlanBlock(afterTheirArguments(leaves), rest.predicates(), rest.outputs(), rest.ordering()), mapping);
    }

    /**
     * For each column of a left join's optional side, the values of the preserved side that it equals where a row finds a match.
     */
    public static SetMultimap<Expression, Expression> keysOf(Leaf leaf)
    {
        SetMultimap<Expression, Expression> keys = LinkedHashMultimap.create();
        if (leaf.content() instanceof Leaf.OuterJoin join && join.halves().isEmpty()) {
            Set<String> parts = join.matched().leaves().stream().map(Leaf::id).collect(toImmutableSet());
            List<Expression> condition = join.matched().predicates().stream().map(predicate -> Expressions.substitute(predicate, leaf.arguments())).toList();
            join.matched().outputs().forEach((column, meaning) -> keys.putAll(column.toSymbolReference(), valuesEqualTo(meaning, condition, parts)));
        }
        return keys;
    }

    /**
     * What the condition's equalities say that a key is, but for values that read one of these leaves.
     */
    public static List<Expression> valuesEqualTo(Expression key, List<Expression> condition, Set<String> ownLeaves)
    {
        return condition.stream()
                .filter(predicate -> predicate.children().contains(key) && Equivalences.isEquivalence(predicate))
                .<Expression>flatMap(equality -> equality.children().stream())
                .filter(value -> !value.equals(key) && Collections.disjoint(leavesRead(value), ownLeaves))
                .toList();
    }

    public static boolean holdsAny(Set<Expression> expressions, Set<Symbol> columns)
    {
        return columns.stream().map(Symbol::toSymbolReference).anyMatch(expressions::contains);
    }

    /**
     * The ids of the leaves whose columns the expression reads.
     */
    public static Set<String> leavesRead(Expression expression)
    {
        return symbols(expression).stream().filter(Columns::isColumn).map(Columns::leafOf).collect(toImmutableSet());
    }

    /**
     * The leaf for the optional side, with its parameters unresolved.
     */
    static Leaf leftJoin(Leaves leaves, PlanNode node, PlanBlock matched, PlanBlock right)
    {
        Leaf leaf = leaves.operator(node, "left join", List.of(matched), List.of(), matched.outputs());
        return leaf.with(content(leaf, matched, List.of(right), List.of()));
    }

    static Leaf.OuterJoin content(Leaf leaf, PlanBlock matched, List<PlanBlock> paddedSides, List<PlanBlock> halves)
    {
        return new Leaf.OuterJoin(
                withColumnsOf(leaf, matched),
                paddedSides.stream().map(side -> columnsFrom(leaf, side)).toList(),
                halves.stream().map(half -> withColumnsOf(leaf, half)).toList());
    }

    /**
     * Takes the padding from each side of an outer join on which the predicates reject it.
     */
    static PlanBlock withoutNeedlessPadding(PlanBlock block)
    {
        return block.leaves().stream()
                .flatMap(leaf -> withLessPadding(block, leaf).stream())
                .findFirst()
                .map(OuterJoins::withoutNeedlessPadding)
                .orElse(block);
    }

    /**
     * Of a left join's two keys, the first that is not NULL is the one on the preserved side.
     */
    static Expression withoutNeedlessCoalesce(PlanBlock block, Expression expression)
    {
        if (preOrder(expression).noneMatch(Coalesce.class::isInstance)) {
            return expression;
        }
        return Expressions.replace(expression, part -> part instanceof Coalesce(List<Expression> operands) && operands.size() == 2
                ? Stream.of(operands, operands.reversed()).filter(pair -> isJoinedTo(block, pair.getLast(), pair.getFirst())).map(List::getFirst).findFirst()
                : Optional.empty());
    }

    private static boolean isJoinedTo(PlanBlock block, Expression optional, Expression preserved)
    {
        return block.leaves().stream().anyMatch(leaf -> keysOf(leaf).containsEntry(optional, preserved));
    }

    private static Optional<PlanBlock> withLessPadding(PlanBlock block, Leaf leaf)
    {
        if (!(leaf.content() instanceof Leaf.OuterJoin join)) {
            return Optional.empty();
        }
        Set<Expression> nonNull = nonNullWhenTrue(block.predicates());
        List<Integer> unpadded = IntStream.range(0, join.paddedSides().size()).filter(side -> holdsAny(nonNull, join.paddedSides().get(side))).boxed().toList();
        if (unpadded.size() == join.paddedSides().size()) {
            return Optional.of(asInnerJoin(block, leaf, join).block());
        }
        return unpadded.stream().findFirst().map(side -> preserving(block, leaf, join, side).block());
    }

    private static Conversion inline(PlanBlock block, Leaf leaf, PlanBlock rows)
    {
        PlanBlock inner = rows.map(expression -> Expressions.substitute(expression, leaf.arguments()));
        PlanBlock rest = block.map(inner::resolve);
        List<Leaf> leaves = rest.leaves().stream()
                .flatMap(other -> other.id().equals(leaf.id()) ? inner.leaves().stream() : Stream.of(other))
                .toList();
        // The join's own predicates may guard later ones against errors
        return new Conversion(new PlanBlock(leaves, inner.predicates(), rest.outputs(), rest.ordering()).where(rest.predicates()), inner::resolve);
    }

    private static List<Leaf> afterTheirArguments(List<Leaf> leaves)
    {
        List<Leaf> pending = new ArrayList<>(leaves);
        List<Leaf> ordered = new ArrayList<>();
        Set<String> placed = new HashSet<>();
        while (!pending.isEmpty()) {
            int next = IntStream.range(0, pending.size())
                    .filter(index -> pending.get(index).arguments().values().stream().allMatch(argument -> placed.containsAll(leavesRead(argument))))
                    .findFirst()
                    .orElseThrow();
            placed.add(pending.get(next).id());
            ordered.add(pending.remove(next));
        }
        return ordered;
    }

    private static PlanBlock withColumnsOf(Leaf leaf, PlanBlock rows)
    {
        Map<Symbol, Expression> meanings = new HashMap<>();
        leaf.columns().forEach((symbol, column) -> meanings.put(column, rows.resolve(symbol)));
        return rows.withOutputs(meanings);
    }

    private static Set<Symbol> columnsFrom(Leaf leaf, PlanBlock side)
    {
        return Maps.filterKeys(leaf.columns(), side.outputs()::containsKey).values().stream().collect(toImmutableSet());
    }
}
