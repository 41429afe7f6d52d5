package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.SortKey;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.Recomputed;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Slice;
import io.trino.plugin.icebergmv.incremental.state.StateColumns.Presented;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.Type;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.IntPredicate;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.fieldsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.state.MergedRows.EXISTS;
import static io.trino.plugin.icebergmv.incremental.state.MergedRows.withRecomputed;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Stores the first rows of each partition, and merges the change into them. The sources are read only for a partition that runs out of rows.
 * <p>
 * A partition's stored rows are always a start of its rows in order. They are all of them if they are fewer than its depth.
 * Otherwise any row past the last is unknown, so deletes use up the runners-up, and lower the depth to what is left.
 *
 * @param depth the most places that are stored. If that is more than the query wants, each row has its partition's depth too
 * @param hasShortPartitions whether reading a partition's source rows costs less than finding out that it has run out
 */
record RankMerge(FirstRows ranking, long depth, StateColumns columns, boolean hasShortPartitions)
        implements Merging
{
    private static final Column DEPTH = new Column(BIGINT);
    private static final int RUNNERS_UP_IN_A_PARTITION = 2;
    private static final int MIN_RUNNERS_UP_OF_ALL_ROWS = 100;
    private static final int MAX_RUNNERS_UP_OF_ALL_ROWS = 10_000;

    static boolean suits(FirstRows ranking)
    {
        return RowMerge.suits(ranking.input()) && ranking.query().columns().stream().map(Column::type).allMatch(Type::isComparable);
    }

    static RankMerge of(FirstRows ranking, boolean hasRunnersUp)
    {
        long runnersUp = ranking.partition().isEmpty()
                ? Math.clamp(ranking.count(), MIN_RUNNERS_UP_OF_ALL_ROWS, MAX_RUNNERS_UP_OF_ALL_ROWS)
                : RUNNERS_UP_IN_A_PARTITION;
        StateColumns columns = new StateColumns(
                ranking.query().columns(),
                new Top(ranking.input(), hasRunnersUp ? ranking.above() : ranking.aboveWithoutBound()),
                ranking.input().columns(),
                hasRunnersUp ? List.of(DEPTH) : List.of(),
                Map.of(),
                true);
        return new RankMerge(ranking, ranking.count() + (hasRunnersUp ? runnersUp : 0), columns, false);
    }

    static RankMerge ofShortPartitions(FirstRows ranking)
    {
        return new RankMerge(ranking, ranking.count(), of(ranking, false).columns(), true);
    }

    @Override
    public Relation query()
    {
        return ranking.query();
    }

    @Override
    public Technique technique()
    {
        return ranking.partition().isEmpty() ? Technique.ROW_BASED : Technique.WINDOW_FUNCTION;
    }

    @Override
    public StateSignature signature()
    {
        return new StateSignature(
                StateSignature.Kind.FIRST_ROWS,
                Lists.transform(ranking.partition(), columns::position),
                Lists.transform(columns.stateColumns(), column -> new StateSignature.Slot(column == DEPTH ? "DEPTH" : "VALUE", columns.position(column))));
    }

    @Override
    public Presented compute()
    {
        return columns.present(firstRows(ranking.input()), TRUE);
    }

    @Override
    public Plan update(Derivation derivation)
    {
        if (!hasShortPartitions || !derivation.delta(ranking.input()).orElseThrow().removes()) {
            return Merging.super.update(derivation);
        }
        Slice slice = touchedPartitions(derivation);
        StoreScan stored = derivation.inputs().stored();
        Relation old = slice.withKeys(storedValues(stored, ranking.partition())).of(stored.rows());
        Presented first = columns.present(firstRows(slice.of(derivation.at(ranking.input(), Moment.CURRENT))), TRUE);
        return new Plan(writeColumns().replace(stored.withRows(old), writeColumns().insert(first.rows(), first.values(), first.visible())), technique());
    }

    @Override
    public MergedRows merge(Derivation derivation, StoreScan stored, boolean all, IntPredicate isWanted)
    {
        Delta change = derivation.delta(ranking.input()).orElseThrow();
        Relation held = all ? stored.rows() : inTouchedPartitions(derivation, stored);
        Relation pairs = change.removes() ? withAnyChange(derivation, change, held, stored) : withAddedRows(change, held, stored);
        Presented presented = columns.present(pairs, EXISTS);
        Scalar differs = columns.differs(hasRunnersUp() ? List.of(DEPTH) : List.of(), stored.values(), presented.values());
        Recomputed ranOut = hasRunnersUp() ? Recomputed.RARE_GROUPS : Recomputed.TOUCHED_GROUPS;
        return new MergedRows(columns, presented, stored, differs, change.removes() ? Loss.in(ranOut) : Loss.NONE);
    }

    private Relation inTouchedPartitions(Derivation derivation, StoreScan stored)
    {
        if (ranking.partition().isEmpty()) {
            return stored.rows();
        }
        return touchedPartitions(derivation).withKeys(storedValues(stored, ranking.partition())).above(stored.rows());
    }

    private Slice touchedPartitions(Derivation derivation)
    {
        return derivation.touchedSlice(ranking.input(), ranking.input(), ranking.partition());
    }

    /**
     * Whether or not the stored rows are all, as many of the first of both are the partition's first.
     */
    private Relation withAddedRows(Delta change, Relation held, StoreScan stored)
    {
        Relation added = ranking.partition().isEmpty() && !ranking.withTies()
                ? new Limit(change.rows(), ranking.order(), 0, OptionalLong.of(depth), false)
                : change.rows();
        Column heldDepth = new Column(BIGINT);
        Relation ranked = new Window(together(held, added, stored), ranking.partition(), ImmutableMap.of(
                ranking.place(), placeKeepingStoredRows(stored),
                heldDepth, overPartition("max", storedDepth(stored))));
        Scalar kept = hasRunnersUp() ? coalesce(heldDepth, integer(depth)) : integer(depth);
        return Project.adding(ranked, ImmutableMap.of(DEPTH, kept, EXISTS, isAtMost(ranking.place(), kept)));
    }

    private Relation withAnyChange(Derivation derivation, Delta change, Relation held, StoreScan stored)
    {
        Scalar storedRow = Scalars.row(stored.rows().columns());
        Column storedRows = new Column(new ArrayType(storedRow.type()));
        Column storedCopies = new Column(BIGINT);
        Column gained = new Column(BIGINT);
        Column rowDepth = new Column(BIGINT);
        Relation distinct = Aggregate.byIdentity(together(held, change.rows(), stored), ranking.input().columns(), ImmutableMap.of(
                storedRows, Call.of("array_agg", storedRow).where(isNotNull(stored.store())),
                storedCopies, Call.of("count", stored.store()),
                gained, Call.of("sum", Delta.WEIGHT),
                rowDepth, Call.of("max", storedDepth(stored))));

        Column rank = new Column(BIGINT);
        Column lastStoredRank = new Column(BIGINT);
        Column storedCount = new Column(BIGINT);
        Column heldDepth = new Column(BIGINT);
        Relation ranked = new Window(distinct, ranking.partition(), ImmutableMap.of(rank, Window.Over.of(Call.of("rank"), ranking.order())));
        Relation measured = new Window(ranked, ranking.partition(), ImmutableMap.of(
                lastStoredRank, overPartition("max", onlyIf(sql(BOOLEAN, "(? > 0)", storedCopies), rank)),
                storedCount, overPartition("sum", storedCopies),
                heldDepth, overPartition("max", rowDepth)));

        Scalar isComplete = sql(BOOLEAN, "(? < ?)", storedCount, coalesce(heldDepth, integer(depth)));
        Scalar remaining = sql(BIGINT, "greatest(? + coalesce(?, 0), 0)", storedCopies, gained);
        Column copies = new Column(BIGINT);
        Column known = new Column(BIGINT);
        Relation counted = new Window(
                Project.adding(measured, ImmutableMap.of(copies, ifElse(or(isComplete, isAtMost(rank, lastStoredRank)), remaining, integer(0)))),
                ranking.partition(),
                ImmutableMap.of(known, overPartition("sum", copies)));
        Scalar ranOut = and(not(isComplete), sql(BOOLEAN, "(? < ?)", known, integer(ranking.count())));

        Column copy = new Column(BIGINT);
        Column isPresent = new Column(BOOLEAN);
        Scalar wanted = ranking.withTies() ? copies : sql(BIGINT, "least(?, ?)", copies, integer(depth));
        Map<Column, Scalar> ofCopy = new LinkedHashMap<>();
        Streams.forEachPair(stored.rows().columns().stream(), fieldsOf(sql(storedRow.type(), "element_at(?, ?)", storedRows, copy)).stream(), ofCopy::put);
        ofCopy.put(isPresent, and(isAtMost(copy, copies), not(ranOut)));
        ofCopy.put(DEPTH, ifElse(isComplete, integer(depth), sql(BIGINT, "least(?, ?)", known, integer(depth))));
        Relation placed = new Window(
                Project.adding(Unnest.repeating(counted, sql(BIGINT, "greatest(?, ?)", storedCopies, wanted), copy), ofCopy),
                Relation.concat(ranking.partition(), List.of(isPresent)),
                ImmutableMap.of(ranking.place(), placeKeepingStoredRows(stored)));
        Relation pairs = Project.adding(placed, ImmutableMap.of(EXISTS, and(isPresent, isAtMost(ranking.place(), integer(depth)))));

        List<Column> state = Relation.concat(columns.stateColumns(), List.of(ranking.place()));
        return withRecomputed(pairs, firstRows(rowsOfPartitions(derivation, Filter.of(counted, ranOut))), state, stored);
    }

    private Relation rowsOfPartitions(Derivation derivation, Relation rows)
    {
        if (ranking.partition().isEmpty()) {
            return derivation.crossJoinIfAny(ranking.input(), new Limit(Project.keeping(rows, List.of()), List.of(), 0, OptionalLong.of(1), false));
        }
        return Slice.fromSources(derivation, ranking.partition(), List.of(new Slice.Source(rows, ranking.partition())))
                .of(derivation.at(ranking.input(), Moment.CURRENT));
    }

    private Relation firstRows(Relation rows)
    {
        Relation ranked = new Window(rows, ranking.partition(), ImmutableMap.of(ranking.place(), place(ranking.order())));
        return Project.adding(Filter.of(ranked, isAtMost(ranking.place(), integer(depth))), ImmutableMap.of(DEPTH, integer(depth)));
    }

    /**
     * Stored rows and changed ones, with the input's columns, the stored ones and the weight.
     */
    private Relation together(Relation held, Relation changed, StoreScan stored)
    {
        List<Column> values = ranking.input().columns();
        List<Column> all = Relation.concat(Delta.withWeight(values), stored.rows().columns());
        List<Scalar> ofHeld = Relation.concat(Relation.concat(storedValues(stored, values), List.of(integer(0))), stored.rows().columns());
        return UnionAll.of(List.of(Project.of(held, all, ofHeld), Project.addingNulls(changed, stored.rows().columns())), all);
    }

    // Of rows that tie, one that is stored keeps its place, and is not written again
    private Window.Over placeKeepingStoredRows(StoreScan stored)
    {
        return place(ranking.withTies() ? ranking.order() : Relation.concat(ranking.order(), List.of(new SortKey(stored.store(), true, false))));
    }

    private Window.Over place(List<SortKey> order)
    {
        return Window.Over.of(Call.of(ranking.withTies() ? "rank" : "row_number"), order);
    }

    private boolean hasRunnersUp()
    {
        return depth > ranking.count();
    }

    private Scalar storedDepth(StoreScan stored)
    {
        return hasRunnersUp() ? stored.values().get(columns.position(DEPTH)) : integer(depth);
    }

    private List<Scalar> storedValues(StoreScan stored, List<Column> stateColumns)
    {
        return stateColumns.stream().<Scalar>map(column -> stored.values().get(columns.position(column))).toList();
    }

    private static Window.Over overPartition(String function, Scalar argument)
    {
        return Window.Over.of(Call.of(function, argument), List.of());
    }

    private static Scalar isAtMost(Scalar value, Scalar limit)
    {
        return sql(BOOLEAN, "(? <= ?)", value, limit);
    }
}
