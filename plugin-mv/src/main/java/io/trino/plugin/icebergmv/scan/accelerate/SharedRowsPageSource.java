package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Streams;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.icebergmv.scan.RowPositions;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.EmptyPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CURSOR_ERROR;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.util.Objects.requireNonNull;

/**
 * One scan's view of some {@link SharedRows}. It reads the columns that no other scan has, all at once.
 */
final class SharedRowsPageSource
        implements ConnectorPageSource
{
    private static final long MAX_BYTES = 8 << 20;
    private static final int ROWS_PER_PAGE = 4096;

    private final SharedRows shared;
    private final SharedRows.Selection selection;
    private final RowPositions columns;
    private final Function<RowPositions, ConnectorPageSource> reader;

    private CompletableFuture<?> blocked = NOT_BLOCKED;
    private @Nullable Page rows;
    private int nextRow;
    // After the shared rows are loaded, the file has rows left only if they were too large to share
    private ConnectorPageSource file = new EmptyPageSource();

    SharedRowsPageSource(SharedRows shared, SharedRows.Selection selection, RowPositions columns, Function<RowPositions, ConnectorPageSource> reader)
    {
        this.shared = shared;
        this.selection = selection;
        this.columns = columns;
        this.reader = reader;
    }

    @Override
    public @Nullable SourcePage getNextSourcePage()
    {
        if (rows == null) {
            try (var _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
                blocked = shared.readAlone(selection, () -> rows = load()).orElse(NOT_BLOCKED);
            }
            return null;
        }
        int count = Math.min(ROWS_PER_PAGE, rows.getPositionCount() - nextRow);
        if (count == 0) {
            return file.isFinished() ? null : file.getNextSourcePage();
        }
        nextRow += count;
        return SourcePage.create(rows.getRegion(nextRow - count, count));
    }

    private Page load()
    {
        Map<ColumnHandle, Block> known = new HashMap<>(shared.find(selection));
        List<ColumnHandle> missing = columns.columnsToRead().stream().filter(column -> !known.containsKey(column)).toList();
        if (!missing.isEmpty()) {
            RowPositions some = new RowPositions(missing, columns.position());
            file = reader.apply(some);
            Page read = readFirstRows(some.columnsToRead());
            boolean isWhole = file.isFinished();
            if (!known.isEmpty() && !(isWhole && areSame(read.getBlock(some.channel()), requireNonNull(known.get(columns.position()))))) {
                close();
                file = reader.apply(columns);
                return new Page(0);
            }
            Streams.forEachPair(some.columnsToRead().stream(), IntStream.range(0, read.getChannelCount()).mapToObj(read::getBlock), known::put);
            if (isWhole) {
                shared.keep(selection, ImmutableMap.copyOf(known));
            }
        }
        return new Page(columns.columnsToRead().stream().map(known::get).toArray(Block[]::new));
    }

    private Page readFirstRows(List<ColumnHandle> fields)
    {
        List<BlockBuilder> values = fields.stream().map(field -> ((IcebergColumnHandle) field).getType().createBlockBuilder(null, 0)).toList();
        long bytes = 0;
        while (bytes < MAX_BYTES && !file.isFinished()) {
            SourcePage page = file.getNextSourcePage();
            if (page != null) {
                bytes = 0;
                for (int channel = 0; channel < values.size(); channel++) {
                    values.get(channel).appendBlockRange(page.getBlock(channel), 0, page.getPositionCount());
                    bytes += values.get(channel).getSizeInBytes();
                }
            }
        }
        return new Page(values.stream().map(BlockBuilder::build).toArray(Block[]::new));
    }

    private static boolean areSame(Block positions, Block others)
    {
        return positions.getPositionCount() == others.getPositionCount()
                && IntStream.range(0, others.getPositionCount()).allMatch(row -> BIGINT.getLong(positions, row) == BIGINT.getLong(others, row));
    }

    @Override
    public boolean isFinished()
    {
        return rows != null && nextRow == rows.getPositionCount() && file.isFinished();
    }

    @Override
    public CompletableFuture<?> isBlocked()
    {
        return blocked;
    }

    @Override
    public long getCompletedBytes()
    {
        return file.getCompletedBytes();
    }

    @Override
    public long getReadTimeNanos()
    {
        return file.getReadTimeNanos();
    }

    @Override
    public Metrics getMetrics()
    {
        return file.getMetrics();
    }

    @Override
    public void close()
    {
        try {
            file.close();
        }
        catch (IOException e) {
            throw new TrinoException(ICEBERG_CURSOR_ERROR, "Cannot close a data file", e);
        }
    }
}
