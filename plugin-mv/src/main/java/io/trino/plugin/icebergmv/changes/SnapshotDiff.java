package io.trino.plugin.icebergmv.changes;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.trino.plugin.iceberg.IcebergUtil;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Table;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * Compares any two snapshots file by file. A data file with the deletes that apply to it is either the same in both or not.
 */
final class SnapshotDiff
{
    private final Table table;
    private final Side before;
    private final Side after;

    private SnapshotDiff(Table table, OptionalLong fromSnapshotId, OptionalLong toSnapshotId)
    {
        this.table = table;
        List<ManifestFile> manifestsBefore = manifests(fromSnapshotId);
        List<ManifestFile> manifestsAfter = manifests(toSnapshotId);
        Side unsharedBefore = readUnshared(fromSnapshotId, manifestsBefore, manifestsAfter);
        Side unsharedAfter = readUnshared(toSnapshotId, manifestsAfter, manifestsBefore);
        this.before = unsharedBefore.without(unsharedAfter);
        this.after = unsharedAfter.without(unsharedBefore);
    }

    static TableChange compare(Table table, OptionalLong fromSnapshotId, OptionalLong toSnapshotId)
    {
        return fromSnapshotId.equals(toSnapshotId) ? TableChange.NONE : new SnapshotDiff(table, fromSnapshotId, toSnapshotId).change();
    }

    private TableChange change()
    {
        Map<FileKey, LiveFile> filesAfter = changedFiles(after, Set.of());
        Map<FileKey, LiveFile> filesBefore = changedFiles(before, Sets.difference(filesAfter.keySet(), after.dataFiles().keySet()));
        Set<FileKey> lostDeletes = Sets.difference(filesBefore.keySet(), before.dataFiles().keySet());
        if (!filesAfter.keySet().containsAll(lostDeletes)) {
            filesAfter = changedFiles(after, lostDeletes);
        }

        ImmutableList.Builder<FileChange> changes = ImmutableList.builder();
        Map<FileKey, DeleteFile> gained = new HashMap<>();
        Map<FileKey, DeleteFile> lost = new HashMap<>();
        long addedRows = 0;
        long removedRows = 0;
        for (Entry<FileKey, LiveFile> entry : filesAfter.entrySet()) {
            LiveFile now = entry.getValue();
            LiveFile earlier = filesBefore.get(entry.getKey());
            if (earlier == null) {
                if (now.liveRows() > 0 || mayOvercount(now)) {
                    changes.add(new FileChange.Added(now));
                    addedRows += now.liveRows();
                }
                continue;
            }
            changes.add(new FileChange.Redeleted(earlier, now));
            Map<FileKey, DeleteFile> deletesNow = Maps.uniqueIndex(now.deletes(), FileKey::of);
            Map<FileKey, DeleteFile> deletesEarlier = Maps.uniqueIndex(earlier.deletes(), FileKey::of);
            gained.putAll(Maps.filterKeys(deletesNow, key -> !deletesEarlier.containsKey(key)));
            lost.putAll(Maps.filterKeys(deletesEarlier, key -> !deletesNow.containsKey(key)));
        }
        for (FileKey key : before.dataFiles().keySet()) {
            LiveFile earlier = requireNonNull(filesBefore.get(key));
            if (earlier.liveRows() > 0 || mayOvercount(earlier)) {
                changes.add(new FileChange.Removed(earlier));
                removedRows += earlier.liveRows();
            }
        }

        long netDeletes = recordCount(gained) - recordCount(lost);
        return new TableChange(changes.build(), addedRows + Math.max(0, -netDeletes), removedRows + Math.max(0, netDeletes));
    }

    static Set<?> keys(List<DeleteFile> deletes)
    {
        return deletes.stream().map(FileKey::of).collect(toImmutableSet());
    }

    // Two delete files can name one row
    private static boolean mayOvercount(LiveFile file)
    {
        return file.deletes().size() > 1;
    }

    private static long recordCount(Map<FileKey, DeleteFile> deletes)
    {
        return deletes.values().stream().mapToLong(DeleteFile::recordCount).sum();
    }

    /**
     * The files that only this side has, those that its own deletes reach, and those asked for.
     */
    private Map<FileKey, LiveFile> changedFiles(Side side, Set<FileKey> wanted)
    {
        if (side.snapshotId().isEmpty()) {
            return Map.of();
        }
        long snapshotId = side.snapshotId().getAsLong();
        boolean noDeletesApply = side.dataFiles().keySet().stream().allMatch(file -> file.sequenceNumber() > side.lastDeleteSequenceNumber());
        if (noDeletesApply && side.deleteFiles().isEmpty() && wanted.isEmpty()) {
            return ImmutableMap.copyOf(Maps.transformValues(side.dataFiles(), file -> new LiveFile(snapshotId, file, List.of())));
        }
        Predicate<FileScanTask> changed = task -> side.dataFiles().containsKey(FileKey.of(task.file())) ||
                wanted.contains(FileKey.of(task.file())) ||
                task.deletes().stream().map(FileKey::of).anyMatch(side.deleteFiles()::contains);
        return LiveFile.list(table.newScan(), snapshotId, changed).stream()
                .collect(toImmutableMap(
                        live -> FileKey.of(live.file()),
                        // The manifests' copy has the column bounds
                        live -> new LiveFile(snapshotId, side.dataFiles().getOrDefault(FileKey.of(live.file()), live.file()), live.deletes())));
    }

    private List<ManifestFile> manifests(OptionalLong snapshotId)
    {
        return snapshotId.isEmpty() ? List.of() : table.snapshot(snapshotId.getAsLong()).allManifests(table.io());
    }

    private Side readUnshared(OptionalLong snapshotId, List<ManifestFile> manifests, List<ManifestFile> otherManifests)
    {
        Set<String> shared = otherManifests.stream().map(ManifestFile::path).collect(toImmutableSet());
        Map<FileKey, DataFile> dataFiles = new LinkedHashMap<>();
        Set<FileKey> deleteFiles = new HashSet<>();
        long lastDeleteSequenceNumber = -1;
        for (ManifestFile manifest : manifests) {
            if (manifest.content() == ManifestContent.DELETES) {
                lastDeleteSequenceNumber = Math.max(lastDeleteSequenceNumber, manifest.sequenceNumber());
            }
            if (shared.contains(manifest.path()) || !(manifest.hasAddedFiles() || manifest.hasExistingFiles())) {
                continue;
            }
            try (ManifestReader<? extends ContentFile<?>> reader = IcebergUtil.readerForManifest(manifest, table)) {
                for (ContentFile<?> file : reader) {
                    if (file instanceof DataFile dataFile) {
                        dataFiles.put(FileKey.of(file), dataFile);
                    }
                    else {
                        deleteFiles.add(FileKey.of(file));
                    }
                }
            }
            catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return new Side(snapshotId, dataFiles, deleteFiles, lastDeleteSequenceNumber);
    }

    private record Side(OptionalLong snapshotId, Map<FileKey, DataFile> dataFiles, Set<FileKey> deleteFiles, long lastDeleteSequenceNumber)
    {
        Side without(Side other)
        {
            return new Side(
                    snapshotId,
                    ImmutableMap.copyOf(Maps.filterKeys(dataFiles, key -> !other.dataFiles().containsKey(key))),
                    ImmutableSet.copyOf(Sets.difference(deleteFiles, other.deleteFiles())),
                    lastDeleteSequenceNumber);
        }
    }

    /**
     * The sequence number decides which deletes apply, and deletion vectors share a location.
     */
    private record FileKey(String location, long sequenceNumber, long offset)
    {
        static FileKey of(ContentFile<?> file)
        {
            return new FileKey(
                    file.location(),
                    requireNonNullElse(file.dataSequenceNumber(), 0L),
                    file instanceof DeleteFile delete ? requireNonNullElse(delete.contentOffset(), 0L) : 0);
        }
    }
}
