package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.SortKey;

import java.util.ArrayList;
import java.util.List;

/**
 * Moves the expressions that can fail above a LIMIT that does not sort by them.
 * Trino does the same for the query, which then computes nothing for the rows past the limit.
 */
final class LateProjections
{
    private LateProjections() {}

    static Relation of(Relation relation)
    {
        Relation moved = relation.withInputs(relation.inputs().stream().map(LateProjections::of).toList());
        return moved instanceof Limit limit && new Correlation().isClosed(limit) ? lift(limit) : moved;
    }

    private static Relation lift(Limit limit)
    {
        if (!(limit.input() instanceof Project project) || !canFail(project)) {
            return limit;
        }
        List<SortKey> order = new ArrayList<>();
        for (SortKey key : limit.order()) {
            if (!(key.column().replace(project.assignments()) instanceof Column source)) {
                return limit;
            }
            order.add(new SortKey(source, key.ascending(), key.nullsFirst()));
        }
        return project.withInputs(List.of(lift(new Limit(project.input(), order, limit.offset(), limit.count(), limit.withTies()))));
    }

    private static boolean canFail(Relation rows)
    {
        return rows instanceof Project project && (project.scalars().stream().anyMatch(Scalar::canFail) || canFail(project.input()));
    }
}
