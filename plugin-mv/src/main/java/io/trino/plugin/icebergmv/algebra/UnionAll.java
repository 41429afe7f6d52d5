package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.Collection;
import java.util.List;

/**
 * @param inputs relations that each have all of the columns
 */
public record UnionAll(List<Relation> inputs, List<Column> columns)
        implements Relation
{
    public static Relation of(List<Relation> inputs, Collection<Column> columns)
    {
        return inputs.size() == 1 ? inputs.getFirst() : new UnionAll(ImmutableList.copyOf(inputs), ImmutableList.copyOf(columns));
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new UnionAll(replaced, columns);
    }
}
