package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.FullJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.WriteColumns;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.fieldsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.incremental.RowAction.CARRY;

/**
 * The pass that adds to a program the stored rows that it leaves alone, for files that are replaced or for a query that wants all rows.
 */
public final class CarriedRows
{
    private CarriedRows() {}

    /**
     * The program's deletes from these rows become omissions.
     */
    public static Program add(Program program, Technique technique, StoreScan stored)
    {
        WriteColumns columns = program.columns();
        if (technique == Technique.APPEND_ONLY) {
            return program.plus(columns.carry(stored));
        }

        List<Scalar> storedId = fieldsOf(stored.rowId());
        List<Scalar> deletedId = fieldsOf(columns.rowId());
        List<Scalar> sameRow = List.of(new Scalar.Equal(storedId.get(0), deletedId.get(0)), new Scalar.Equal(storedId.get(1), deletedId.get(1)));
        Scalar isWrite = isNull(stored.store());
        Relation unmatched = Filter.of(new FullJoin(stored.rows(), program.writes(), sameRow, Map.of()), or(isWrite, isNull(columns.action())));

        Map<Column, Scalar> outputs = new LinkedHashMap<>();
        Streams.forEachPair(columns.values().stream(), stored.values().stream(), (value, old) -> outputs.put(value, ifElse(isWrite, value, old)));
        outputs.put(columns.store(), ifElse(isWrite, columns.store(), stored.store()));
        outputs.put(columns.action(), ifElse(isWrite, columns.action(), CARRY.tag()));
        outputs.put(columns.rowId(), columns.rowId());
        program.violations().forEach(violated -> outputs.put(violated, coalesce(violated, FALSE)));
        return program.withWrites(new Project(unmatched, outputs));
    }
}
