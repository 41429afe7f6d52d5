package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;
import java.util.Optional;

/**
 * Adds the value of a subquery expression to each row.
 *
 * @param selected the columns of the subquery's select list
 * @param operator the SQL between the operand and the subquery, such as {@code EXISTS}, {@code IN} or {@code > ALL}; empty for a scalar subquery
 */
public record Subquery(Relation input, Optional<Scalar> operand, String operator, Relation query, List<Column> selected, Column result)
        implements Correlated
{
    public static final String EXISTS = "EXISTS";
    public static final String IN = "IN";

    public boolean isScalar()
    {
        return operator.isEmpty();
    }

    @Override
    public List<Column> columns()
    {
        return Relation.concat(input.columns(), ImmutableList.of(result));
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new Subquery(replaced.get(0), operand, operator, replaced.get(1), selected, result);
    }

    @Override
    public List<Scalar> scalars()
    {
        return Relation.concat(operand.stream().toList(), selected);
    }
}
