package io.trino.plugin.icebergmv.refresh.plan;

import com.google.common.collect.Sets;
import io.trino.plugin.iceberg.PartitionData;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.maintain.StoredRows;

import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

/**
 * Chooses what a refresh tidies on its way. Each row is rewritten a bounded number of times, however many refreshes there are.
 *
 * @param rewritten files whose live rows are written again
 * @param redeleted files that stay, and get one delete file for their many
 */
record Compaction(StoredRows rewritten, StoredRows redeleted)
{
    private static final long TINY_FILE_BYTES = 1 << 20;
    private static final long TINY_FILE_ROWS = 20_000;
    private static final long SMALL_FILE_BYTES = 32 << 20;
    private static final int MAX_SMALL_FILES = 4;
    private static final int MAX_DELETE_FILES = 3;
    private static final double MAX_DELETED_SHARE = 0.1;

    static Compaction of(StoredRows stored, int formatVersion, boolean deletesRows)
    {
        Set<LiveFile> chosen = Sets.newIdentityHashSet();
        stored.files().stream()
                .collect(groupingBy(live -> live.file().specId() + "/" + PartitionData.toJson(live.file().partition())))
                .values()
                .forEach(partition -> chosen.addAll(toMerge(partition)));
        for (LiveFile live : stored.files()) {
            // Format 1 has no delete files
            if ((formatVersion == 1 && deletesRows) || (!isTiny(live) && live.deletedRows() > live.file().recordCount() * MAX_DELETED_SHARE)) {
                chosen.add(live);
            }
        }
        return new Compaction(stored.filter(chosen::contains), stored.filter(live -> !chosen.contains(live) && live.deletes().size() > MAX_DELETE_FILES));
    }

    /**
     * Once a partition has too many small files, merges them from the smallest up, stopping at one that outweighs all before it.
     */
    private static List<LiveFile> toMerge(List<LiveFile> partition)
    {
        List<LiveFile> small = partition.stream()
                .filter(live -> live.file().fileSizeInBytes() < SMALL_FILE_BYTES)
                .sorted(comparingLong(live -> live.file().fileSizeInBytes()))
                .collect(toImmutableList());
        long bytes = 0;
        int count = 0;
        int files = 0;
        for (LiveFile live : small) {
            if (!isTiny(live) && live.file().fileSizeInBytes() > 2 * bytes) {
                break;
            }
            bytes += live.file().fileSizeInBytes();
            files += 1 + live.deletes().size();
            count++;
        }
        return files > MAX_SMALL_FILES ? small.subList(0, count) : List.of();
    }

    // Writing it again costs next to nothing
    private static boolean isTiny(LiveFile live)
    {
        return live.file().fileSizeInBytes() <= TINY_FILE_BYTES && live.file().recordCount() <= TINY_FILE_ROWS;
    }
}
