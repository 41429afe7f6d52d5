package io.trino.plugin.icebergmv.changes;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Streams;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static org.apache.iceberg.SnapshotSummary.ADDED_FILES_PROP;

/**
 * The rows of a snapshot that may have expired: those of a snapshot that the table still has, less some of its files.
 *
 * @param laterFiles appended by that snapshot
 */
public record Baseline(OptionalLong snapshotId, List<LiveFile> laterFiles)
{
    public Baseline
    {
        laterFiles = ImmutableList.copyOf(laterFiles);
    }

    /**
     * Empty if the snapshot has expired, unless the very next commit on the way to the other is still there, and only appended or compacted.
     */
    public static Optional<Baseline> of(BaseTable table, OptionalLong fromSnapshotId, OptionalLong toSnapshotId)
    {
        TableMetadata metadata = table.operations().current();
        if (!SnapshotLineage.hasExpired(metadata, fromSnapshotId) || SnapshotLineage.haveSameRows(metadata, fromSnapshotId, toSnapshotId)) {
            return Optional.of(new Baseline(fromSnapshotId, List.of()));
        }
        return SnapshotLineage.commitsBetween(metadata, fromSnapshotId, toSnapshotId).flatMap(commits -> before(table, commits.getFirst()));
    }

    public List<LiveFile> files(BaseTable table)
    {
        Set<String> later = laterFiles.stream().map(live -> live.file().location()).collect(toImmutableSet());
        return LiveFile.list(table.newScan().includeColumnStats(), snapshotId.orElseThrow(), task -> !later.contains(task.file().location()));
    }

    private static Optional<Baseline> before(BaseTable table, Snapshot commit)
    {
        OptionalLong snapshotId = OptionalLong.of(commit.snapshotId());
        if (SnapshotLineage.keepsRows(commit)) {
            return Optional.of(new Baseline(snapshotId, List.of()));
        }
        if (!SnapshotLineage.onlyAppends(commit) || !SnapshotSchemas.isListable(table.operations().current(), snapshotId)) {
            return Optional.empty();
        }
        Set<String> locations = Streams.stream(SnapshotChanges.builderFor(table).snapshot(commit).build().addedDataFiles())
                .map(DataFile::location)
                .collect(toImmutableSet());
        List<LiveFile> files = LiveFile.list(table.newScan().includeColumnStats(), commit.snapshotId(), task -> locations.contains(task.file().location()));
        // A location must name one file, and the manifests must agree with the summary
        boolean isExact = files.size() == locations.size()
                && String.valueOf(files.size()).equals(commit.summary().get(ADDED_FILES_PROP))
                && files.stream().allMatch(file -> file.deletes().isEmpty());
        return isExact ? Optional.of(new Baseline(snapshotId, files)) : Optional.empty();
    }
}
