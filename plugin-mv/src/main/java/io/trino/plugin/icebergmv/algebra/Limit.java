package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;
import java.util.OptionalLong;

public record Limit(Relation input, List<SortKey> order, long offset, OptionalLong count, boolean withTies)
        implements Relation
{
    @Override
    public List<Column> columns()
    {
        return input.columns();
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(input);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new Limit(replaced.getFirst(), order, offset, count, withTies);
    }

    @Override
    public List<Scalar> scalars()
    {
        return SortKey.values(order);
    }
}
