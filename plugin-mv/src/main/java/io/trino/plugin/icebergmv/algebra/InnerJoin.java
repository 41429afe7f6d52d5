package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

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

    /**
     * The column itself, and then the columns that have exactly its value in every joined row.
     */
    public Set<Column> equivalents(Column column)
    {
        return TypeTraits.equalMeansIdentical(column.type()) ? equalTo(column) : ImmutableSet.of(column);
    }

    /**
     * The same for columns whose values are equal, and may yet differ.
     */
    public Set<Column> equalTo(Column column)
    {
        Set<Column> found = new LinkedHashSet<>(ImmutableList.of(column));
        boolean grew = true;
        while (grew) {
            grew = false;
            for (Scalar conjunct : conjuncts) {
                if (conjunct instanceof Scalar.Equal(Column left, Column right) && (found.contains(left) || found.contains(right))) {
                    grew |= found.addAll(ImmutableList.of(left, right));
                }
            }
        }
        return found;
    }
}
