package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.incremental.Recomputed;
import io.trino.plugin.icebergmv.incremental.RowAction;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.state.StateColumns.Presented;

import java.util.List;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Rows with their new values beside their stored ones, and the ways to use such pairs.
 *
 * @param presented has {@link #EXISTS} and the stored columns, which are NULL for a new row
 * @param differs whether a row that is stored and still exists must be written again
 */
record MergedRows(StateColumns columns, Presented presented, StoreScan stored, Scalar differs, Loss loss)
{
    /**
     * False for a row that is gone.
     */
    static final Column EXISTS = new Column(BOOLEAN);
    private static final Column RECOMPUTED = new Column(BOOLEAN);

    /**
     * Adds rows that were computed from the sources, and so have no stored row beside them.
     */
    static Relation withRecomputed(Relation pairs, Relation recomputed, List<Column> columns, StoreScan stored)
    {
        Relation fresh = Project.adding(Project.addingNulls(recomputed, stored.rows().columns()), ImmutableMap.of(EXISTS, TRUE, RECOMPUTED, TRUE));
        return UnionAll.of(
                ImmutableList.of(Project.adding(pairs, ImmutableMap.of(RECOMPUTED, FALSE)), fresh),
                Relation.concat(Relation.concat(columns, stored.rows().columns()), ImmutableList.of(EXISTS, RECOMPUTED)));
    }

    /**
     * Writes of all rows, if all were merged.
     */
    Relation restate()
    {
        Scalar isNew = or(isNull(stored.store()), differs);
        // Trino would push a query's filter on a plain key down to the rows that are gone, where it may fail
        List<Scalar> values = IntStream.range(0, presented.values().size())
                .mapToObj(position -> onlyIf(columns.isKey(position) ? EXISTS : TRUE, presented.values().get(position)))
                .toList();
        return columns.writeColumns().restate(Filter.of(presented.rows(), EXISTS), values, isNew, insertion(), presented.visible(), stored.store());
    }

    /**
     * Deletes and inserts.
     */
    Relation patch()
    {
        Column deleting = new Column(BOOLEAN);
        return columns.writeColumns().write(
                oldAndNew(isNotNull(stored.rowId()), EXISTS, differs, deleting),
                oldOrNew(deleting, stored.values().size()),
                columns.writeColumns().storeIf(presented.visible()),
                ifElse(deleting, RowAction.DELETE.tag(), insertion()),
                onlyIf(deleting, stored.rowId()));
    }

    /**
     * The visible rows that came and went, with {@link Delta#WEIGHT}.
     *
     * @param outputs stand for the declared columns
     */
    Relation change(List<Column> outputs)
    {
        Scalar wasVisible = and(isNotNull(stored.store()), columns.isVisible(stored.values()));
        Scalar changed = or(IntStream.range(0, outputs.size())
                .filter(position -> !columns.isKey(position))
                .mapToObj(position -> StateColumns.mayDiffer(stored.values().get(position), presented.values().get(position)))
                .toList());
        Column removing = new Column(BOOLEAN);
        return Project.of(
                oldAndNew(wasVisible, isVisible(), changed, removing),
                Delta.withWeight(outputs),
                Relation.concat(oldOrNew(removing, outputs.size()), ImmutableList.of(ifElse(removing, integer(-1), integer(1)))));
    }

    /**
     * The visible rows, if all were merged.
     *
     * @param exposesKeys whether filters on the keys may pass down to the stored rows and the change, which has keys that no row ever had
     */
    Relation current(List<Column> outputs, boolean exposesKeys)
    {
        List<Scalar> values = IntStream.range(0, outputs.size())
                .mapToObj(position -> onlyIf(exposesKeys && columns.isKey(position) ? TRUE : isVisible(), presented.values().get(position)))
                .toList();
        return Project.of(Filter.of(presented.rows(), isVisible()), outputs, values);
    }

    private Scalar insertion()
    {
        Scalar insert = RowAction.INSERT.tag();
        return loss.recomputed() == Recomputed.RARE_GROUPS ? ifElse(RECOMPUTED, RowAction.INSERT_REREAD.tag(), insert) : insert;
    }

    private Scalar isVisible()
    {
        return and(EXISTS, presented.visible());
    }

    private Relation oldAndNew(Scalar was, Scalar is, Scalar difference, Column isOld)
    {
        Column changed = new Column(BOOLEAN);
        Relation compared = Project.adding(presented.rows(), ImmutableMap.of(changed, difference));
        return Filter.of(
                Unnest.of(compared, isOld, "ARRAY[true, false]"),
                ifElse(isOld, and(was, or(not(is), changed)), and(is, or(not(was), changed))));
    }

    private List<Scalar> oldOrNew(Column isOld, int count)
    {
        return IntStream.range(0, count).mapToObj(i -> ifElse(isOld, stored.values().get(i), presented.values().get(i))).toList();
    }
}
