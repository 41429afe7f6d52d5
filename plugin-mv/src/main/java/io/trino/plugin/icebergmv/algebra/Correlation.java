package io.trino.plugin.icebergmv.algebra;

import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.Set;

import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Finds the columns that a relation reads from a query around it.
 */
public final class Correlation
{
    private final IdentityHashMap<Relation, Set<Column>> known = new IdentityHashMap<>();

    public Set<Column> outerColumns(Relation relation)
    {
        Set<Column> columns = known.get(relation);
        if (columns == null) {
            columns = new LinkedHashSet<>(columnsOf(relation.scalars()));
            for (Relation input : relation.inputs()) {
                columns.addAll(outerColumns(input));
            }
            for (Relation input : relation.inputs()) {
                input.columns().forEach(columns::remove);
            }
            known.put(relation, columns);
        }
        return columns;
    }

    public boolean isClosed(Relation relation)
    {
        return outerColumns(relation).isEmpty();
    }
}
