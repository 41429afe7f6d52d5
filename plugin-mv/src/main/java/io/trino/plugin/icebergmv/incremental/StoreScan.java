package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;

import java.util.List;

/**
 * The rows that stores hold, as a relation.
 *
 * @param values in the order of {@link WriteColumns#values}
 * @param store the {@link Store#tag} of each row
 */
public record StoreScan(Relation rows, List<Column> values, Column store, Column rowId)
{
    public StoreScan withRows(Relation newRows)
    {
        return new StoreScan(newRows, values, store, rowId);
    }
}
