package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.ImmutableLongArray;
import com.google.common.primitives.Ints;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.RowPositions;
import io.trino.plugin.icebergmv.scan.SelectedPositionsPageSource;
import io.trino.plugin.icebergmv.scan.SelectedPositionsPageSource.Positions;
import io.trino.plugin.icebergmv.scan.SplitOpener;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;

/**
 * The few rows that a query has picked out of a split on this node. Trino cannot use a result twice, so a refresh's scans
 * often want the same ones, and each would decompress whole columns for them.
 */
public final class SharedRows
{
    private static final long MAX_BYTES = 64 << 20;
    private static final long MAX_VALUES_PER_SPLIT = 500_000;
    // For the key, and for the objects around each block
    private static final int BYTES_PER_ENTRY = 10_000;

    private final Cache<Selection, Map<ColumnHandle, Block>> known = buildNonEvictableCache(CacheBuilder.newBuilder()
            // Each segment would get only a share of the room
            .concurrencyLevel(1)
            // A worker is not told when a query ends. Its rows stay until a later use of the cache finds them expired
            .expireAfterAccess(Duration.ofMinutes(1))
            .maximumWeight(MAX_BYTES)
            .weigher(SharedRows::bytes));
    private final Map<Selection, CompletableFuture<?>> reading = new ConcurrentHashMap<>();

    /**
     * @param file all else that the rows depend on
     */
    record Selection(List<Object> file, ImmutableLongArray positions) {}

    /**
     * The split's rows at some positions, with {@link RowPositions#columnsToRead}. The table's predicate may leave some out.
     *
     * @param count how many positions are wanted
     * @param wanted starts anew each time
     */
    public ConnectorPageSource read(
            SplitOpener opener,
            IcebergSplit split,
            IcebergTableHandle table,
            RowPositions columns,
            long count,
            Supplier<Positions> wanted)
    {
        Function<RowPositions, ConnectorPageSource> reader =
                some -> new SelectedPositionsPageSource(opener.open(split, table, some.columnsToRead()), some.channel(), wanted);
        if (!Accelerators.areEnabled(opener.session()) || !split.deletes().isEmpty() || count * columns.columnsToRead().size() > MAX_VALUES_PER_SPLIT) {
            return reader.apply(columns);
        }
        List<Object> file = List.of(
                opener.session().getQueryId(),
                SplitColumns.originOf(split, table),
                table.getTableSchemaJson(),
                table.getUnenforcedPredicate(),
                split.fileFirstRowId());
        return new SharedRowsPageSource(this, new Selection(file, listOf(wanted.get())), columns, reader);
    }

    /**
     * Each block has a value for each of the rows.
     */
    Map<ColumnHandle, Block> find(Selection rows)
    {
        return Optional.ofNullable(known.getIfPresent(rows)).orElse(Map.of());
    }

    void keep(Selection rows, Map<ColumnHandle, Block> columns)
    {
        known.put(rows, columns);
    }

    /**
     * Runs the read, unless another scan is reading these rows. That one waits for nothing but its file, so waiting for it is safe.
     *
     * @return the end of the other scan's read, whether or not it succeeds
     */
    Optional<CompletableFuture<?>> readAlone(Selection rows, Runnable read)
    {
        CompletableFuture<?> end = new CompletableFuture<>();
        CompletableFuture<?> other = reading.putIfAbsent(rows, end);
        if (other != null) {
            // A copy, since the engine may cancel it
            return Optional.of(other.copy());
        }
        try {
            read.run();
            return Optional.empty();
        }
        finally {
            reading.remove(rows);
            end.complete(null);
        }
    }

    private static ImmutableLongArray listOf(Positions wanted)
    {
        ImmutableLongArray.Builder positions = ImmutableLongArray.builder();
        for (long position = wanted.firstFrom(0); position != Positions.NONE; position = wanted.firstFrom(position + 1)) {
            positions.add(position);
        }
        return positions.build().trimmed();
    }

    private static int bytes(Selection rows, Map<ColumnHandle, Block> columns)
    {
        long values = columns.values().stream().mapToLong(Block::getRetainedSizeInBytes).sum();
        return Ints.saturatedCast(BYTES_PER_ENTRY + (long) rows.positions().length() * Long.BYTES + values);
    }
}
