package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;

/**
 * @param leftIsSmall whether to write it as a right join, so that the left rows can prune the scan of the right ones
 */
public record LeftJoin(Relation left, Relation right, List<Scalar> conjuncts, boolean leftIsSmall)
        implements Relation
{
    @Override
    public List<Column> columns()
    {
        return Relation.concat(left.columns(), right.columns());
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(left, right);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new LeftJoin(replaced.get(0), replaced.get(1), conjuncts, leftIsSmall);
    }

    @Override
    public List<Scalar> scalars()
    {
        return conjuncts;
    }
}
