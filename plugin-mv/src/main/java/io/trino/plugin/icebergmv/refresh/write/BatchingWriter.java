package io.trino.plugin.icebergmv.refresh.write;

import io.airlift.slice.Slice;
import io.airlift.units.DataSize;
import io.trino.plugin.iceberg.IcebergWritableTableHandle;
import io.trino.plugin.iceberg.PartitionTransforms.ColumnTransform;
import io.trino.spi.Page;
import io.trino.spi.PageIndexer;
import io.trino.spi.PageIndexerFactory;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.type.Type;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;

import static io.airlift.units.DataSize.Unit.MEGABYTE;
import static io.trino.plugin.iceberg.PartitionTransforms.getColumnTransform;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

/**
 * Writes any number of partitions with Trino's Iceberg writer, which keeps a file open for each and fails past a limit.
 * The first partitions stream to their files. The rows of the others wait in memory, and are written a few partitions at a time.
 */
final class BatchingWriter
        implements ConnectorPageSink
{
    private static final long MAX_WAITING_BYTES = DataSize.of(128, MEGABYTE).toBytes();
    private static final int PARTITIONS_PER_BATCH = 16;
    private static final int STREAMED = -1;

    private final Supplier<ConnectorPageSink> newSink;
    private final int maxOpenFiles;
    private final List<Function<Page, Block>> partitionValues = new ArrayList<>();
    private final PageIndexer partitions;
    private final ConnectorPageSink streamed;
    private final Map<Integer, Batch> waiting = new HashMap<>();
    private final List<ConnectorPageSink> batchSinks = new CopyOnWriteArrayList<>();
    private final List<Slice> fragments = new ArrayList<>();
    private long waitingBytes;
    private long batchBytesWritten;

    static ConnectorPageSink of(IcebergWritableTableHandle files, Supplier<ConnectorPageSink> newSink, PageIndexerFactory indexers, int maxOpenFiles)
    {
        return files.partitionColumns().isEmpty() ? newSink.get() : new BatchingWriter(files, newSink, indexers, maxOpenFiles);
    }

    private BatchingWriter(IcebergWritableTableHandle files, Supplier<ConnectorPageSink> newSink, PageIndexerFactory indexers, int maxOpenFiles)
    {
        this.newSink = newSink;
        this.maxOpenFiles = maxOpenFiles;
        List<PartitionSource> sources = PartitionSource.of(files);
        PartitionSpec spec = PartitionSpecParser.fromJson(
                SchemaParser.fromJson(files.schemaAsJson()),
                files.partitionsSpecsAsJson().get(files.partitionSpecId()));
        List<Type> types = new ArrayList<>();
        for (PartitionField field : spec.fields()) {
            PartitionSource source = sources.stream().filter(candidate -> candidate.column().getId() == field.sourceId()).findFirst().orElseThrow();
            ColumnTransform transform = getColumnTransform(field, source.column().getType());
            types.add(transform.type());
            partitionValues.add(page -> transform.blockTransform().apply(source.values(page)));
        }
        this.partitions = indexers.createPageIndexer(types);
        this.streamed = newSink.get();
    }

    @Override
    public CompletableFuture<?> appendPage(Page page)
    {
        Block[] keys = partitionValues.stream().map(values -> values.apply(page)).toArray(Block[]::new);
        int[] indexes = partitions.indexPage(new Page(page.getPositionCount(), keys));
        if (partitions.getMaxIndex() < maxOpenFiles) {
            return streamed.appendPage(page);
        }
        Map<Integer, IntArrayList> batches = new HashMap<>();
        for (int position = 0; position < indexes.length; position++) {
            batches.computeIfAbsent(batchOf(indexes[position]), _ -> new IntArrayList()).add(position);
        }
        IntArrayList streamedRows = batches.remove(STREAMED);
        batches.forEach((batch, rows) -> hold(batch, page.copyPositions(rows.elements(), 0, rows.size())));
        while (waitingBytes > MAX_WAITING_BYTES) {
            // The largest batch makes the largest files
            write(Collections.max(waiting.entrySet(), comparingLong(entry -> entry.getValue().bytes)).getKey());
        }
        return streamedRows == null ? NOT_BLOCKED : streamed.appendPage(page.getPositions(streamedRows.elements(), 0, streamedRows.size()));
    }

    @Override
    public CompletableFuture<Collection<Slice>> finish()
    {
        fragments.addAll(streamed.finish().join());
        List.copyOf(waiting.keySet()).forEach(this::write);
        return completedFuture(fragments);
    }

    @Override
    public void abort()
    {
        streamed.abort();
        batchSinks.forEach(ConnectorPageSink::abort);
    }

    @Override
    public long getCompletedBytes()
    {
        return streamed.getCompletedBytes() + batchBytesWritten;
    }

    @Override
    public long getMemoryUsage()
    {
        return streamed.getMemoryUsage() + waitingBytes;
    }

    @Override
    public void closeIdleWriters()
    {
        streamed.closeIdleWriters();
    }

    private int batchOf(int partition)
    {
        return partition < maxOpenFiles ? STREAMED : (partition - maxOpenFiles) / Math.min(PARTITIONS_PER_BATCH, maxOpenFiles);
    }

    private void hold(int number, Page rows)
    {
        Batch batch = waiting.computeIfAbsent(number, _ -> new Batch());
        batch.pages.add(rows);
        batch.bytes += rows.getRetainedSizeInBytes();
        waitingBytes += rows.getRetainedSizeInBytes();
    }

    private void write(int number)
    {
        Batch batch = requireNonNull(waiting.remove(number));
        ConnectorPageSink sink = newSink.get();
        batchSinks.add(sink);
        batch.pages.forEach(page -> sink.appendPage(page).join());
        fragments.addAll(sink.finish().join());
        batchBytesWritten += sink.getCompletedBytes();
        waitingBytes -= batch.bytes;
    }

    private static final class Batch
    {
        private final List<Page> pages = new ArrayList<>();
        private long bytes;
    }
}
