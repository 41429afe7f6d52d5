package io.trino.plugin.icebergmv.algebra;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;

public record SortKey(Column column, boolean ascending, boolean nullsFirst)
{
    public static SortKey descending(Column column)
    {
        return new SortKey(column, false, false);
    }

    public static List<Scalar> values(List<SortKey> order)
    {
        return order.stream().map(SortKey::column).collect(toImmutableList());
    }
}
