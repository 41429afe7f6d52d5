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
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.state.Strategies;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.Type;

import java.util.List;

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

    static void check(Strategies.Choice choice)
    {
        List<Relation> nodes = Stored.withDefinitions(choice.strategy().query());
        nodes.forEach(Restrictions::checkClock);
        nodes.stream().flatMap(node -> node.columns().stream()).map(Column::type).forEach(Restrictions::checkType);
        checkOrdering(choice.rankedRows().orElse(choice.strategy().query()));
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
                    "Rows that are not aggregated have an OFFSET without a LIMIT or with ties, or a LIMIT and values that cannot be compared exactly",
                    "Apply it when reading the view");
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
        return !Derivation.scans(rows).isEmpty() && rows.descendants().stream().noneMatch(node -> node instanceof Aggregate || node instanceof Stored);
    }
}
