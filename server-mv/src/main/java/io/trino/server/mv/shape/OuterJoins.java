package io.trino.server.mv.shape;

import io.trino.server.mv.expression.Expressions;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static io.trino.server.mv.expression.Nulls.nonNullWhenTrue;

public final class OuterJoins
{
    private OuterJoins() {}

    /**
     * @param mapping turns an expression over the old block's leaves into one over the new block's
     */
    public record InnerJoin(PlanBlock block, UnaryOperator<Expression> mapping) {}

    /**
     * The block without the rows that one of its outer joins pads.
     */
    public static InnerJoin asInnerJoin(PlanBlock block, Leaf leaf, Leaf.OuterJoin join)
    {
        PlanBlock matched = join.matched().map(expression -> Expressions.substitute(expression, leaf.arguments()));
        PlanBlock rest = block.map(matched::resolve);
        List<Leaf> leaves = rest.leaves().stream()
                .flatMap(other -> other.id().equals(leaf.id()) ? matched.leaves().stream() : Stream.of(other))
                .toList();
        // The join's own predicates may guard later ones against errors
        return new InnerJoin(new PlanBlock(leaves, matched.predicates(), rest.outputs(), rest.ordering()).where(rest.predicates()), matched::resolve);
    }

    public static boolean holdsAny(Set<Expression> expressions, Set<Symbol> columns)
    {
        return columns.stream().map(Symbol::toSymbolReference).anyMatch(expressions::contains);
    }

    /**
     * Makes inner joins of the outer joins whose padded rows the predicates reject.
     */
    static PlanBlock withoutNeedlessPadding(PlanBlock block)
    {
        return block.leaves().stream()
                .flatMap(leaf -> innerRows(block, leaf).stream())
                .findFirst()
                .map(OuterJoins::withoutNeedlessPadding)
                .orElse(block);
    }

    private static Optional<PlanBlock> innerRows(PlanBlock block, Leaf leaf)
    {
        if (leaf.content() instanceof Leaf.OuterJoin join
                && join.paddedSides().stream().allMatch(side -> holdsAny(nonNullWhenTrue(block.predicates()), side))) {
            return Optional.of(asInnerJoin(block, leaf, join).block());
        }
        return Optional.empty();
    }
}
