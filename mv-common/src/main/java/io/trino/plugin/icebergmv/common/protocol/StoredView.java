package io.trino.plugin.icebergmv.common.protocol;

import io.trino.spi.connector.SchemaTableName;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * A view, and what it takes to keep.
 *
 * @param id stays through a rename, and differs for a new view of the same name
 * @param bytes of its current rows and its state
 * @param hasRows whether it holds what a refresh stored
 * @param dependents how many materialized views read it in their last refresh
 */
public record StoredView(SchemaTableName name, String id, Declaration declaration, long bytes, boolean hasRows, int dependents, History history)
{
    /**
     * An extra credential. With it, a view is altered or dropped only if its declaration still has this fingerprint.
     */
    public static final String EXPECTED_DECLARATION = "iceberg_mv.expected-declaration";

    /**
     * @param versionId changes with a replace that rebuilds the view
     * @param hasOtherSettings whether it has a clause, a layout or a property of this connector that is not listed here
     */
    public record Declaration(
            String versionId,
            Instant created,
            String owner,
            String sql,
            Optional<String> comment,
            Optional<String> targetLag,
            boolean hasOtherSettings)
    {
        public String fingerprint()
        {
            return List.of(versionId, owner, comment, targetLag, hasOtherSettings).toString();
        }
    }

    /**
     * @param refreshes those that succeeded, oldest first
     * @param completeFrom present if older refreshes may have been forgotten
     * @param recomputation what a full refresh last took, or else is estimated to take
     */
    public record History(List<Refresh> refreshes, Optional<Instant> completeFrom, Optional<Refresh> recomputation) {}

    public record Refresh(Instant start, Duration cpu, Duration elapsed) {}
}
