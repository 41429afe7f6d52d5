package io.trino.plugin.icebergmv.changes;

import com.google.common.collect.Streams;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNullElse;
import static org.apache.iceberg.SnapshotSummary.ADDED_DELETE_FILES_PROP;
import static org.apache.iceberg.SnapshotSummary.ADDED_FILES_PROP;
import static org.apache.iceberg.SnapshotSummary.DELETED_FILES_PROP;
import static org.apache.iceberg.SnapshotSummary.REMOVED_DELETE_FILES_PROP;
import static org.apache.iceberg.SnapshotSummary.TOTAL_DATA_FILES_PROP;
import static org.apache.iceberg.SnapshotSummary.TOTAL_RECORDS_PROP;

/**
 * What table metadata alone tells about two snapshots. An empty snapshot id is a table that has no snapshot.
 */
public final class SnapshotLineage
{
    /**
     * In a snapshot's summary, names an ancestor with the same rows. That stays known when the snapshots between the two expire.
     */
    public static final String SAME_ROWS_KEY = "iceberg-mv.same-rows-as";

    private SnapshotLineage() {}

    public static OptionalLong currentSnapshotId(TableMetadata table)
    {
        Snapshot current = table.currentSnapshot();
        return current == null ? OptionalLong.empty() : OptionalLong.of(current.snapshotId());
    }

    public static boolean hasExpired(TableMetadata table, OptionalLong snapshotId)
    {
        return snapshotId.isPresent() && table.snapshot(snapshotId.getAsLong()) == null;
    }

    /**
     * True only if both snapshots are known to hold the same rows.
     */
    public static boolean haveSameRows(TableMetadata table, OptionalLong first, OptionalLong second)
    {
        return differsByMaintenance(table, first, second) || differsByMaintenance(table, second, first);
    }

    /**
     * When the first commit after a snapshot changed rows, if the table still has that history.
     */
    public static Optional<Instant> firstChangeTime(TableMetadata table, OptionalLong fromSnapshotIdExclusive, OptionalLong toSnapshotId)
    {
        return commitsBetween(table, fromSnapshotIdExclusive, toSnapshotId)
                .flatMap(commits -> commits.stream().filter(commit -> !keepsRows(commit)).findFirst())
                .map(commit -> Instant.ofEpochMilli(commit.timestampMillis()));
    }

    /**
     * Whether the table's history shows a commit between the two that may have removed rows.
     */
    public static boolean hasRemovalBetween(TableMetadata table, OptionalLong fromSnapshotIdExclusive, OptionalLong toSnapshotId)
    {
        return commitsBetween(table, fromSnapshotIdExclusive, toSnapshotId).orElse(List.of()).stream()
                .anyMatch(commit -> !keepsRows(commit) && !onlyAppends(commit));
    }

    /**
     * The rows in a snapshot's data files, deleted ones included.
     */
    public static long recordCount(TableMetadata table, OptionalLong snapshotId)
    {
        Snapshot snapshot = snapshotId.isPresent() ? table.snapshot(snapshotId.getAsLong()) : null;
        return snapshot == null ? 0 : summaryCount(snapshot, TOTAL_RECORDS_PROP);
    }

    /**
     * The commits after a time that changed the rows that the table has now, newest first.
     */
    public static List<Snapshot> changesSince(TableMetadata table, Instant time)
    {
        return currentSnapshotId(table).stream().boxed()
                .flatMap(current -> Streams.stream(SnapshotUtil.ancestorsOf(current, table::snapshot)))
                .takeWhile(commit -> commit.timestampMillis() > time.toEpochMilli())
                .filter(commit -> !keepsRows(commit))
                .toList();
    }

    /**
     * Zero if the writer left it out.
     */
    public static long summaryCount(Snapshot snapshot, String key)
    {
        return Long.parseLong(summary(snapshot).getOrDefault(key, "0"));
    }

    /**
     * Whether the table has no partitions, and all of its rows are now in one file.
     */
    public static boolean isOneFile(TableMetadata table)
    {
        Snapshot snapshot = table.currentSnapshot();
        return table.spec().isUnpartitioned() && snapshot != null && "1".equals(summary(snapshot).get(TOTAL_DATA_FILES_PROP));
    }

    /**
     * The commits that lead from one snapshot to the other, oldest first. Empty after a rollback, a replace or the expiry of one between.
     */
    static Optional<List<Snapshot>> commitsBetween(TableMetadata table, OptionalLong fromSnapshotIdExclusive, OptionalLong toSnapshotId)
    {
        List<Snapshot> commits = new ArrayList<>();
        OptionalLong position = toSnapshotId;
        while (!position.equals(fromSnapshotIdExclusive)) {
            Snapshot snapshot = position.isPresent() ? table.snapshot(position.getAsLong()) : null;
            if (snapshot == null) {
                return Optional.empty();
            }
            commits.add(snapshot);
            position = parentId(snapshot);
        }
        return Optional.of(commits.reversed());
    }

    /**
     * The snapshot whose files a commit started from.
     */
    static OptionalLong parentId(Snapshot snapshot)
    {
        String sameRows = summary(snapshot).get(SAME_ROWS_KEY);
        if (sameRows != null) {
            return OptionalLong.of(Long.parseLong(sameRows));
        }
        Long parentId = snapshot.parentId();
        return parentId == null ? OptionalLong.empty() : OptionalLong.of(parentId);
    }

    /**
     * Whether a commit is a compaction, or touched no file.
     */
    static boolean keepsRows(Snapshot commit)
    {
        Map<String, String> summary = summary(commit);
        if (commit.parentId() == null) {
            return "0".equals(summary.get(TOTAL_DATA_FILES_PROP));
        }
        if (DataOperations.REPLACE.equals(commit.operation())) {
            return true;
        }
        // A writer that leaves the summary bare says nothing by its silence
        return "0".equals(summary.get(SnapshotSummary.CHANGED_PARTITION_COUNT_PROP)) &&
                Stream.of(ADDED_FILES_PROP, DELETED_FILES_PROP, ADDED_DELETE_FILES_PROP, REMOVED_DELETE_FILES_PROP)
                        .allMatch(key -> summary.getOrDefault(key, "0").equals("0"));
    }

    static boolean onlyAppends(Snapshot commit)
    {
        return DataOperations.APPEND.equals(commit.operation())
                && Stream.of(DELETED_FILES_PROP, ADDED_DELETE_FILES_PROP, REMOVED_DELETE_FILES_PROP)
                        .allMatch(key -> summary(commit).getOrDefault(key, "0").equals("0"));
    }

    private static boolean differsByMaintenance(TableMetadata table, OptionalLong older, OptionalLong newer)
    {
        return commitsBetween(table, older, newer)
                .filter(commits -> commits.stream().allMatch(SnapshotLineage::keepsRows))
                .isPresent();
    }

    private static Map<String, String> summary(Snapshot snapshot)
    {
        return requireNonNullElse(snapshot.summary(), Map.of());
    }
}
