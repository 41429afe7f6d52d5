package io.trino.plugin.icebergmv.scan.accelerate;

import io.airlift.units.DataSize;
import io.trino.plugin.icebergmv.scan.CappedSession;
import io.trino.spi.connector.ConnectorSession;

import java.util.Map;

/**
 * Sizes for reading a few rows out of many. To reach a row, Trino decompresses its whole page in each column, and decodes its whole batch.
 * It takes those sizes from the session.
 */
public final class ParquetPages
{
    // Smaller pages would compress worse, and give up on a dictionary sooner
    private static final DataSize PAGE_SIZE = DataSize.of(32, DataSize.Unit.KILOBYTE);
    // A page can end only between batches
    private static final int ROWS_PER_WRITTEN_BATCH = 1024;
    private static final int ROWS_PER_READ_BATCH = 256;

    private ParquetPages() {}

    /**
     * For writing a view's files, in which the keys of a later change lie anywhere.
     */
    public static ConnectorSession small(ConnectorSession session)
    {
        return Accelerators.areEnabled(session)
                ? new CappedSession(session, Map.of("parquet_writer_page_size", PAGE_SIZE, "parquet_writer_batch_size", ROWS_PER_WRITTEN_BATCH))
                : session;
    }

    /**
     * For reading this many of a split's rows.
     */
    public static ConnectorSession forReading(ConnectorSession session, long wantedRows, long rows)
    {
        return Accelerators.areEnabled(session) && wantedRows * ROWS_PER_READ_BATCH < rows
                ? new CappedSession(session, Map.of("parquet_max_read_block_row_count", ROWS_PER_READ_BATCH))
                : session;
    }
}
