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

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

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
 * The stores and columns of a {@link Program}, and the ways to make its rows. The values are the view's declared columns, then its state,
 * and then the columns of any further stores.
 */
public final class WriteColumns
{
    private final List<Column> values;
    private final Column store;
    private final Column action;
    private final Column rowId;
    private final List<Store> stores;

    private WriteColumns(List<Column> values, Column store, Column action, Column rowId, List<Store> stores)
    {
        this.values = values;
        this.store = store;
        this.action = action;
        this.rowId = rowId;
        this.stores = stores;
    }

    private static WriteColumns of(List<Type> types, List<String> storeNames)
    {
        List<Column> values = types.stream().map(Column::new).toList();
        List<Store> stores = storeNames.stream().map(name -> new Store(storeNames.indexOf(name), name, values)).toList();
        return new WriteColumns(values, new Column(TINYINT), new Column(TINYINT), new Column(ROW_ID_TYPE), stores);
    }

    /**
     * For a view that is maintained incrementally.
     */
    public static WriteColumns withHiddenRows(List<? extends Scalar> values)
    {
        return of(values.stream().map(Scalar::type).toList(), List.of(Store.ROWS, Store.HIDDEN));
    }

    public static WriteColumns withoutState(List<Type> declaredTypes)
    {
        return of(declaredTypes, List.of(Store.ROWS));
    }

    /**
     * The same columns, for rows that all go to one private store.
     */
    public WriteColumns asStore(String name)
    {
        return new WriteColumns(values, store, action, rowId, List.of(new Store(0, name, values)));
    }

    /**
     * With further stores, whose values follow these.
     */
    WriteColumns with(List<Store> others)
    {
        List<Column> allValues = new ArrayList<>(values);
        List<Store> allStores = new ArrayList<>(stores);
        for (Store other : others) {
            allValues.addAll(other.columns());
            allStores.add(new Store(allStores.size(), other.name(), other.columns()));
        }
        return new WriteColumns(List.copyOf(allValues), store, action, rowId, List.copyOf(allStores));
    }

    /**
     * With a last value that no store holds.
     */
    public WriteColumns withValue(Column value)
    {
        return new WriteColumns(Relation.concat(values, List.of(value)), store, action, rowId, stores);
    }

    /**
     * Writes that have some of these values, with NULL for the rest.
     */
    Project widen(Relation writes, WriteColumns own, Scalar newStore)
    {
        Set<Column> present = Set.copyOf(own.values());
        List<Scalar> padded = values.stream().map(value -> present.contains(value) ? value : untypedNull(value)).toList();
        return write(writes, padded, newStore, own.action(), own.rowId());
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

    public Project write(Relation input, List<? extends Scalar> newValues, Scalar newStore, Scalar newAction, Scalar newRowId)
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
    public Relation restate(Relation input, List<? extends Scalar> newValues, Scalar isNew, Scalar insertion, Scalar visible, Scalar oldStore)
    {
        return write(input, newValues, ifElse(isNew, storeIf(visible), oldStore), ifElse(isNew, insertion, CARRY.tag()), nullOf(ROW_ID_TYPE));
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
        if (!areMatchable()) {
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

    /**
     * The same new rows, of which those that are stored already stay in their store.
     */
    public Relation restate(StoreScan old, Relation inserts)
    {
        Column held = new Column(BIGINT);
        Column wanted = new Column(BIGINT);
        Column oldStore = new Column(TINYINT);
        Column newStore = new Column(TINYINT);
        Relation groups = Aggregate.byIdentity(UnionAll.of(ImmutableList.of(delete(old), inserts), all()), values, ImmutableMap.of(
                held, Call.of("count").where(isNotNull(rowId)),
                wanted, Call.of("count").where(isNull(rowId)),
                oldStore, Call.of("min", store).where(isNotNull(rowId)),
                newStore, Call.of("min", store).where(isNull(rowId))));
        Column copy = new Column(BIGINT);
        Scalar isNew = sql(BOOLEAN, "(? > ?)", copy, held);
        // Each value depends on the copy, or Trino would push a query's filters down to the rows that are gone
        return write(
                Unnest.repeating(groups, wanted, copy),
                Lists.transform(values, value -> onlyIf(sql(BOOLEAN, "(? > 0)", copy), value)),
                ifElse(isNew, newStore, oldStore),
                ifElse(isNew, INSERT.tag(), CARRY.tag()),
                nullOf(ROW_ID_TYPE));
    }

    /**
     * Whether stored rows can be told by their values.
     */
    public boolean areMatchable()
    {
        return types().stream().allMatch(Equality::isMatchable);
    }

    private List<Scalar> nulls()
    {
        return values.stream().map(WriteColumns::untypedNull).toList();
    }

    // SQL cannot spell every type that a view can have
    private static Scalar untypedNull(Column value)
    {
        return sql(value.type(), "NULL");
    }
}
