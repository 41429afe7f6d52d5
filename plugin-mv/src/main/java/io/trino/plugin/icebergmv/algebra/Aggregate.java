package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One row for each group. With no keys there is always exactly one.
 */
public record Aggregate(Relation input, List<Column> keys, Map<Column, Call> calls)
        implements Relation
{
    public static Aggregate distinct(Relation input, Collection<Column> keys)
    {
        return new Aggregate(input, ImmutableSet.copyOf(keys).asList(), ImmutableMap.of());
    }

    /**
     * Groups rows that are the same in these columns, and not merely equal.
     */
    public static Aggregate byIdentity(Relation rows, List<Column> columns, Map<Column, Call> calls)
    {
        Map<Column, Scalar> residues = new LinkedHashMap<>();
        columns.forEach(column -> Equality.residue(column).ifPresent(residue -> residues.put(new Column(residue.type()), residue)));
        return new Aggregate(Project.adding(rows, residues), Relation.concat(columns, residues.keySet()), calls);
    }

    @Override
    public List<Column> columns()
    {
        return Relation.concat(keys, calls.keySet());
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(input);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new Aggregate(replaced.getFirst(), keys, calls);
    }

    @Override
    public List<Scalar> scalars()
    {
        return Relation.concat(keys, calls.values().stream().flatMap(call -> call.scalars().stream()).toList());
    }
}
