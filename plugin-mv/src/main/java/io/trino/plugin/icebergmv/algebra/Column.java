package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableSet;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * A column of a relation. It has no name, and equals only itself.
 */
public final class Column
        implements Scalar
{
    private final Type type;

    public Column(Type type)
    {
        this.type = type;
    }

    public static List<Column> like(List<? extends Scalar> values)
    {
        return values.stream().map(value -> new Column(value.type())).collect(toImmutableList());
    }

    @Override
    public Type type()
    {
        return type;
    }

    @Override
    public Set<Column> columns()
    {
        return ImmutableSet.of(this);
    }
}
