package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.ApplyNode;
import io.trino.sql.planner.plan.CorrelatedJoinNode;
import io.trino.sql.planner.plan.JoinNode;
import io.trino.sql.planner.plan.JoinType;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.UnnestNode;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.equalMeansIdentical;
import static io.trino.server.mv.expression.Expressions.references;
import static io.trino.server.mv.expression.Expressions.term;
import static io.trino.server.mv.expression.Simplifier.conjuncts;
import static io.trino.server.mv.shape.JoinNodes.withLeftType;
import static io.trino.server.mv.shape.OuterJoins.withoutNeedlessPadding;
import static io.trino.sql.ir.IrUtils.combineConjuncts;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

/**
 * Normalizes the operators that add columns, and maybe rows, to each row of an input.
 */
public final class Joins
{
    private final Planning planning;
    private final Leaves leaves;
    private final Function<PlanNode, PlanBlock> blocks;

    Joins(Planning planning, Leaves leaves, Function<PlanNode, PlanBlock> blocks)
    {
        this.planning = planning;
        this.leaves = leaves;
        this.blocks = blocks;
    }

    private Expression condition(JoinNode join)
    {
        return combineConjuncts(
                Stream.concat(join.getCriteria().stream().map(clause -> clause.toExpression(planning.metadata())), join.getFilter().stream()).toList());
    }

    /**
     * A column named in USING is planned as the first of two that is not NULL, which is the one on the preserved side.
     */
    public static Expression withoutUsingCoalesce(PlanNode source, Expression value)
    {
        if (source instanceof JoinNode join
                && join.getType() != JoinType.FULL
                && value instanceof Coalesce(List<Expression> operands)
                && equalMeansIdentical(value.type())
                && join.getCriteria().stream().anyMatch(clause -> operands.equals(references(List.of(clause.getLeft(), clause.getRight()))))) {
            return join.getType() == JoinType.RIGHT ? operands.getLast() : operands.getFirst();
        }
        return value;
    }

    PlanBlock join(JoinNode join)
    {
        PlanBlock left = blocks.apply(join.getLeft());
        PlanBlock right = blocks.apply(join.getRight());
        return switch (join.getType()) {
            case INNER -> on(left.times(right), condition(join));
            case LEFT -> leftJoin(join, left, right);
            case RIGHT -> leftJoin(join.flipChildren(), right, left);
            case FULL -> fullJoin(join, left, right);
        };
    }

    private PlanBlock on(PlanBlock block, Expression condition)
    {
        return withoutNeedlessPadding(block.where(conjuncts(planning, block.resolve(condition))));
    }

    private PlanBlock leftJoin(JoinNode join, PlanBlock left, PlanBlock right)
    {
        return extend(left, OuterJoins.leftJoin(leaves, join, on(right, condition(join)), right));
    }

    private PlanBlock fullJoin(JoinNode join, PlanBlock left, PlanBlock right)
    {
        PlanBlock both = left.times(right);
        List<Expression> condition = conjuncts(planning, both.resolve(condition(join)));
        List<PlanBlock> sides = Stream.of(left, right).sorted(comparing(side -> Fingerprint.keyOf(planning, side))).toList();
        Map<Symbol, Expression> columns = new LinkedHashMap<>();
        for (int side = 0; side < sides.size(); side++) {
            String tag = "side " + side;
            sides.get(side).outputs().forEach((symbol, value) -> columns.put(symbol, term(tag, value.type(), List.of(value))));
        }
        Leaf leaf = leaves.operator(join, "full join", sides, condition, Maps.toMap(join.getOutputSymbols(), symbol -> requireNonNull(columns.get(symbol))));
        List<PlanBlock> halves = List.of(leftJoin(withLeftType(join), left, right), leftJoin(withLeftType(join.flipChildren()), right, left));
        return PlanBlock.of(leaf.with(OuterJoins.content(leaf, both.where(condition), sides, sides.getFirst().equals(left) ? halves : halves.reversed())));
    }

    PlanBlock apply(ApplyNode apply)
    {
        PlanBlock subquery = blocks.apply(apply.getSubquery());
        Map<Symbol, Expression> tests = Maps.transformValues(apply.getSubqueryAssignments(), test -> subquery.resolve(term(
                switch (test) {
                    case ApplyNode.Exists _ -> "exists";
                    case ApplyNode.In _ -> "in";
                    case ApplyNode.QuantifiedComparison comparison -> comparison.operator() + " " + comparison.quantifier();
                },
                references(test.inputs()))));
        return extend(blocks.apply(apply.getInput()), leaves.operator(apply, "apply", List.of(subquery), List.of(), ImmutableMap.copyOf(tests)));
    }

    PlanBlock correlatedJoin(CorrelatedJoinNode join)
    {
        if (join.getType() == JoinType.RIGHT || join.getType() == JoinType.FULL) {
            return PlanBlock.of(leaves.unique(join));
        }
        PlanBlock subquery = on(blocks.apply(join.getSubquery()), join.getFilter());
        return extend(blocks.apply(join.getInput()), leaves.operator(join, "lateral " + join.getType(), List.of(subquery), List.of(), subquery.outputs()));
    }

    PlanBlock unnest(UnnestNode unnest)
    {
        Map<Symbol, Expression> columns = new LinkedHashMap<>();
        for (UnnestNode.Mapping mapping : unnest.getMappings()) {
            for (Symbol output : mapping.getOutputs()) {
                columns.put(output, term("element " + mapping.getOutputs().indexOf(output), output.type(), List.of(mapping.getInput().toSymbolReference())));
            }
        }
        unnest.getOrdinalitySymbol().ifPresent(symbol -> columns.put(symbol, term("ordinality", symbol.type(), List.of())));
        List<Expression> collections = references(unnest.getMappings().stream().map(UnnestNode.Mapping::getInput).toList());
        return extend(blocks.apply(unnest.getSource()), leaves.operator(unnest, "unnest " + unnest.getJoinType(), List.of(), collections, columns));
    }

    private static PlanBlock extend(PlanBlock input, Leaf leaf)
    {
        return input.times(PlanBlock.of(leaf.mapArguments(input::resolve)));
    }
}
