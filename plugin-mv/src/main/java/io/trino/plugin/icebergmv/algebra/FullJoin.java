package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;
import java.util.Map;

/**
 * @param keys for equalities among the conjuncts, a column with the value of whichever side is present
 */
public record FullJoin(Relation left, Relation right, List<Scalar> conjuncts, Map<Column, Scalar.Equal> keys)
        implements Relation
{
    @Override
    public List<Column> columns()
    {
        return Relation.concat(Relation.concat(left.columns(), right.columns()), keys.keySet());
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(left, right);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new FullJoin(replaced.get(0), replaced.get(1), conjuncts, keys);
    }

    @Override
    public List<Scalar> scalars()
    {
        return conjuncts;
    }
}
