package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;

/**
 * Each left row, with its matches or with NULLs.
 */
public record LeftJoin(Relation left, Relation right, List<Scalar> conjuncts, BuildSide buildSide)
        implements Relation
{
    /**
     * The input that Trino is to hold in memory.
     */
    public enum BuildSide
    {
        /**
         * Written as a right join, so that the left rows can prune the scan of the right ones.
         */
        LEFT,
        RIGHT,
    }

    public boolean leftIsSmall()
    {
        return buildSide == BuildSide.LEFT;
    }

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
        return new LeftJoin(replaced.get(0), replaced.get(1), conjuncts, buildSide);
    }

    @Override
    public List<Scalar> scalars()
    {
        return conjuncts;
    }
}
