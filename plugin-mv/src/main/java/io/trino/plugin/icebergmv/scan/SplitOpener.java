package io.trino.plugin.icebergmv.scan;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.accelerate.ParquetPages;
import io.trino.plugin.icebergmv.scan.workaround.CorrectedReader;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.DynamicFilter;
import io.trino.spi.connector.MemoryContext;

import java.util.List;
import java.util.Optional;

/**
 * Trino's reader, as one query may use it.
 */
public record SplitOpener(
        CorrectedReader reader,
        ConnectorTransactionHandle transaction,
        ConnectorSession session,
        Optional<ConnectorTableCredentials> credentials,
        MemoryContext memoryContext)
{
    public ConnectorPageSource open(IcebergSplit split, IcebergTableHandle table, List<? extends ColumnHandle> columns)
    {
        return reader.createPageSource(transaction, session, split, table, credentials, ImmutableList.copyOf(columns), DynamicFilter.EMPTY, memoryContext);
    }

    /**
     * For a caller that will decode only this many of so many rows.
     */
    public SplitOpener selecting(long wantedRows, long rows)
    {
        return new SplitOpener(reader, transaction, ParquetPages.forReading(session, wantedRows, rows), credentials, memoryContext);
    }
}
