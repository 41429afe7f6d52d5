package io.trino.server.mv.shape;

import com.google.common.collect.ImmutableList;
import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PatternRecognitionNode;
import io.trino.sql.planner.rowpattern.AggregationValuePointer;
import io.trino.sql.planner.rowpattern.ClassifierValuePointer;
import io.trino.sql.planner.rowpattern.ExpressionAndValuePointers;
import io.trino.sql.planner.rowpattern.LogicalIndexPointer;
import io.trino.sql.planner.rowpattern.MatchNumberValuePointer;
import io.trino.sql.planner.rowpattern.ScalarValuePointer;
import io.trino.sql.planner.rowpattern.ir.IrAlternation;
import io.trino.sql.planner.rowpattern.ir.IrAnchor;
import io.trino.sql.planner.rowpattern.ir.IrConcatenation;
import io.trino.sql.planner.rowpattern.ir.IrEmpty;
import io.trino.sql.planner.rowpattern.ir.IrExclusion;
import io.trino.sql.planner.rowpattern.ir.IrLabel;
import io.trino.sql.planner.rowpattern.ir.IrPermutation;
import io.trino.sql.planner.rowpattern.ir.IrQuantified;
import io.trino.sql.planner.rowpattern.ir.IrRowPattern;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static io.trino.server.mv.expression.CanonicalPrinter.compose;
import static io.trino.server.mv.expression.CanonicalPrinter.composeSet;
import static io.trino.server.mv.expression.CanonicalPrinter.functionName;
import static io.trino.server.mv.expression.Expressions.substitute;
import static io.trino.server.mv.expression.Expressions.term;
import static io.trino.server.mv.expression.Simplifier.simplify;

/**
 * Describes the clauses of MATCH_RECOGNIZE as terms over the symbols of its input.
 */
final class RowPatterns
{
    private RowPatterns() {}

    static List<Expression> traits(Planning planning, PatternRecognitionNode node)
    {
        String options = "%s %s %s".formatted(node.getRowsPerMatch(), node.getSkipToPosition(), node.isInitial());
        ImmutableList.Builder<Expression> traits = ImmutableList.<Expression>builder()
                .add(term(compose(options, List.of(labels(node.getSkipToLabels()), pattern(node.getPattern()))), List.of()));
        node.getVariableDefinitions().forEach((label, definition) -> traits.add(term("define " + label.getName(), List.of(expression(planning, definition)))));
        return traits.build();
    }

    static Expression measure(Planning planning, PatternRecognitionNode.Measure measure)
    {
        return term("measure", measure.getType(), List.of(expression(planning, measure.getExpressionAndValuePointers())));
    }

    private static Expression expression(Planning planning, ExpressionAndValuePointers source)
    {
        Map<Symbol, Expression> values = new HashMap<>();
        for (ExpressionAndValuePointers.Assignment assignment : source.getAssignments()) {
            Symbol symbol = assignment.symbol();
            values.put(symbol, switch (assignment.valuePointer()) {
                case ScalarValuePointer scalar ->
                        term(position("value", scalar.getLogicalIndexPointer()), symbol.type(), List.of(scalar.getInputSymbol().toSymbolReference()));
                case ClassifierValuePointer classifier -> term(position("classifier", classifier.getLogicalIndexPointer()), symbol.type(), List.of());
                case MatchNumberValuePointer _ -> term("match number", symbol.type(), List.of());
                case AggregationValuePointer aggregation -> aggregation(planning, symbol, aggregation);
            });
        }
        return substitute(simplify(planning, source.getExpression()), values);
    }

    private static Expression aggregation(Planning planning, Symbol result, AggregationValuePointer aggregation)
    {
        Map<Symbol, Expression> ofRow = new HashMap<>();
        aggregation.getClassifierSymbol().ifPresent(symbol -> ofRow.put(symbol, term("row classifier", symbol.type(), List.of())));
        aggregation.getMatchNumberSymbol().ifPresent(symbol -> ofRow.put(symbol, term("match number", symbol.type(), List.of())));
        return term(
                compose(
                        functionName(planning, aggregation.getFunction()) + aggregation.getSetDescriptor().isRunning(),
                        List.of(labels(aggregation.getSetDescriptor().getLabels()))),
                result.type(),
                aggregation.getArguments().stream().map(argument -> substitute(argument, ofRow)).toList());
    }

    private static String position(String tag, LogicalIndexPointer pointer)
    {
        return compose(
                "%s %s %s %s %s".formatted(tag, pointer.isLast(), pointer.isRunning(), pointer.getLogicalOffset(), pointer.getPhysicalOffset()),
                List.of(labels(pointer.getLabels())));
    }

    private static String labels(Set<IrLabel> labels)
    {
        return composeSet("labels", labels.stream().map(IrLabel::getName).toList());
    }

    // A pattern's own text leaves out whether a quantifier is greedy
    private static String pattern(IrRowPattern pattern)
    {
        return switch (pattern) {
            case IrAlternation alternation -> patterns("or", alternation.getPatterns());
            case IrConcatenation concatenation -> patterns("then", concatenation.getPatterns());
            case IrPermutation permutation -> patterns("permute", permutation.getPatterns());
            case IrExclusion exclusion -> patterns("exclude", List.of(exclusion.getPattern()));
            case IrQuantified quantified ->
                    patterns(quantified.getQuantifier() + " " + quantified.getQuantifier().isGreedy(), List.of(quantified.getPattern()));
            case IrLabel label -> labels(Set.of(label));
            case IrAnchor _, IrEmpty _ -> pattern.toString();
            default -> throw new IllegalArgumentException("Unknown kind of row pattern: " + pattern.getClass());
        };
    }

    private static String patterns(String tag, List<IrRowPattern> patterns)
    {
        return compose(tag, patterns.stream().map(RowPatterns::pattern).toList());
    }
}
