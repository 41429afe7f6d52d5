package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.match.LeafMappings.LeafMapping;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.AggregationNode;
import io.trino.sql.planner.plan.LimitNode;
import io.trino.sql.planner.plan.OffsetNode;
import io.trino.sql.planner.plan.PatternRecognitionNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TopNNode;
import io.trino.sql.planner.plan.WindowNode;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

import static com.google.common.collect.Iterables.concat;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.PARTIAL_RANGE_UNSAFE;
import static io.trino.server.mv.expression.Expressions.aggregateTraits;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.sql.ir.IrUtils.preOrder;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;

/**
 * Reads from the base tables rows that a view cannot supply, and gives them the view's form, so that the rest of the match need not tell them apart.
 */
record BaseRows(Planning planning, Subplan subplan, ViewPattern view, LeafMapping leafMapping)
{
    List<Leaf> covered()
    {
        return subplan.block().leaves().stream().filter(leafMapping::covers).toList();
    }

    /**
     * The query's predicates that can be applied to those rows.
     */
    List<Expression> local()
    {
        return subplan.block().predicates().stream()
                .filter(leafMapping::coversColumnsOf)
                .filter(predicate -> subplan.awaitedBy(planning, predicate).stream().allMatch(leafMapping::covers))
                .toList();
    }

    /**
     * @param implied the view's predicates that hold on all rows that the query wants
     * @param selection picks the rows among those
     * @param symbols for each stored column that is needed, its symbol in the plan
     * @param further other values to give beside them
     * @throws Rejection if the view's expressions cannot be computed in this query, or need not give the same rows again
     */
    Remainder remainder(List<Expression> implied, Expression selection, Map<Symbol, Symbol> symbols, Map<Symbol, Expression> further)
    {
        if (covered().stream().anyMatch(leaf -> searchFrom(leaf.node()).where(BaseRows::mayBreakTies).matches())) {
            throw PARTIAL_RANGE_UNSAFE.because(
                    "Some of the query's rows must come from the base tables, and a limit, window or aggregate could pick others than the view did. "
                            + "Widen the view's filter, or keep the query to whole periods");
        }
        Translator translator = new Translator(planning, new Facts(planning, List.of()));
        covered().forEach(leaf -> Plans.offerOutputs(leaf, translator));
        UnaryOperator<Expression> translation = expression -> translator.translate(expression)
                .filter(BaseRows::isBuiltIn)
                .orElseThrow(() -> Reasons.filterNotImplied(List.of(selection)));

        ImmutableMap.Builder<Symbol, Expression> values = ImmutableMap.<Symbol, Expression>builder().putAll(further);
        ImmutableMap.Builder<Symbol, AggregateCall> aggregates = ImmutableMap.builder();
        Map<Symbol, AggregateCall> storedAggregates = view.groups().map(ViewPattern.Groups::aggregates).orElse(Map.of());
        symbols.forEach((column, symbol) -> {
            AggregateCall call = storedAggregates.get(column);
            if (call != null) {
                aggregates.put(symbol, call.map(translation));
            }
            else {
                values.put(symbol, view.rows().resolve(column));
            }
        });
        List<Expression> predicates = ImmutableList.copyOf(concat(local(), implied, List.of(selection)));
        PlanBlock rows = new PlanBlock(covered(), predicates, values.buildOrThrow(), List.of()).map(translation);
        return new Remainder(predicates, rows, view.groups().isPresent(), aggregates.buildOrThrow(), onlyJoinsRows());
    }

    // An outer join of a table to itself can pick each key's latest row, which an append replaces
    private boolean onlyJoinsRows()
    {
        List<Leaf> parts = covered().stream().flatMap(JoinUses::withParts).toList();
        List<String> tables = parts.stream().filter(part -> part.content() instanceof Leaf.Table).map(Leaf::key).toList();
        long outerJoins = parts.stream().filter(part -> part.content() instanceof Leaf.OuterJoin).count();
        return tables.size() + outerJoins == parts.size() && (outerJoins == 0 || Set.copyOf(tables).size() == tables.size());
    }

    private static boolean mayBreakTies(PlanNode node)
    {
        return switch (node) {
            case LimitNode _, OffsetNode _, TopNNode _, WindowNode _, PatternRecognitionNode _ -> true;
            case AggregationNode groups ->
                    !groups.getAggregations().values().stream().allMatch(call -> aggregateTraits(call.getResolvedFunction()).ignoresOrderButForRounding());
            default -> false;
        };
    }

    // A routine in the view's expressions was resolved by another query, and cannot run in this one
    private static boolean isBuiltIn(Expression expression)
    {
        return preOrder(expression).noneMatch(part -> part instanceof Call && builtinName(part).isEmpty());
    }
}
