package io.trino.plugin.icebergmv.proof;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Multimaps;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.changes.FileChange;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.StageEstimate;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.StoredRows;
import io.trino.plugin.icebergmv.proof.Counter.Measure;
import io.trino.plugin.icebergmv.view.JoinProof;
import io.trino.plugin.icebergmv.view.JoinProof.Role;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Predicate;

import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * The counts of one refresh, each as a known number and the queries that add to it.
 */
final class Draft
{
    private final Star star;
    private final Predicate<JoinProof.Key> asked;
    private final JoinProof earlier;
    private final Optional<Increment> increment;
    private final Tallies tallies = new Tallies();
    private final JoinCounts counts;
    private final ImmutableListMultimap<JoinProof.Key, Edge> edges;
    private final List<JoinProof.Join> joins = new ArrayList<>();
    private final Map<Counter, Long> start = new HashMap<>();
    private boolean hasTotals;
    private long wholeRows;

    /**
     * @param earlier holds for the tables before the increment
     * @param asked whether a query has needed a join's rows to be counted
     */
    Draft(Star star, Function<CatalogSchemaTableName, String> tables, JoinProof earlier, Optional<Increment> increment, Predicate<JoinProof.Key> asked)
    {
        this.star = star;
        this.asked = asked;
        this.earlier = earlier;
        this.increment = increment;
        this.counts = new JoinCounts(tables, tallies);
        this.edges = Multimaps.index(star.joins().edges(), Edge::key);
    }

    boolean hasTotals()
    {
        return hasTotals;
    }

    void startAt(Counter counter, long count)
    {
        start.put(counter, count);
    }

    /**
     * @param countsEachJoin whether to count the rows of each join that leads to a dimension, at any size
     */
    void countJoins(boolean knowsJoinedRows, boolean countsEachJoin)
    {
        // Small tables need totals only to pass over a dimension's unmatched rows that no fact refers to
        hasTotals = knowsJoinedRows
                && star.suitsTotals()
                && (!star.isSmall() || star.isSnowflake())
                && star.outward().stream().allMatch(edge -> star.roleOf(edges.get(edge.key())) == star.roleOf(List.of(edge)));
        Multimaps.asMap(edges).forEach((key, alike) -> {
            if (star.isSmall() || alike.stream().allMatch(star::leadsToDimension)) {
                Role role = star.roleOf(alike);
                boolean isAsked = asked.test(key) && !followsFromTotals(role);
                joins.add(new JoinProof.Join(key, role, isAsked, OptionalLong.empty(), OptionalLong.empty(), OptionalLong.empty()));
                if (isAsked || countsEachJoin || star.isTiny() || (star.isSmall() && isWorthKeeping(key, role))) {
                    count(key, alike, JoinCounts.ROWS);
                }
                else if ((hasTotals && role != Role.OTHER) || (role == Role.OUTER && alike.stream().allMatch(star::hasCheapKeys))) {
                    count(key, alike, JoinCounts.KEYS);
                }
            }
        });
    }

    // Sizes can mistake a small fact table for a dimension, so a join that leads back is given up only once it has repeated rows
    private boolean isWorthKeeping(JoinProof.Key key, Role role)
    {
        return role != Role.OTHER || earlier.find(key)
                .map(join -> join.unmatchedRows().isPresent() && (join.repeatsNoRow() || increment.isEmpty()))
                .orElse(true);
    }

    // Once the totals prove the join again, they are enough
    private boolean followsFromTotals(Role role)
    {
        return hasTotals
                && role == Role.INNER
                && earlier.droppedRows().equals(OptionalLong.of(0))
                && earlier.joins().stream().allMatch(join -> join.role() == Role.OTHER || join.hasUniqueKeys());
    }

    private void count(JoinProof.Key key, List<Edge> alike, List<Measure> measures)
    {
        boolean countsRows = measures.equals(JoinCounts.ROWS);
        Optional<JoinProof.Join> before = earlier.find(key).filter(join -> (countsRows ? join.unmatchedRows() : join.duplicateKeys()).isPresent());
        Edge any = alike.getFirst();
        Optional<Inputs.Change> ofFrom = changeOf(any.from()).filter(_ -> countsRows);
        Optional<Inputs.Change> ofTo = changeOf(any.to());
        boolean staysUnique = !countsRows && before.filter(JoinProof.Join::hasUniqueKeys).isPresent();
        boolean isSame = ofFrom.isEmpty() && ofTo.filter(change -> !staysUnique || change.addedRows() > 0).isEmpty();
        List<Scan> read = countsRows ? List.of(any.from().scan(), any.to().scan()) : List.of(any.to().scan());
        boolean startsOver = before.isEmpty() || (!isSame && read.stream().allMatch(star::isTiny));
        for (Measure measure : measures) {
            start.put(Counter.of(measure, key), startsOver ? 0 : countIn(before.orElseThrow(), measure));
        }
        for (Edge edge : startsOver || !isSame ? alike : List.<Edge>of()) {
            wholeRows += startsOver ? read.stream().mapToLong(star::rows).sum() : 0;
            if (startsOver && read.stream().allMatch(star::isSmall)) {
                counts.countSmall(edge, measures);
            }
            else if (startsOver) {
                counts.countAll(edge, measures);
            }
            else if (staysUnique) {
                counts.countNewDuplicates(edge, ofTo.orElseThrow());
            }
            else {
                counts.countChange(edge, measures, ofFrom, ofTo);
            }
        }
    }

    /**
     * Empty if another table has become the largest.
     */
    Optional<JoinProof.Totals> previousTotals()
    {
        boolean hasSameFact = star.outward().stream()
                .allMatch(edge -> earlier.find(edge.key()).filter(join -> join.role() != Role.OTHER).isPresent());
        return earlier.totals().filter(_ -> hasSameFact);
    }

    /**
     * @param listedRows tells a table's rows without reading it, where that is possible
     */
    void countFactRows(Function<CatalogSchemaTableName, OptionalLong> listedRows)
    {
        Edge.End fact = new Edge.End(star.fact(), List.of(), star.joins().filtersOf(star.fact()));
        Optional<JoinProof.Totals> before = previousTotals();
        start.put(Counter.FACT_ROWS, before.map(JoinProof.Totals::factRows).orElse(0L));
        if (before.isEmpty()) {
            OptionalLong listed = fact.filters().isEmpty() ? listedRows.apply(star.fact().table()) : OptionalLong.empty();
            listed.ifPresentOrElse(rows -> start.put(Counter.FACT_ROWS, rows), () -> {
                counts.countFactRows(fact);
                wholeRows += star.rows(star.fact());
            });
            return;
        }
        changeOf(fact).ifPresent(change -> {
            List<FileChange> files = increment.orElseThrow().inputs().changedFiles(star.fact().table());
            // Manifests do not tell how many rows a delete file removes: another may have removed the same
            if (fact.filters().isEmpty() && files.stream().allMatch(file -> !(file instanceof FileChange.Redeleted) && file.live().deletes().isEmpty())) {
                long added = files.stream().mapToLong(file -> (file instanceof FileChange.Added ? 1 : -1) * file.live().file().recordCount()).sum();
                start.merge(Counter.FACT_ROWS, added, Long::sum);
            }
            else {
                counts.countFactRows(fact, change);
            }
        });
    }

    /**
     * The joined rows in the view's files that stay. The writers add those of the groups that they write, and subtract those that they delete.
     */
    void countRowsOfKeptGroups(Increment applied, int column, Predicate<LiveFile> isRemoved)
    {
        List<StoredRows> kept = filesAmong(applied, isRemoved.negate());
        Optional<JoinProof.Totals> before = previousTotals().filter(_ -> !kept.isEmpty());
        start.put(Counter.JOINED_ROWS, before.map(JoinProof.Totals::joinedRows).orElse(0L));
        List<StoredRows> read = before.isPresent() ? filesAmong(applied, isRemoved) : kept;
        if (!read.isEmpty()) {
            StoreScan groups = applied.inputs().rowsOf(read);
            tallies.addTotal(Counter.JOINED_ROWS, groups.rows(), sql(BIGINT, before.isPresent() ? "(0 - ?)" : "?", groups.values().get(column)));
        }
    }

    /**
     * @param stagesLeft for the program with its counts, beside those of any SQL that it holds as text
     */
    PendingProof finish(Program program, OptionalInt groupRows, boolean isFull, double stagesLeft)
    {
        counts.finish();
        Program counting = program;
        OptionalInt channel = OptionalInt.empty();
        if (!tallies.isEmpty()) {
            counting = isFull ? tallies.beside(program) : tallies.after(program);
            channel = OptionalInt.of(program.columns().values().size());
            if (StageEstimate.of(counting.writes()) > stagesLeft) {
                return PendingProof.uncounted(program, joins);
            }
        }
        PendingProof.Channels channels = new PendingProof.Channels(channel, isFull && channel.isPresent(), hasTotals ? groupRows : OptionalInt.empty());
        return new PendingProof(counting, channels, joins, start, tallies.counters(), wholeRows);
    }

    private Optional<Inputs.Change> changeOf(Edge.End table)
    {
        return increment.flatMap(applied -> applied.inputs().change(table.scan().table()));
    }

    private static List<StoredRows> filesAmong(Increment increment, Predicate<LiveFile> filter)
    {
        return increment.stored().stream().map(stored -> stored.filter(filter)).filter(stored -> !stored.files().isEmpty()).toList();
    }

    private static long countIn(JoinProof.Join join, Measure measure)
    {
        OptionalLong count = switch (measure) {
            case DUPLICATE_KEYS -> join.duplicateKeys();
            case UNMATCHED_ROWS -> join.unmatchedRows();
            case REPEATED_ROWS -> join.repeatedRows();
            case FACT_ROWS, JOINED_ROWS -> OptionalLong.empty();
        };
        return count.orElseThrow();
    }
}
