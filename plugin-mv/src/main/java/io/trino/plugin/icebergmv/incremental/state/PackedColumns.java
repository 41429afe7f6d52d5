package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Carries many columns as a few rows. Each of Trino's optimizers rebuilds a union, in a time that grows with the square of its width.
 *
 * @param carriers the columns to carry, with their values in terms of the original ones
 * @param unpacked the original columns that are not carried as they are, with their values in terms of the carriers
 */
record PackedColumns(Map<Column, Scalar> carriers, Map<Column, Scalar> unpacked)
{
    private static final int MAX_UNPACKED = 200;
    // A plan repeats a row's type wherever it reads a field, and a query that needs one field reads them all
    private static final int FIELDS = 16;

    static PackedColumns of(List<Column> columns)
    {
        List<Column> packed = columns.size() > MAX_UNPACKED ? columns.stream().filter(PackedColumns::canBeField).toList() : List.of();
        Map<Column, Scalar> carriers = new LinkedHashMap<>();
        Map<Column, Scalar> unpacked = new LinkedHashMap<>();
        for (List<Column> fields : Lists.partition(packed, FIELDS)) {
            Scalar row = Scalars.row(fields);
            Column carrier = new Column(row.type());
            carriers.put(carrier, row);
            Streams.forEachPair(fields.stream(), Scalars.fieldsOf(carrier).stream(), unpacked::put);
        }
        columns.stream().filter(column -> !unpacked.containsKey(column)).forEach(column -> carriers.put(column, column));
        return new PackedColumns(carriers, unpacked);
    }

    // A sketch must pass a union as bytes, and SQL cannot spell a row with a field of unknown type
    private static boolean canBeField(Column column)
    {
        return column.type().isComparable() && !column.type().getBaseName().equals("unknown");
    }
}
