package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;

import java.util.List;

/**
 * What a call with DISTINCT takes the distinct values of.
 */
record DistinctInput(Scalar argument, Scalar filter)
{
    static DistinctInput of(Call call)
    {
        return new DistinctInput(call.arguments().getFirst(), call.filter());
    }

    /**
     * Each group's keys, and last each of its values.
     */
    Aggregate valuesIn(Aggregate aggregate)
    {
        List<Column> keys = Relation.concat(aggregate.keys(), List.of(new Column(argument.type())));
        return Aggregate.distinct(Project.of(Filter.of(aggregate.input(), filter), keys, Relation.<Scalar>concat(aggregate.keys(), List.of(argument))), keys);
    }
}
