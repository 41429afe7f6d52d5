package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IsNull;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.OUTER_JOIN;
import static io.trino.spi.function.OperatorType.LESS_THAN;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.sql.ir.IrExpressions.not;

/**
 * How the rows of inner joins are had from a view of outer joins.
 *
 * @param filters drop the stored rows that stand for padded rows alone
 * @param aggregates the stored ones that hold no padded row in the groups that are left
 * @param wholeGroups whether those groups have no padded row at all
 */
record InnerJoinRows(List<Expression> filters, Map<Symbol, AggregateCall> aggregates, boolean wholeGroups)
{
    /**
     * @param stored the plan's symbol for each of the view's columns
     * @throws Rejection if the view does not show which rows found a match
     */
    static InnerJoinRows of(Planning planning, Subplan subplan, ViewPattern view, Facts viewFacts, UnaryOperator<Symbol> stored)
    {
        List<Expression> filters = new ArrayList<>();
        Map<Symbol, AggregateCall> aggregates = new LinkedHashMap<>(view.groups().map(ViewPattern.Groups::aggregates).orElse(Map.of()));
        boolean wholeGroups = true;
        for (ViewPattern.Padding padding : view.paddings()) {
            // A marker is NULL on padded rows, and on no row that the query wants
            Optional<Symbol> marker = padding.markers().stream().filter(column -> subplan.facts().get().isNonNull(view.rows().resolve(column))).findFirst();
            if (marker.isPresent()) {
                filters.add(not(planning.metadata(), new IsNull(stored.apply(marker.get()).toSymbolReference())));
            }
            else {
                aggregates.keySet().retainAll(padding.unaffected());
                wholeGroups = false;
            }
        }
        if (!wholeGroups) {
            Symbol matches = aggregates.entrySet().stream()
                    .filter(aggregate -> countsMatchedRows(aggregate.getValue(), viewFacts))
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElseThrow(() -> OUTER_JOIN.because(
                            "The query has an inner join, and the view's outer join does not show which rows found a match. " +
                                    "Store the join column of its optional side, or its count"));
            filters.add(planning.operator(LESS_THAN, new Constant(BIGINT, 0L), stored.apply(matches).toSymbolReference()));
        }
        return new InnerJoinRows(filters, aggregates, wholeGroups);
    }

    private static boolean countsMatchedRows(AggregateCall call, Facts viewFacts)
    {
        return call.traits().split() == Split.COUNT && call.filter().isEmpty() && viewFacts.isNonNull(call.arguments().getFirst());
    }
}
