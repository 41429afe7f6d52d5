package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;

public record Filter(Relation input, List<Scalar> conjuncts)
        implements Relation
{
    public static Relation of(Relation input, List<Scalar> conjuncts)
    {
        return conjuncts.isEmpty() || conjuncts.equals(ImmutableList.of(TRUE)) ? input : new Filter(input, conjuncts);
    }

    public static Relation of(Relation input, Scalar condition)
    {
        return of(input, ImmutableList.of(condition));
    }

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
        return new Filter(replaced.getFirst(), conjuncts);
    }

    @Override
    public List<Scalar> scalars()
    {
        return conjuncts;
    }
}
