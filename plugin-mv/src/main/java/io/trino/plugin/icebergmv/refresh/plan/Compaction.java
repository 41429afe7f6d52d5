package io.trino.plugin.icebergmv.refresh.plan;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import io.trino.plugin.iceberg.PartitionData;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.maintain.CarriedRows;
import io.trino.plugin.icebergmv.maintain.PinnedInputs;
import io.trino.plugin.icebergmv.maintain.StoredRows;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan.FilePatch;

import java.util.List;
import java.util.Map;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

/**
 * The pass that tidies a view's files on a refresh's way. Each row is rewritten a bounded number of times, however many refreshes there are.
 */
record Compaction(PinnedInputs inputs, Technique technique, List<Choice> choices, List<StoredRows> restated)
{
    private static final long TINY_FILE_BYTES = 1 << 20;
    private static final long TINY_FILE_ROWS = 20_000;
    private static final long SMALL_FILE_BYTES = 32 << 20;
    private static final int MAX_SMALL_FILES = 4;
    private static final int MAX_DELETE_FILES = 3;
    private static final double MAX_DELETED_SHARE = 0.1;

    /**
     * @param rewritten files whose live rows are written again
     * @param redeleted files that stay, and get one delete file for their many
     */
    private record Choice(StoredRows all, StoredRows rewritten, StoredRows redeleted) {}

    /**
     * @param stores those that one program writes, by this technique
     */
    static Compaction of(PinnedInputs inputs, List<StoredRows> stores, Technique technique, int formatVersion)
    {
        return new Compaction(inputs, technique, stores.stream().map(stored -> choose(stored, formatVersion, technique)).toList(), List.of());
    }

    /**
     * For a program that writes all rows again, so that every file goes and nothing need be added.
     */
    static Compaction ofRestated(PinnedInputs inputs, List<StoredRows> stores)
    {
        return new Compaction(inputs, Technique.FULL_RECOMPUTE, List.of(), stores);
    }

    Program addTo(Program program)
    {
        Program result = program;
        List<StoredRows> rewritten = choices.stream().map(Choice::rewritten).filter(part -> !part.files().isEmpty()).toList();
        if (!rewritten.isEmpty()) {
            result = CarriedRows.add(result, technique, inputs.rowsOf(rewritten));
        }
        for (Choice choice : choices) {
            if (!choice.redeleted().files().isEmpty()) {
                result = result.plus(program.columns().deleteById(inputs.deletedRowsOf(choice.redeleted())));
            }
        }
        return result;
    }

    Map<String, FilePatch> patches()
    {
        ImmutableMap.Builder<String, FilePatch> patches = ImmutableMap.builder();
        for (Choice choice : choices) {
            patches.put(choice.all().store().name(), new FilePatch(choice.all().files(), choice.rewritten().files(), choice.redeleted().files()));
        }
        restated.forEach(stored -> patches.put(stored.store().name(), FilePatch.removing(stored.files())));
        return patches.buildOrThrow();
    }

    private static Choice choose(StoredRows stored, int formatVersion, Technique technique)
    {
        Set<LiveFile> chosen = Sets.newIdentityHashSet();
        stored.files().stream()
                .collect(groupingBy(live -> live.file().specId() + "/" + PartitionData.toJson(live.file().partition())))
                .values()
                .forEach(partition -> chosen.addAll(toMerge(partition)));
        for (LiveFile live : stored.files()) {
            // Format 1 has no delete files
            boolean cannotDelete = formatVersion == 1 && technique != Technique.APPEND_ONLY;
            if (cannotDelete || (!isTiny(live) && live.deletedRows() > live.file().recordCount() * MAX_DELETED_SHARE)) {
                chosen.add(live);
            }
        }
        return new Choice(
                stored,
                stored.filter(chosen::contains),
                stored.filter(live -> !chosen.contains(live) && live.deletes().size() > MAX_DELETE_FILES));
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
