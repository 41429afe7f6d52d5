package io.trino.plugin.icebergmv.changes;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

/**
 * What differs between two snapshots. The counts come from manifests: a rewritten row counts as removed and as added,
 * and an equality delete counts as one row.
 */
public record TableChange(List<FileChange> files, long addedRows, long removedRows)
{
    public static final TableChange NONE = new TableChange(List.of(), 0, 0);

    public TableChange
    {
        files = ImmutableList.copyOf(files);
    }

    /**
     * Empty if the older snapshot has no {@link Baseline}, or the files of either cannot be listed any more. Compactions between the two are stepped over.
     */
    public static Optional<TableChange> between(BaseTable table, OptionalLong fromSnapshotId, OptionalLong toSnapshotId)
    {
        return Baseline.of(table, fromSnapshotId, toSnapshotId).flatMap(baseline -> since(table, baseline, toSnapshotId));
    }

    public static Optional<TableChange> since(BaseTable table, Baseline baseline, OptionalLong toSnapshotId)
    {
        TableChange appended = new TableChange(
                Lists.transform(baseline.laterFiles(), FileChange.Added::new),
                baseline.laterFiles().stream().mapToLong(LiveFile::liveRows).sum(),
                0);
        return compare(table, baseline.snapshotId(), toSnapshotId).map(later -> sum(List.of(appended, later)));
    }

    private static Optional<TableChange> compare(BaseTable table, OptionalLong fromSnapshotId, OptionalLong toSnapshotId)
    {
        TableMetadata metadata = table.operations().current();
        if (SnapshotLineage.haveSameRows(metadata, fromSnapshotId, toSnapshotId)) {
            return Optional.of(NONE);
        }
        if (!SnapshotSchemas.isListable(metadata, fromSnapshotId) || !SnapshotSchemas.isListable(metadata, toSnapshotId)) {
            return Optional.empty();
        }
        Optional<List<Snapshot>> commits = SnapshotLineage.commitsBetween(metadata, fromSnapshotId, toSnapshotId);
        if (commits.isEmpty() || fromSnapshotId.isEmpty()) {
            return Optional.of(SnapshotDiff.compare(table, fromSnapshotId, toSnapshotId));
        }

        List<TableChange> parts = new ArrayList<>();
        OptionalLong start = fromSnapshotId;
        for (Snapshot commit : commits.get()) {
            if (DataOperations.REPLACE.equals(commit.operation())) {
                parts.add(SnapshotDiff.compare(table, start, SnapshotLineage.parentId(commit)));
                start = OptionalLong.of(commit.snapshotId());
            }
        }
        parts.add(SnapshotDiff.compare(table, start, toSnapshotId));
        return Optional.of(sum(parts));
    }

    private static TableChange sum(List<TableChange> parts)
    {
        return new TableChange(
                parts.stream().flatMap(part -> part.files().stream()).collect(toImmutableList()),
                parts.stream().mapToLong(TableChange::addedRows).sum(),
                parts.stream().mapToLong(TableChange::removedRows).sum());
    }

    public boolean isEmpty()
    {
        return files.isEmpty();
    }

    /**
     * False only if no row was added, whatever the counts say.
     */
    public boolean mayAddRows()
    {
        return files.stream().anyMatch(FileChange::mayAddRows);
    }

    /**
     * False only if no row was removed.
     */
    public boolean mayRemoveRows()
    {
        return !files.stream().allMatch(FileChange.Added.class::isInstance);
    }

    /**
     * Whether a file went, or one commit both added rows and deleted some, as an update does.
     */
    public boolean rewritesRows()
    {
        Set<Long> additions = files.stream().filter(FileChange.Added.class::isInstance).map(added -> added.live().file().dataSequenceNumber()).collect(toSet());
        return files.stream().anyMatch(change -> change instanceof FileChange.Removed ||
                (change instanceof FileChange.Redeleted && change.live().deletes().stream().map(DeleteFile::dataSequenceNumber).anyMatch(additions::contains)));
    }

    public long rows()
    {
        return addedRows + removedRows;
    }

    /**
     * Whether the files can be read with the table's present schema, which they cannot if their partitions or deletes go by a dropped column.
     */
    public boolean isReadableWith(Table table)
    {
        boolean specsBind = files.stream()
                .map(change -> change.live().file().specId())
                .distinct()
                .allMatch(specId -> SnapshotSchemas.binds(requireNonNull(table.specs().get(specId)), table.schema()));
        return specsBind && files.stream()
                .flatMap(change -> change instanceof FileChange.Redeleted(LiveFile before, LiveFile after)
                        ? Stream.of(before, after)
                        : Stream.of(change.live()))
                .flatMap(live -> Stream.concat(
                        requireNonNull(table.specs().get(live.file().specId())).fields().stream().map(PartitionField::sourceId),
                        live.deletes().stream()
                                .filter(delete -> delete.content() == FileContent.EQUALITY_DELETES)
                                .flatMap(delete -> delete.equalityFieldIds().stream())))
                .allMatch(fieldId -> table.schema().findField(fieldId) != null);
    }
}
