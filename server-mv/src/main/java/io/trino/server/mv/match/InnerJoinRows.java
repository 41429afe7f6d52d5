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
import java.util.function.Function;
import java.util.function.UnaryOperator;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.OUTER_JOIN;
import static io.trino.spi.function.OperatorType.LESS_THAN;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.sql.ir.IrExpressions.not;
import static io.trino.sql.ir.IrUtils.or;

/**
 * How a view of outer joins gives the rows of joins that pad fewer sides.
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
        Function<Symbol, Expression> isNull = column -> new IsNull(stored.apply(column).toSymbolReference());
        boolean wholeGroups = true;
        for (ViewPattern.Padding padding : view.paddings()) {
            Optional<Symbol> marker = markerOf(padding, subplan, view);
            if (marker.isPresent()) {
                filters.add(not(planning.metadata(), isNull.apply(marker.get())));
            }
            else if (padding.pair().isPresent()) {
                filters.add(or(not(planning.metadata(), isNull.apply(padding.pair().get().own())), isNull.apply(padding.pair().get().other())));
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
                            "The view's outer join pads rows that the query's join does not, and nothing stored tells them apart. " +
                                    "Store a column of the padded side that the join or a filter requires to be non-null, or its count"));
            filters.add(planning.operator(LESS_THAN, new Constant(BIGINT, 0L), stored.apply(matches).toSymbolReference()));
        }
        return new InnerJoinRows(filters, aggregates, wholeGroups);
    }

    /**
     * A stored column that is NULL on padded rows, and on no row that the query wants.
     */
    static Optional<Symbol> markerOf(ViewPattern.Padding padding, Subplan subplan, ViewPattern view)
    {
        return padding.markers().stream().filter(column -> subplan.facts().get().isNonNull(view.rows().resolve(column))).findFirst();
    }

    private static boolean countsMatchedRows(AggregateCall call, Facts viewFacts)
    {
        return call.traits().split() == Split.COUNT && call.filter().isEmpty() && viewFacts.isNonNull(call.arguments().getFirst());
    }
}
