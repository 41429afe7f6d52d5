package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;

import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * One row for each group. With no keys there is always exactly one.
 */
public record Aggregate(Relation input, List<Column> keys, Map<Column, Call> calls)
        implements Relation
{
    public static Aggregate distinct(Relation input, Collection<Column> keys)
    {
        return new Aggregate(input, ImmutableSet.copyOf(keys).asList(), ImmutableMap.of());
    }

    @Override
    public List<Column> columns()
    {
        return Relation.concat(keys, calls.keySet());
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(input);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new Aggregate(replaced.getFirst(), keys, calls);
    }

    @Override
    public List<Scalar> scalars()
    {
        return Relation.concat(keys, calls.values().stream().flatMap(call -> call.scalars().stream()).toList());
    }
}
