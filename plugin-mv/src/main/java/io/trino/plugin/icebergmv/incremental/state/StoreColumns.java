package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.SqlPrinter;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.RowAction;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.Inputs.ROW_ID_TYPE;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * The columns of a view's stored rows, declared ones first, and the rows that a refresh query yields for them.
 */
public final class StoreColumns
{
    private final List<Column> values;
    private final Column action = new Column(TINYINT);
    private final Column rowId = new Column(ROW_ID_TYPE);

    public record Stored(Relation rows, List<Column> values, Column rowId, Column visible) {}

    StoreColumns(List<? extends Scalar> values)
    {
        this.values = Column.like(values);
    }

    static Scalar action(RowAction action)
    {
        return sql(TINYINT, action.sql());
    }

    public List<Type> types()
    {
        return values.stream().map(Column::type).collect(toImmutableList());
    }

    public Stored read(Inputs inputs)
    {
        List<Column> read = Column.like(values);
        Column readId = new Column(ROW_ID_TYPE);
        Column visible = new Column(BOOLEAN);
        ImmutableMap.Builder<Column, String> names = ImmutableMap.builder();
        for (int i = 0; i < read.size(); i++) {
            names.put(read.get(i), Inputs.column(i));
        }
        return new Stored(new Read(inputs.stored(), names.put(readId, Inputs.ROW_ID).put(visible, Inputs.VISIBLE).buildOrThrow()), read, readId, visible);
    }

    Relation write(Relation rows, List<? extends Scalar> written, Scalar writtenAction, Scalar writtenId)
    {
        return Project.of(rows, columns(), Relation.concat(written, ImmutableList.of(writtenAction, writtenId)));
    }

    Relation insert(Relation rows, List<? extends Scalar> written, Scalar visible)
    {
        return write(rows, written, insertion(visible), nullOf(ROW_ID_TYPE));
    }

    /**
     * All rows of the view, of which those that are not new stay as visible as they were.
     */
    Relation restate(Relation rows, List<? extends Scalar> written, Scalar isNew, Scalar visible, Scalar wasVisible)
    {
        return write(rows, written, ifElse(isNew, insertion(visible), ifElse(wasVisible, action(RowAction.CARRY), action(RowAction.INSERT_HIDDEN))), nullOf(ROW_ID_TYPE));
    }

    static Scalar insertion(Scalar visible)
    {
        return ifElse(visible, action(RowAction.INSERT), action(RowAction.INSERT_HIDDEN));
    }

    public Relation nothing()
    {
        return new Values(columns(), ImmutableList.of());
    }

    /**
     * Deletes stored rows and inserts others, except for those that are in both.
     */
    public Relation replace(Stored old, Relation inserts)
    {
        Relation all = UnionAll.of(ImmutableList.of(write(old.rows(), old.values(), action(RowAction.DELETE), old.rowId()), inserts), columns());
        if (!types().stream().allMatch(Equality::isMatchable)) {
            return all;
        }
        Column ids = new Column(new ArrayType(ROW_ID_TYPE));
        Column surplus = new Column(BIGINT);
        Column insertion = new Column(TINYINT);
        Relation groups = Aggregate.byIdentity(all, values, ImmutableMap.of(
                ids, Call.of("array_agg", rowId).where(isNotNull(rowId)),
                surplus, Call.of("sum", sql(INTEGER, "IF(? IS NULL, 1, -1)", rowId)),
                insertion, Call.of("min", action).where(isNull(rowId))));

        Column copy = new Column(BIGINT);
        Scalar deletes = sql(BOOLEAN, "(? < 0)", surplus);
        return write(
                Unnest.repeating(groups, sql(BIGINT, "abs(?)", surplus), copy),
                values,
                ifElse(deletes, action(RowAction.DELETE), insertion),
                onlyIf(deletes, sql(ROW_ID_TYPE, "?[?]", ids, copy)));
    }

    public String print(Relation writes)
    {
        List<String> names = IntStream.range(0, values.size()).mapToObj(Inputs::column).collect(toImmutableList());
        return SqlPrinter.print(writes, columns(), Relation.concat(names, ImmutableList.of("action", "row_id")));
    }

    private List<Column> columns()
    {
        return Relation.concat(values, ImmutableList.of(action, rowId));
    }
}
