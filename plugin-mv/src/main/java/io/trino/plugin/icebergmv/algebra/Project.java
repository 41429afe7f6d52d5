package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;

/**
 * @param assignments each output column's value; a column that passes through is its own value
 */
public record Project(Relation input, Map<Column, Scalar> assignments)
        implements Relation
{
    public static Project of(Relation input, List<Column> columns, List<? extends Scalar> values)
    {
        Map<Column, Scalar> assignments = new LinkedHashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            assignments.put(columns.get(i), values.get(i));
        }
        return new Project(input, ImmutableMap.copyOf(assignments));
    }

    public static Project keeping(Relation input, Collection<Column> columns)
    {
        return of(input, ImmutableList.copyOf(columns), ImmutableList.copyOf(columns));
    }

    /**
     * Gives each value a new column, in order.
     */
    public static Project computing(Relation input, List<? extends Scalar> values)
    {
        return of(input, Column.like(values), values);
    }

    /**
     * Keeps the input's columns and adds others.
     */
    public static Relation adding(Relation input, Map<Column, ? extends Scalar> added)
    {
        if (added.isEmpty()) {
            return input;
        }
        return of(input, Relation.concat(input.columns(), added.keySet()), Relation.<Scalar>concat(input.columns(), added.values()));
    }

    public static Relation addingNulls(Relation input, Collection<Column> added)
    {
        return adding(input, added.stream().collect(toImmutableMap(column -> column, column -> nullOf(column.type()))));
    }

    public boolean passes(Column column)
    {
        return column.equals(assignments.get(column));
    }

    @Override
    public List<Column> columns()
    {
        return ImmutableList.copyOf(assignments.keySet());
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(input);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new Project(replaced.getFirst(), assignments);
    }

    @Override
    public List<Scalar> scalars()
    {
        return ImmutableList.copyOf(assignments.values());
    }
}
