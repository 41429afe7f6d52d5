package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.incremental.StateDepth;

import java.util.List;
import java.util.Map;

import static java.lang.String.join;

/**
 * What in a query makes a refresh go back to the sources for the groups that a change touches.
 */
final class RecomputedGroups
{
    static final Reason NESTED = reason(
            "An aggregate, INTERSECT or EXCEPT lies under a join, a union or a subquery, where it has no stored state",
            "Keep its groups small, or move it into a materialized view of its own");
    static final Reason CLOCK = reason("A condition on the groups reads the clock", "Apply that condition when reading the view");

    private RecomputedGroups() {}

    /**
     * For the query's top aggregate.
     */
    static Reason byCalls(Aggregate aggregate)
    {
        List<String> unmerged = aggregate.calls().entrySet().stream()
                .filter(call -> GroupState.mergeable(new Aggregate(aggregate.input(), aggregate.keys(), Map.ofEntries(call)), StateDepth.EXTENDED).isEmpty())
                .map(call -> call.getValue().function())
                .distinct()
                .toList();
        if (!unmerged.isEmpty()) {
            return reason(
                    "A change cannot be merged into the value of %s as the query uses it".formatted(join(", ", unmerged)),
                    "Keep groups small, or use functions that merge, such as count, sum, avg, min, max, max_by, stddev and approx_distinct");
        }
        if (aggregate.calls().values().stream().anyMatch(Call::distinct)) {
            return reason(
                    "An aggregate has DISTINCT, whose values are not stored",
                    "Sort the source by the distinct column, or group by it and aggregate when reading the view");
        }
        return reason(
                "The aggregate reads or stores values that cannot be compared exactly, such as sums of floating-point numbers or rows that sort alike",
                "Keep groups small, or use decimals and orders with no ties under the aggregate");
    }

    private static Reason reason(String cause, String fix)
    {
        return new Reason(ReasonCode.RECOMPUTES_GROUPS, cause + ". So a refresh reads the sources for each group that a change touches", fix);
    }
}
