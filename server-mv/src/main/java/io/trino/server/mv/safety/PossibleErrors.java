package io.trino.server.mv.safety;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.BaseScan;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.CorrelatedJoinNode;
import io.trino.sql.planner.plan.EnforceSingleRowNode;
import io.trino.sql.planner.plan.GroupIdNode;
import io.trino.sql.planner.plan.PatternRecognitionNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.PlanNodeId;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.SortNode;
import io.trino.sql.planner.plan.TableFunctionNode;
import io.trino.sql.planner.plan.TableScanNode;
import io.trino.sql.planner.plan.UnionNode;
import io.trino.sql.planner.plan.UnnestNode;
import io.trino.sql.planner.plan.ValuesNode;
import io.trino.sql.planner.plan.WindowNode;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

import static io.trino.server.mv.expression.Expressions.references;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressionsNonRecursive;
import static io.trino.sql.planner.optimizations.QueryCardinalityUtil.isAtMostScalar;
import static java.util.Objects.requireNonNull;

/**
 * What could fail when a view's query runs on rows that no refresh has seen: the change since, or a range that the view
 * leaves out. It holds nothing that is valid in one query only.
 */
public final class PossibleErrors
{
    // The product of its tables' sizes says little of a join, and none that is worth storing has more rows than this
    private static final double MAX_ROWS = 1e12;

    private final List<Input> inputs = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private final Set<Symbol> groupIds = new HashSet<>();
    private boolean makesRows;

    private record Input(String tableId, Map<Symbol, String> bounded) {}

    /**
     * @param forResult whether it runs on no row that a filter, a join or a limit drops later
     */
    private record Step(Optional<Symbol> symbol, ToDoubleFunction<Magnitudes> value, boolean forResult) {}

    public PossibleErrors(Planning planning, PlanNode plan, List<BaseScan> scans)
    {
        this(planning, plan, scans, Set.of());
    }

    /**
     * @param ignored the symbols whose own computation is taken not to fail
     */
    PossibleErrors(Planning planning, PlanNode plan, List<BaseScan> scans, Set<Symbol> ignored)
    {
        visit(planning, plan, Maps.uniqueIndex(scans, scan -> scan.node().getId()), true);
        steps.removeIf(step -> step.symbol().filter(ignored::contains).isPresent());
    }

    /**
     * @param scans the query's scans of the view's tables, with their rows
     * @param resultIsWanted whether the query itself computes each of the view's rows and columns, and so would meet their errors
     */
    public boolean arePossible(Planning planning, ColumnBounds bounds, Map<BaseScan, Long> scans, boolean resultIsWanted)
    {
        Map<String, BaseScan> byTable = new HashMap<>();
        scans.keySet().forEach(scan -> byTable.put(scan.tableId(), scan));
        Function<Input, BaseScan> scanOf = input -> requireNonNull(byTable.get(input.tableId()));
        // A table that the query omits adds no row, and only its types bound its values
        List<Input> scanned = inputs.stream().filter(input -> byTable.containsKey(input.tableId())).toList();

        // Two more for each table leave room for padded rows, unions and totals
        double product = 1;
        for (Input input : scanned) {
            product *= requireNonNull(scans.get(scanOf.apply(input))) + 2.0;
        }
        double rows = makesRows ? MAX_ROWS : Math.min(product, MAX_ROWS);
        if (!fails(new Magnitudes(planning.plannerContext(), rows), resultIsWanted)) {
            return false;
        }

        // The types alone prove nothing, so it is worth reading the tables' manifests
        Magnitudes magnitudes = new Magnitudes(planning.plannerContext(), rows);
        scanned.forEach(input -> bounds.magnitudes(scanOf.apply(input), input.bounded()).forEach(magnitudes::defineColumn));
        return fails(magnitudes, resultIsWanted);
    }

    private boolean fails(Magnitudes magnitudes, boolean resultIsWanted)
    {
        for (Step step : steps) {
            double magnitude = step.value().applyAsDouble(magnitudes);
            if (magnitude == Magnitudes.FAILS && !(resultIsWanted && step.forResult())) {
                return true;
            }
            step.symbol().ifPresent(symbol -> magnitudes.define(symbol, magnitude));
        }
        return false;
    }

    private void visit(Planning planning, PlanNode node, Map<PlanNodeId, BaseScan> scans, boolean forResult)
    {
        boolean dropsNothing = node instanceof ProjectNode || node instanceof AggregationNode || node instanceof GroupIdNode
                || node instanceof WindowNode || node instanceof UnionNode || node instanceof SortNode;
        node.getSources().forEach(source -> visit(planning, source, scans, forResult && dropsNothing));
        makesRows |= node instanceof UnnestNode || node instanceof ValuesNode || node instanceof TableFunctionNode || node instanceof GroupIdNode;

        BiConsumer<Symbol, ToDoubleFunction<Magnitudes>> define = (symbol, value) -> steps.add(new Step(Optional.of(symbol), value, forResult));
        Consumer<ToDoubleFunction<Magnitudes>> check = value -> steps.add(new Step(Optional.empty(), value, false));
        switch (node) {
            case TableScanNode _ -> {
                BaseScan scan = requireNonNull(scans.get(node.getId()));
                Map<Symbol, String> bounded = Maps.filterKeys(
                        scan.columnNames(planning),
                        symbol -> node.getOutputSymbols().contains(symbol) && Magnitudes.isBounded(symbol.type()));
                inputs.add(new Input(scan.tableId(), ImmutableMap.copyOf(bounded)));
            }
            case ProjectNode project -> project.getAssignments().assignments().forEach((symbol, value) ->
                    define.accept(symbol, isGroupingOperation(value) ? _ -> Double.MAX_VALUE : magnitudeOf(planning, value)));
            case GroupIdNode sets -> groupIds.add(sets.getGroupIdSymbol());
            case AggregationNode aggregation -> aggregation.getAggregations().forEach((symbol, call) ->
                    define.accept(symbol, SketchErrors.magnitudeOf(planning, aggregation, call)
                            .orElse(magnitudes -> magnitudes.of(call.getResolvedFunction(), call.getArguments()))));
            case WindowNode window -> window.getWindowFunctions().forEach((symbol, call) ->
                    define.accept(symbol, magnitudes -> magnitudes.of(call.getResolvedFunction(), call.getArguments())));
            case UnionNode union -> union.getSymbolMapping().asMap().forEach((symbol, branches) ->
                    define.accept(symbol, magnitudes -> references(branches).stream().mapToDouble(magnitudes::of).max().orElseThrow()));
            case CorrelatedJoinNode join -> check.accept(magnitudeOf(planning, join.getFilter()));
            case EnforceSingleRowNode single when !isAtMostScalar(single.getSource()) -> check.accept(_ -> Magnitudes.FAILS);
            case PatternRecognitionNode _ -> check.accept(_ -> Magnitudes.FAILS);
            default -> extractExpressionsNonRecursive(node).forEach(expression -> check.accept(magnitudeOf(planning, expression)));
        }
    }

    // Trino looks up grouping() in an array by the id of the grouping set, which nothing else can name
    private boolean isGroupingOperation(Expression value)
    {
        return !Collections.disjoint(groupIds, Expressions.symbols(List.of(value)));
    }

    private static ToDoubleFunction<Magnitudes> magnitudeOf(Planning planning, Expression expression)
    {
        Expression simple = simplify(planning, expression);
        return magnitudes -> magnitudes.of(simple);
    }
}
