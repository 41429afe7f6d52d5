package io.trino.plugin.icebergmv.algebra;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Joins its inputs from left to right. Without statistics, Trino holds each right side in memory.
 */
public record InnerJoin(List<Relation> inputs, List<Scalar> conjuncts)
        implements Relation
{
    @Override
    public List<Column> columns()
    {
        return inputs.stream().flatMap(input -> input.columns().stream()).collect(toImmutableList());
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new InnerJoin(replaced, conjuncts);
    }

    @Override
    public List<Scalar> scalars()
    {
        return conjuncts;
    }
}
