package io.trino.plugin.icebergmv.scan.pinned;

import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.spi.connector.ConnectorTableHandle;

/**
 * @param table with the files' schema, and the predicate that may prune them
 */
public record FileScanHandle(long token, String description, IcebergTableHandle table)
        implements ConnectorTableHandle
{
    @Override
    public String toString()
    {
        return table.getSchemaTableName() + " " + description;
    }
}
