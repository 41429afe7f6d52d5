package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.algebra.Scalars.sql;

/**
 * Keeps the input's columns and adds others, whose SQL refers to the input by name. A user's expectation is such text.
 *
 * @param names of the input's columns that the text can see
 */
public record NamedProject(Relation input, Map<Column, String> names, Map<Column, Scalar> added)
        implements Relation
{
    /**
     * SQL that is printed as it stands, and needs no parentheses around it.
     */
    public static Scalar text(Type type, String sql)
    {
        return new Scalar.Fragment(ImmutableList.of(sql), ImmutableList.of(), type, Scalar.Fragment.Kind.FALLIBLE);
    }

    @Override
    public List<Column> columns()
    {
        return Relation.concat(input.columns(), added.keySet());
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(input);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new NamedProject(replaced.getFirst(), names, added);
    }

    @Override
    public List<Scalar> scalars()
    {
        return Relation.concat(names.keySet(), added.values());
    }
}
