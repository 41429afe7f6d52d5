package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.Type;

import static io.trino.plugin.icebergmv.common.reason.ReasonCode.CLOCK_FUNCTION;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.LIMIT_WITHOUT_AGGREGATE;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.UNSUPPORTED_TYPE;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.WINDOW_WITHOUT_PARTITION;

/**
 * Refuses the queries that could be bound, but that the rules cannot maintain or would always start over.
 */
final class Restrictions
{
    private Restrictions() {}

    static void check(Relation query)
    {
        query.descendants().forEach(Restrictions::checkClock);
        query.descendants().stream().flatMap(node -> node.columns().stream()).map(Column::type).forEach(Restrictions::checkType);
        checkOrdering(query);
    }

    private static void checkType(Type type)
    {
        if (!type.isComparable() && !TypeTraits.isSketch(type)) {
            throw new NotMaintainableException(
                    UNSUPPORTED_TYPE,
                    "The query has a column of type %s, whose values cannot be compared".formatted(type),
                    "Convert the values to varbinary or text");
        }
    }

    private static void checkClock(Relation node)
    {
        for (Scalar value : node.scalars()) {
            value.replace(leaf -> {
                if (leaf instanceof Scalar.Clock clock
                        && (!(node instanceof Filter) || clock.type() instanceof TimeType || clock.type() instanceof TimeWithTimeZoneType)) {
                    throw new NotMaintainableException(
                            CLOCK_FUNCTION,
                            "The query reads the clock through %s, other than as a date or timestamp in WHERE or HAVING".formatted(clock.sql()),
                            "Compute that value when reading the view");
                }
                return leaf;
            });
        }
    }

    /**
     * A subquery that takes its first row is looked up like any other, so only the rows outside subqueries count.
     */
    private static void checkOrdering(Relation node)
    {
        if (node instanceof Limit limit && ordersTableRows(limit.input())) {
            throw new NotMaintainableException(
                    LIMIT_WITHOUT_AGGREGATE,
                    "LIMIT or OFFSET applies to rows that are not aggregated",
                    "Apply it when reading the view, or keep the first rows of each group with row_number() OVER (PARTITION BY ...)");
        }
        if (node instanceof Window window && window.partition().isEmpty() && ordersTableRows(window.input())) {
            throw new NotMaintainableException(
                    WINDOW_WITHOUT_PARTITION,
                    "A window function has no PARTITION BY, and its rows are not aggregated",
                    "Add PARTITION BY, or apply the function when reading the view");
        }
        (node instanceof Correlated correlated ? ImmutableList.of(correlated.input()) : node.inputs()).forEach(Restrictions::checkOrdering);
    }

    private static boolean ordersTableRows(Relation rows)
    {
        return Derivation.scanCount(rows) > 0 && rows.descendants().stream().noneMatch(Aggregate.class::isInstance);
    }
}
