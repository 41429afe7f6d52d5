package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.UnionAll;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * The rows that stores hold, as a relation.
 *
 * @param values in the order of {@link WriteColumns#values}
 * @param store the {@link Store#tag} of each row
 */
public record StoreScan(Relation rows, List<Column> values, Column store, Column rowId)
{
    /**
     * @param stores have the same columns
     * @param sql names each as a table
     */
    public static StoreScan of(List<Store> stores, Function<Store, String> sql)
    {
        List<Column> values = Column.like(stores.getFirst().columns());
        Column store = new Column(TINYINT);
        Column rowId = new Column(Inputs.ROW_ID_TYPE);
        Map<Column, String> names = new LinkedHashMap<>();
        values.forEach(value -> names.put(value, Inputs.column(names.size())));
        names.put(rowId, Inputs.ROW_ID);
        List<Relation> reads = stores.stream().map(part -> Project.adding(new Read(sql.apply(part), names), Map.of(store, part.tag()))).toList();
        return new StoreScan(UnionAll.of(reads, reads.getFirst().columns()), values, store, rowId);
    }

    public StoreScan withRows(Relation newRows)
    {
        return new StoreScan(newRows, values, store, rowId);
    }
}
