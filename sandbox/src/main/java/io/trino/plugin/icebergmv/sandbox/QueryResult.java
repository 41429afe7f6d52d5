package io.trino.plugin.icebergmv.sandbox;

import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;

import static com.google.common.collect.Iterables.getOnlyElement;
import static java.util.Objects.requireNonNull;

/**
 * @param columns empty for a statement that is no query
 * @param elapsed as the client saw it, up to the last row
 * @param planning analysis included
 * @param taskCpu as Trino counts it, without planning
 */
public record QueryResult(
        String queryId,
        List<String> columns,
        List<List<@Nullable Object>> rows,
        OptionalLong updateCount,
        Duration elapsed,
        Duration planning,
        Duration taskCpu,
        long rowsRead,
        long bytesRead)
{
    public String onlyValue()
    {
        return requireNonNull(getOnlyElement(firstColumn()));
    }

    public long onlyNumber()
    {
        return Long.parseLong(onlyValue());
    }

    public List<String> firstColumn()
    {
        return rows.stream().map(row -> String.valueOf(row.getFirst())).toList();
    }

    /**
     * Each row as text, for comparing results whose order does not matter.
     */
    public List<String> sortedRows()
    {
        return rows.stream().map(List::toString).sorted().toList();
    }

    public double seconds()
    {
        return elapsed.toNanos() / 1e9;
    }
}
