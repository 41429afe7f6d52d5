package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import io.trino.spi.type.ArrayType;

import java.util.List;

import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * @param elements the columns that the collections give, and last their position if {@code withOrdinality}
 * @param outer whether a row with no elements is kept
 */
public record Unnest(Relation input, List<Scalar> collections, List<Column> elements, boolean withOrdinality, boolean outer)
        implements Relation
{
    private static final int LONGEST_SEQUENCE = 10_000;

    public static Unnest of(Relation input, Column element, String template, Scalar... arguments)
    {
        return new Unnest(input, ImmutableList.of(sql(new ArrayType(element.type()), template, arguments)), ImmutableList.of(element), false, false);
    }

    /**
     * The same rows, behind a node that Trino neither pushes expressions through nor judges the size of.
     */
    public static Unnest fence(Relation input)
    {
        return of(input, new Column(BOOLEAN), "ARRAY[true]");
    }

    /**
     * Repeats each row, up to a hundred million times, and not at all for a count below one.
     *
     * @param copy a {@code bigint} column that numbers a row's copies from one
     */
    public static Unnest repeating(Relation input, Scalar count, Column copy)
    {
        Column block = new Column(BIGINT);
        Relation blocks = of(input, block, "IF(? > 0, sequence(0, ? - 1, %s))".formatted(LONGEST_SEQUENCE), count, count);
        return of(blocks, copy, "sequence(? + 1, least(?, ? + %s))".formatted(LONGEST_SEQUENCE), block, count, block);
    }

    @Override
    public List<Column> columns()
    {
        return Relation.concat(input.columns(), elements);
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(input);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new Unnest(replaced.getFirst(), collections, elements, withOrdinality, outer);
    }

    @Override
    public List<Scalar> scalars()
    {
        return collections;
    }
}
