package io.trino.plugin.icebergmv.refresh.write;

import com.google.common.collect.Lists;
import io.trino.plugin.iceberg.CommitTaskData;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * What one writer wrote and counted. The counts travel with the files, so a task that is retried is counted once.
 *
 * @param needsOwnFiles whether a rewrite of the visible files by another engine would alter a value
 * @param violations one count for each expectation
 */
public record WriteResult(List<CommitTaskData> visibleFiles, List<CommitTaskData> hiddenFiles, List<CommitTaskData> deleteFiles, long insertedRows, boolean needsOwnFiles, List<Long> violations)
{
    private static final int MAX_FILES_PER_PART = 500;

    public static WriteResult sum(List<WriteResult> results, int expectationCount)
    {
        return new WriteResult(
                results.stream().flatMap(result -> result.visibleFiles().stream()).collect(toImmutableList()),
                results.stream().flatMap(result -> result.hiddenFiles().stream()).collect(toImmutableList()),
                results.stream().flatMap(result -> result.deleteFiles().stream()).collect(toImmutableList()),
                results.stream().mapToLong(WriteResult::insertedRows).sum(),
                results.stream().anyMatch(WriteResult::needsOwnFiles),
                IntStream.range(0, expectationCount)
                        .mapToObj(index -> results.stream().mapToLong(result -> result.violations().get(index)).sum())
                        .collect(toImmutableList()));
    }

    /**
     * Results that sum to this one. Each travels as one value, which must fit in a page.
     */
    List<WriteResult> split()
    {
        List<Long> none = Collections.nCopies(violations.size(), 0L);
        List<WriteResult> parts = new ArrayList<>();
        parts.add(new WriteResult(List.of(), hiddenFiles, List.of(), insertedRows, needsOwnFiles, violations));
        Lists.partition(visibleFiles, MAX_FILES_PER_PART).forEach(files -> parts.add(new WriteResult(files, List.of(), List.of(), 0, false, none)));
        Lists.partition(deleteFiles, MAX_FILES_PER_PART).forEach(files -> parts.add(new WriteResult(List.of(), List.of(), files, 0, false, none)));
        return parts;
    }
}
