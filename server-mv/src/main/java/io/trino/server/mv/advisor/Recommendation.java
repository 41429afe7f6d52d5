package io.trino.server.mv.advisor;

import io.trino.spi.connector.CatalogSchemaTableName;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * A view that would answer some of the workload's queries.
 *
 * @param name is free, and in the schema of the view's largest table
 * @param viewQuery has qualified tables and named columns, and the same text whenever the same view is advised
 * @param shapes the {@code shape_id} of each shape that it answers
 * @param firstSeen when the earliest of those queries started
 * @param cpuSaved on the recorded queries, had the view been there
 * @param estimatedBytes of its rows and its state
 * @param estimatedRefreshCpu to keep it fresh for as long as those queries were recorded
 */
public record Recommendation(
        CatalogSchemaTableName name,
        String viewQuery,
        String createStatement,
        List<CatalogSchemaTableName> tables,
        Set<String> shapes,
        long queryCount,
        Instant firstSeen,
        Duration cpuSaved,
        long estimatedRows,
        long estimatedBytes,
        Duration estimatedRefreshCpu)
{
    public Duration netSaving()
    {
        return cpuSaved.minus(estimatedRefreshCpu);
    }
}
