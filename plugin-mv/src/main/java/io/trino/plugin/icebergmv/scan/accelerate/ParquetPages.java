package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.collect.Comparators;
import io.airlift.units.DataSize;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.security.ConnectorIdentity;
import io.trino.spi.type.TimeZoneKey;

import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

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
                ? new Capped(session, Map.of("parquet_writer_page_size", PAGE_SIZE, "parquet_writer_batch_size", ROWS_PER_WRITTEN_BATCH))
                : session;
    }

    /**
     * For reading this many of a split's rows.
     */
    public static ConnectorSession forReading(ConnectorSession session, long wantedRows, long rows)
    {
        return Accelerators.areEnabled(session) && wantedRows * ROWS_PER_READ_BATCH < rows
                ? new Capped(session, Map.of("parquet_max_read_block_row_count", ROWS_PER_READ_BATCH))
                : session;
    }

    private record Capped(ConnectorSession session, Map<String, Object> limits)
            implements ConnectorSession
    {
        @Override
        public <T> T getProperty(String name, Class<T> type)
        {
            T value = session.getProperty(name, type);
            return switch (limits.get(name)) {
                case Integer limit -> type.cast(Math.min(limit, (Integer) value));
                case DataSize limit -> type.cast(Comparators.min(limit, (DataSize) value));
                case null, default -> value;
            };
        }

        @Override
        public String getQueryId()
        {
            return session.getQueryId();
        }

        @Override
        public Optional<String> getSource()
        {
            return session.getSource();
        }

        @Override
        public ConnectorIdentity getIdentity()
        {
            return session.getIdentity();
        }

        @Override
        public TimeZoneKey getTimeZoneKey()
        {
            return session.getTimeZoneKey();
        }

        @Override
        public Locale getLocale()
        {
            return session.getLocale();
        }

        @Override
        public Optional<String> getTraceToken()
        {
            return session.getTraceToken();
        }

        @Override
        public Instant getStart()
        {
            return session.getStart();
        }
    }
}
