package io.trino.plugin.icebergmv.refresh.write;

import com.google.common.collect.Streams;
import io.airlift.json.JsonCodec;
import io.airlift.slice.Slice;
import io.trino.plugin.iceberg.CommitTaskData;
import io.trino.plugin.iceberg.IcebergWritableTableHandle;
import io.trino.plugin.icebergmv.changes.SideBySide;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.connector.ConnectorMergeSink;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.type.TypeManager;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.apache.iceberg.SchemaParser;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.airlift.slice.Slices.wrappedBuffer;
import static io.trino.plugin.icebergmv.incremental.RowAction.CARRY;
import static io.trino.plugin.icebergmv.incremental.RowAction.DELETE;
import static io.trino.plugin.icebergmv.incremental.RowAction.DISCARD;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT_REREAD;
import static io.trino.spi.connector.ConnectorMergeSink.DELETE_OPERATION_NUMBER;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.TinyintType.TINYINT;
import static java.util.concurrent.CompletableFuture.completedFuture;

/**
 * Sends each row of a refresh query, by its action and its store, to one of Trino's Iceberg writers.
 */
final class RefreshPageSink
        implements ConnectorPageSink
{
    private final List<Output> outputs;
    private final Supplier<ConnectorMergeSink> newDeleteSink;
    private final JsonCodec<CommitTaskData> taskCodec;
    private final JsonCodec<WriteResult> resultCodec;
    private final SideBySide sideBySide;
    private final int visibleStore;
    private final int storeChannel;
    private final int actionChannel;
    private final int rowIdChannel;
    private final int fieldCount;
    private final long[] violations;
    private final ProofCounter proof;

    private @Nullable ConnectorMergeSink deletes;
    private long insertedRows;
    private boolean ranOutOfRunnersUp;

    RefreshPageSink(
            RefreshWriteHandle handle,
            Function<IcebergWritableTableHandle, ConnectorPageSink> newSink,
            Supplier<ConnectorMergeSink> newDeleteSink,
            TypeManager typeManager,
            JsonCodec<CommitTaskData> taskCodec,
            JsonCodec<WriteResult> resultCodec,
            SideBySide sideBySide)
    {
        this.outputs = handle.stores().stream()
                .map(store -> new Output(store.store(), new RowEncoder(store, typeManager), new ExactWriter(store.files(), newSink, typeManager)))
                .toList();
        this.newDeleteSink = newDeleteSink;
        this.taskCodec = taskCodec;
        this.resultCodec = resultCodec;
        this.sideBySide = sideBySide;
        this.visibleStore = handle.stores().indexOf(handle.rows());
        this.storeChannel = handle.valueCount();
        this.actionChannel = storeChannel + 1;
        this.rowIdChannel = storeChannel + 2;
        this.fieldCount = SchemaParser.fromJson(handle.rows().files().schemaAsJson()).columns().size();
        this.violations = new long[handle.expectationCount()];
        this.proof = new ProofCounter(handle.proofChannels());
    }

    @Override
    public CompletableFuture<?> appendPage(Page page)
    {
        List<IntArrayList> rowsByStore = Stream.generate(IntArrayList::new).limit(outputs.size()).toList();
        IntArrayList deletedRows = new IntArrayList();
        Block stores = page.getBlock(storeChannel);
        Block actions = page.getBlock(actionChannel);
        for (int position = 0; position < page.getPositionCount(); position++) {
            int action = TINYINT.getByte(actions, position);
            if (action == DELETE.ordinal()) {
                deletedRows.add(position);
            }
            else if (action != DISCARD.ordinal()) {
                int store = TINYINT.getByte(stores, position);
                rowsByStore.get(store).add(position);
                insertedRows += action != CARRY.ordinal() && store == visibleStore ? 1 : 0;
                ranOutOfRunnersUp |= action == INSERT_REREAD.ordinal();
            }
        }
        for (int index = 0; index < violations.length; index++) {
            Block flags = page.getBlock(rowIdChannel + 1 + index);
            violations[index] += IntStream.range(0, page.getPositionCount()).filter(position -> BOOLEAN.getBoolean(flags, position)).count();
        }
        proof.add(page, actions);
        if (!deletedRows.isEmpty()) {
            delete(page.getBlock(rowIdChannel).getPositions(deletedRows.elements(), 0, deletedRows.size()));
        }
        return CompletableFuture.allOf(Streams.zip(outputs.stream(), rowsByStore.stream(), (output, rows) -> output.append(page, rows))
                .toArray(CompletableFuture<?>[]::new));
    }

    // The merge sink takes the data columns, which it ignores in a delete, then the operation, the case and the row id
    private void delete(Block rowIds)
    {
        if (deletes == null) {
            deletes = newDeleteSink.get();
        }
        Block[] blocks = new Block[fieldCount + 3];
        Arrays.fill(blocks, RunLengthEncodedBlock.create(INTEGER, 0L, rowIds.getPositionCount()));
        blocks[fieldCount] = RunLengthEncodedBlock.create(TINYINT, (long) DELETE_OPERATION_NUMBER, rowIds.getPositionCount());
        blocks[fieldCount + 2] = rowIds;
        deletes.storeMergedRows(new Page(blocks));
    }

    @Override
    public CompletableFuture<Collection<Slice>> finish()
    {
        // Trino's writers store their files before they return
        Map<String, List<CommitTaskData>> dataFiles = new ConcurrentHashMap<>();
        List<CommitTaskData> deleteFiles = new CopyOnWriteArrayList<>();
        List<Runnable> finishes = new ArrayList<>();
        outputs.forEach(output -> finishes.add(() -> dataFiles.put(output.store(), tasks(output.sink().finish()))));
        Optional.ofNullable(deletes).ifPresent(sink -> finishes.add(() -> deleteFiles.addAll(tasks(sink.finish()))));
        sideBySide.forEach(finishes, Runnable::run);

        WriteResult result = new WriteResult(
                dataFiles,
                deleteFiles,
                insertedRows,
                ranOutOfRunnersUp,
                outputs.stream().anyMatch(Output::needsOwnFiles),
                Arrays.stream(violations).boxed().toList(),
                proof.counted());
        return completedFuture(result.split().stream().map(part -> wrappedBuffer(resultCodec.toJsonBytes(part))).collect(toImmutableList()));
    }

    @Override
    public void abort()
    {
        sinks().forEach(ConnectorPageSink::abort);
        if (deletes != null) {
            deletes.abort();
        }
    }

    @Override
    public long getCompletedBytes()
    {
        return sinks().mapToLong(ConnectorPageSink::getCompletedBytes).sum();
    }

    @Override
    public long getMemoryUsage()
    {
        return sinks().mapToLong(ConnectorPageSink::getMemoryUsage).sum();
    }

    @Override
    public void closeIdleWriters()
    {
        sinks().forEach(ConnectorPageSink::closeIdleWriters);
    }

    private Stream<ConnectorPageSink> sinks()
    {
        return outputs.stream().map(Output::sink);
    }

    private List<CommitTaskData> tasks(CompletableFuture<Collection<Slice>> fragments)
    {
        return fragments.join().stream().map(fragment -> taskCodec.fromJson(fragment.getInput())).collect(toImmutableList());
    }

    private record Output(String store, RowEncoder encoder, ExactWriter sink)
    {
        boolean needsOwnFiles()
        {
            return store.equals(Store.ROWS) && (encoder.hasTimeZones() || sink.hasSetRowsApart());
        }

        CompletableFuture<?> append(Page page, IntArrayList positions)
        {
            if (positions.isEmpty()) {
                return NOT_BLOCKED;
            }
            Page rows = positions.size() == page.getPositionCount() ? page : page.getPositions(positions.elements(), 0, positions.size());
            return sink.appendPage(encoder.encode(rows));
        }
    }
}
