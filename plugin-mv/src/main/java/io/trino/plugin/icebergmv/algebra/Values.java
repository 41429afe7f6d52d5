package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;

public record Values(List<Column> columns, List<List<Scalar>> rows)
        implements Relation
{
    public static Values oneEmptyRow()
    {
        return new Values(ImmutableList.of(), ImmutableList.of(ImmutableList.of()));
    }

    @Override
    public List<Scalar> scalars()
    {
        return rows.stream().flatMap(List::stream).collect(toImmutableList());
    }
}
