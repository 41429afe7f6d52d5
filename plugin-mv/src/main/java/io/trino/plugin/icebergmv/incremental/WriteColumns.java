package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.Inputs.ROW_ID_TYPE;
import static io.trino.plugin.icebergmv.incremental.RowAction.CARRY;
import static io.trino.plugin.icebergmv.incremental.RowAction.DELETE;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * The stores and columns of a {@link Program}, and the ways to make its rows. The values are the view's declared columns, and then its state.
 */
public final class WriteColumns
{
    private final List<Column> values;
    private final Column store = new Column(TINYINT);
    private final Column action = new Column(TINYINT);
    private final Column rowId = new Column(ROW_ID_TYPE);
    private final List<Store> stores;

    private WriteColumns(List<Type> types, List<String> storeNames)
    {
        this.values = types.stream().map(Column::new).toList();
        this.stores = storeNames.stream().map(name -> new Store(storeNames.indexOf(name), name, values)).toList();
    }

    /**
     * For a view that is maintained incrementally.
     */
    public static WriteColumns withHiddenRows(List<? extends Scalar> values)
    {
        return new WriteColumns(values.stream().map(Scalar::type).toList(), List.of(Store.ROWS, Store.HIDDEN));
    }

    public static WriteColumns withoutState(List<Type> declaredTypes)
    {
        return new WriteColumns(declaredTypes, List.of(Store.ROWS));
    }

    public List<Store> stores()
    {
        return stores;
    }

    public Store rows()
    {
        return findStore(Store.ROWS).orElseThrow();
    }

    public Optional<Store> findStore(String name)
    {
        return stores.stream().filter(candidate -> candidate.name().equals(name)).findFirst();
    }

    public List<Column> values()
    {
        return values;
    }

    public List<Type> types()
    {
        return Lists.transform(values, Column::type);
    }

    public Column store()
    {
        return store;
    }

    public Column action()
    {
        return action;
    }

    public Column rowId()
    {
        return rowId;
    }

    public List<Column> all()
    {
        return Relation.concat(values, List.of(store, action, rowId));
    }

    /**
     * The view's own store where the condition holds, and the hidden one elsewhere.
     */
    public Scalar storeIf(Scalar visible)
    {
        return visible.equals(TRUE) ? rows().tag() : ifElse(visible, rows().tag(), findStore(Store.HIDDEN).orElseThrow().tag());
    }

    public Relation write(Relation input, List<? extends Scalar> newValues, Scalar newStore, Scalar newAction, Scalar newRowId)
    {
        return Project.of(input, all(), Relation.concat(newValues, List.of(newStore, newAction, newRowId)));
    }

    public Relation insert(Relation input, List<? extends Scalar> newValues, Scalar visible)
    {
        return write(input, newValues, storeIf(visible), INSERT.tag(), nullOf(ROW_ID_TYPE));
    }

    public Relation carry(StoreScan stored)
    {
        return write(stored.rows(), stored.values(), stored.store(), CARRY.tag(), nullOf(ROW_ID_TYPE));
    }

    public Relation delete(StoreScan stored)
    {
        return write(stored.rows(), stored.values(), stored.store(), DELETE.tag(), stored.rowId());
    }

    /**
     * Deletes that read none of the rows' values.
     */
    public Relation deleteById(StoreScan stored)
    {
        return write(stored.rows(), nulls(), stored.store(), DELETE.tag(), stored.rowId());
    }

    /**
     * All rows of the view, of which those that are not new stay in their store.
     */
    public Relation restate(Relation input, List<? extends Scalar> newValues, Scalar isNew, Scalar visible, Scalar oldStore)
    {
        return write(input, newValues, ifElse(isNew, storeIf(visible), oldStore), ifElse(isNew, INSERT.tag(), CARRY.tag()), nullOf(ROW_ID_TYPE));
    }

    /**
     * No rows. Trino does not know the types of its values, so no expression may read them.
     */
    public Relation nothing()
    {
        return insert(new Values(List.of(), List.of()), nulls(), TRUE);
    }

    /**
     * Deletes stored rows and inserts others, except for those that are in both.
     */
    public Relation replace(StoreScan old, Relation inserts)
    {
        Relation both = UnionAll.of(ImmutableList.of(delete(old), inserts), all());
        if (!types().stream().allMatch(Equality::isMatchable)) {
            return both;
        }
        Column ids = new Column(new ArrayType(ROW_ID_TYPE));
        Column surplus = new Column(BIGINT);
        Column target = new Column(TINYINT);
        Relation groups = Aggregate.byIdentity(both, values, ImmutableMap.of(
                ids, Call.of("array_agg", rowId).where(isNotNull(rowId)),
                surplus, Call.of("sum", sql(INTEGER, "IF(? IS NULL, 1, -1)", rowId)),
                target, Call.of("min", store).where(isNull(rowId))));

        Column copy = new Column(BIGINT);
        Scalar deletes = sql(BOOLEAN, "(? < 0)", surplus);
        return write(
                Unnest.repeating(groups, sql(BIGINT, "abs(?)", surplus), copy),
                values,
                target,
                ifElse(deletes, DELETE.tag(), INSERT.tag()),
                onlyIf(deletes, sql(ROW_ID_TYPE, "?[?]", ids, copy)));
    }

    // SQL cannot spell every type that a view can have
    private List<Scalar> nulls()
    {
        return values.stream().map(value -> sql(value.type(), "NULL")).toList();
    }
}
