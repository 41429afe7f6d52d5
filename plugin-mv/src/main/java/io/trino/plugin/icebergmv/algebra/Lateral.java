package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;

/**
 * @param outer whether a row with no match is kept
 */
public record Lateral(Relation input, Relation query, List<Scalar> conjuncts, boolean outer)
        implements Correlated
{
    public static Lateral crossJoin(Relation input, Relation query)
    {
        return new Lateral(input, query, ImmutableList.of(), false);
    }

    public static Lateral leftJoin(Relation input, Relation query, List<Scalar> conjuncts)
    {
        return new Lateral(input, query, conjuncts, true);
    }

    @Override
    public List<Column> columns()
    {
        return Relation.concat(input.columns(), query.columns());
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new Lateral(replaced.get(0), replaced.get(1), conjuncts, outer);
    }

    @Override
    public List<Scalar> scalars()
    {
        return conjuncts;
    }
}
