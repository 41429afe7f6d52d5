package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.iceberg.CommitTaskData;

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
}
