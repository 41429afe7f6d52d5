package io.trino.plugin.icebergmv.catalog;

import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;

/**
 * The catalog's entries for the views that Trino's own connector made.
 */
public interface TrinoViewEntries
{
    /**
     * Notes the entry as it is now. The result turns it into the entry of an Iceberg table in one step, or fails if it has changed since.
     */
    Swap prepareSwap(ConnectorSession session, SchemaTableName name);

    static TrinoException conflict(SchemaTableName name, @Nullable Throwable cause)
    {
        return new TrinoException(TRANSACTION_CONFLICT, "Materialized view %s was changed by a concurrent statement".formatted(name), cause);
    }

    interface Swap
    {
        void commit(TableMetadata table, String metadataLocation);
    }
}
