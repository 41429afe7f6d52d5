package io.trino.plugin.icebergmv.refresh.write;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import io.trino.plugin.iceberg.CommitTaskData;
import io.trino.plugin.icebergmv.proof.Counted;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * What one writer wrote and counted. The counts travel with the files, so a task that is retried is counted once.
 *
 * @param dataFiles by store
 * @param needsOwnFiles whether a rewrite of the visible files by another engine would alter a value
 * @param violations one count for each expectation
 */
public record WriteResult(
        Map<String, List<CommitTaskData>> dataFiles,
        List<CommitTaskData> deleteFiles,
        long insertedRows,
        boolean ranOutOfRunnersUp,
        boolean needsOwnFiles,
        List<Long> violations,
        Counted counted)
{
    private static final int MAX_FILES_PER_PART = 500;

    public static WriteResult sum(List<WriteResult> results, int expectationCount)
    {
        ListMultimap<String, CommitTaskData> dataFiles = ArrayListMultimap.create();
        results.forEach(result -> result.dataFiles().forEach(dataFiles::putAll));
        return new WriteResult(
                Multimaps.asMap(dataFiles),
                results.stream().flatMap(result -> result.deleteFiles().stream()).collect(toImmutableList()),
                results.stream().mapToLong(WriteResult::insertedRows).sum(),
                results.stream().anyMatch(WriteResult::ranOutOfRunnersUp),
                results.stream().anyMatch(WriteResult::needsOwnFiles),
                IntStream.range(0, expectationCount)
                        .mapToObj(index -> results.stream().mapToLong(result -> result.violations().get(index)).sum())
                        .collect(toImmutableList()),
                Counted.merge(Lists.transform(results, WriteResult::counted)));
    }

    public List<CommitTaskData> filesOf(String store)
    {
        return dataFiles.getOrDefault(store, List.of());
    }

    /**
     * Results that sum to this one. Each travels as one value, which must fit in a page.
     */
    List<WriteResult> split()
    {
        List<WriteResult> parts = new ArrayList<>();
        parts.add(new WriteResult(Map.of(), List.of(), insertedRows, ranOutOfRunnersUp, needsOwnFiles, violations, counted));
        dataFiles.forEach((store, all) -> Lists.partition(all, MAX_FILES_PER_PART).forEach(files -> parts.add(uncounted(Map.of(store, files), List.of()))));
        Lists.partition(deleteFiles, MAX_FILES_PER_PART).forEach(files -> parts.add(uncounted(Map.of(), files)));
        return parts;
    }

    private WriteResult uncounted(Map<String, List<CommitTaskData>> someDataFiles, List<CommitTaskData> someDeleteFiles)
    {
        return new WriteResult(someDataFiles, someDeleteFiles, 0, false, false, Collections.nCopies(violations.size(), 0L), Counted.NOTHING);
    }
}
