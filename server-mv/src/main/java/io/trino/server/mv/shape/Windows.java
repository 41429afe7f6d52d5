package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Leaves.Lifted;
import io.trino.server.mv.shape.PlanBlock.SortKey;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.OrderingScheme;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.DataOrganizationSpecification;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.PatternRecognitionNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.WindowNode;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.CanonicalPrinter.functionName;
import static io.trino.server.mv.expression.Expressions.references;
import static io.trino.server.mv.expression.Expressions.term;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.sql.ir.Booleans.TRUE;

/**
 * Normalizes the operators that work on partitions of their input.
 */
final class Windows
{
    private final Planning planning;
    private final Leaves leaves;
    private final Function<PlanNode, PlanBlock> blocks;

    /**
     * @param rows the input of the lowest window, with outputs that hold the functions as terms
     */
    private record Stack(PlanBlock rows, List<List<Expression>> partitionings) {}

    Windows(Planning planning, Leaves leaves, Function<PlanNode, PlanBlock> blocks)
    {
        this.planning = planning;
        this.leaves = leaves;
        this.blocks = blocks;
    }

    /**
     * Trino plans a node for each window function. A stack of them is one leaf, so that their order does not matter.
     */
    PlanBlock window(WindowNode top)
    {
        Stack stack = stack(top);
        Map<Symbol, Expression> columns = stack.rows().outputs();
        Lifted lifted = leaves.lift(stack.rows(), Maps.filterValues(columns, value -> stack.partitionings().stream().allMatch(keys -> keys.contains(value))));
        PlanBlock block = PlanBlock.of(leaves.operator(top, "window", List.of(lifted.input()), List.of(), columns));
        return block.where(lifted.above().stream().map(block::resolve).toList());
    }

    private Stack stack(PlanNode node)
    {
        if (node instanceof WindowNode window) {
            Stack below = stack(window.getSource());
            List<Expression> keys = window.getPartitionBy().stream().map(below.rows()::resolve).toList();
            return new Stack(
                    withFunctions(below.rows(), window.getSpecification(), window.getWindowFunctions()),
                    ImmutableList.copyOf(concat(below.partitionings(), List.of(keys))));
        }
        if (node instanceof ProjectNode || node instanceof FilterNode) {
            Stack below = stack(node.getSources().getFirst());
            if (!below.partitionings().isEmpty() && node instanceof ProjectNode project) {
                return new Stack(
                        below.rows().withOutputs(Maps.transformValues(project.getAssignments().assignments(), value -> resolve(below.rows(), value))),
                        below.partitionings());
            }
            // The check that a frame's offset is not negative
            if (!below.partitionings().isEmpty() && node instanceof FilterNode filter && resolve(below.rows(), filter.getPredicate()).equals(TRUE)) {
                return below;
            }
        }
        return new Stack(blocks.apply(node), List.of());
    }

    private Expression resolve(PlanBlock rows, Expression value)
    {
        Expression resolved = rows.resolve(simplify(planning, value));
        return Expressions.hasTerm(resolved) ? resolved : simplify(planning, resolved);
    }

    PlanBlock patternRecognition(PatternRecognitionNode node)
    {
        PlanBlock input = blocks.apply(node.getSource());
        List<Expression> traits = ImmutableList.<Expression>builder()
                .addAll(RowPatterns.traits(planning, node))
                .add(specification(input, node.getSpecification()))
                .addAll(node.getCommonBaseFrame().map(Windows::frame).stream().toList())
                .build();
        Map<Symbol, Expression> columns = new LinkedHashMap<>(withFunctions(input, node.getSpecification(), node.getWindowFunctions()).outputs());
        node.getMeasures().forEach((symbol, measure) -> columns.put(symbol, input.resolve(RowPatterns.measure(planning, measure))));
        columns.keySet().retainAll(node.getOutputSymbols());
        return PlanBlock.of(leaves.operator(node, "match recognize", List.of(input), traits.stream().map(input::resolve).toList(), columns));
    }

    private PlanBlock withFunctions(PlanBlock input, DataOrganizationSpecification specification, Map<Symbol, WindowNode.Function> functions)
    {
        Map<Symbol, Expression> outputs = new LinkedHashMap<>(input.outputs());
        functions.forEach((symbol, function) -> outputs.put(symbol, term(
                "window %s %s %s".formatted(functionName(planning, function.getResolvedFunction()), function.isDistinct(), function.isIgnoreNulls()),
                symbol.type(),
                List.of(
                        input.resolve(term("arguments", function.getArguments())),
                        ordering(input, function.getOrderingScheme()),
                        specification(input, specification),
                        input.resolve(frame(function.getFrame()))))));
        return input.withOutputs(outputs);
    }

    private static Expression specification(PlanBlock input, DataOrganizationSpecification specification)
    {
        return term(
                "over",
                List.of(input.resolve(term("partition by", references(specification.partitionBy()))), ordering(input, specification.orderingScheme())));
    }

    private static Expression ordering(PlanBlock input, Optional<OrderingScheme> scheme)
    {
        return SortKey.term(scheme.map(input::resolve).orElse(List.of()));
    }

    private static Expression frame(WindowNode.Frame frame)
    {
        return term(
                "frame %s %s %s".formatted(frame.getType(), frame.getStartType(), frame.getEndType()),
                Stream.of(
                        frame.getStartValue(),
                        frame.getSortKeyCoercedForFrameStartComparison(),
                        frame.getEndValue(),
                        frame.getSortKeyCoercedForFrameEndComparison())
                        .map(bound -> term("bound", references(bound.stream().toList())))
                        .toList());
    }
}
