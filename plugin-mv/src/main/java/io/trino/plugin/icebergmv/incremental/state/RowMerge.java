package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.RowAction;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.plugin.icebergmv.incremental.rule.Stability;
import io.trino.plugin.icebergmv.incremental.state.Strategy.Plan;
import io.trino.spi.type.UuidType;

import java.util.List;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Stores the rows alone, inserts those that the change adds, and finds those that it removes by their values.
 */
record RowMerge(Relation query, WriteColumns writeColumns, Technique technique)
        implements Strategy
{
    private static final String MISSING_ROW = "The view lacks a row that a source has lost. Refresh it with refresh_policy = 'FULL'";

    static boolean suits(Relation query)
    {
        return hasExactChange(query) && query.columns().stream().map(Column::type).allMatch(Equality::isMatchable);
    }

    static boolean hasExactChange(Relation query)
    {
        Stability stability = Stability.of(query);
        return stability.rowsRepeat() && stability.areExact(query.columns());
    }

    static Plan append(WriteColumns writeColumns, Delta delta, List<Column> columns)
    {
        return new Plan(writeColumns.insert(delta.rows(), columns, TRUE), Technique.APPEND_ONLY);
    }

    @Override
    public StateSignature signature()
    {
        return StateSignature.ROWS;
    }

    @Override
    public Relation recompute()
    {
        return writeColumns.insert(query, query.columns(), TRUE);
    }

    @Override
    public Plan update(Derivation derivation)
    {
        Delta delta = derivation.delta(query).orElseThrow();
        if (!delta.removes()) {
            return append(writeColumns, delta, query.columns());
        }

        Column total = new Column(BIGINT);
        Column id = new Column(UuidType.UUID);
        Scalar removed = sql(BOOLEAN, "(? < 0)", total);
        Relation changes = Project.adding(delta.totals(total), ImmutableMap.of(id, sql(id.type(), "uuid()")));
        StoreScan stored = derivation.inputs().stored();
        Relation matches = KeyJoin.left(
                changes,
                Equality.identity(query.columns()),
                stored.rows(),
                Equality.identity(stored.values()),
                stored.rowId(),
                removed);

        // Of several stored rows that are the same, only as many go as the change removes
        Column place = new Column(BIGINT);
        Column found = new Column(BIGINT);
        Relation numbered = new Window(matches, ImmutableList.of(id), ImmutableMap.of(
                place, Window.Over.of(Call.of("row_number"), ImmutableList.of()),
                found, Window.Over.of(Call.of("count", stored.rowId()), ImmutableList.of())));
        Column copies = new Column(BIGINT);
        Relation counted = Project.adding(numbered, ImmutableMap.of(copies, sql(
                BIGINT,
                "CASE WHEN ? > 0 THEN ? WHEN ? + ? < 0 THEN fail(" + Sql.literal(MISSING_ROW) + ") WHEN ? + ? <= 0 THEN 1 ELSE 0 END",
                total, total, total, found, total, place)));

        Relation writes = writeColumns.write(
                Unnest.repeating(counted, copies, new Column(BIGINT)),
                query.columns(),
                writeColumns.rows().tag(),
                ifElse(removed, RowAction.DELETE.tag(), RowAction.INSERT.tag()),
                stored.rowId());
        return new Plan(writes, technique);
    }
}
