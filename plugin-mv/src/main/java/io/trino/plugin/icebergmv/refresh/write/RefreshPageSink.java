package io.trino.plugin.icebergmv.refresh.write;

import io.airlift.json.JsonCodec;
import io.airlift.slice.Slice;
import io.trino.plugin.iceberg.CommitTaskData;
import io.trino.plugin.iceberg.IcebergWritableTableHandle;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.connector.ConnectorMergeSink;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.type.TypeManager;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.apache.iceberg.SchemaParser;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.airlift.slice.Slices.wrappedBuffer;
import static io.trino.plugin.icebergmv.incremental.RowAction.DELETE;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT_HIDDEN;
import static io.trino.spi.connector.ConnectorMergeSink.DELETE_OPERATION_NUMBER;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.TinyintType.TINYINT;
import static java.util.concurrent.CompletableFuture.completedFuture;

/**
 * Sends each row of a refresh query, by its action, to one of three of Trino's Iceberg writers.
 */
final class RefreshPageSink
        implements ConnectorPageSink
{
    private final Output visible;
    private final Optional<Output> hidden;
    private final Supplier<ConnectorMergeSink> newDeleteSink;
    private final JsonCodec<CommitTaskData> taskCodec;
    private final JsonCodec<WriteResult> resultCodec;
    private final int actionChannel;
    private final int fieldCount;
    private final long[] violations;

    private @Nullable ConnectorMergeSink deletes;
    private long insertedRows;

    RefreshPageSink(
            RefreshWriteHandle handle,
            Function<IcebergWritableTableHandle, ConnectorPageSink> newSink,
            Supplier<ConnectorMergeSink> newDeleteSink,
            TypeManager typeManager,
            JsonCodec<CommitTaskData> taskCodec,
            JsonCodec<WriteResult> resultCodec)
    {
        Function<RefreshWriteHandle.Destination, Output> output = destination ->
                new Output(new RowEncoder(destination, typeManager), new ExactWriter(destination.files(), newSink, typeManager));
        this.visible = output.apply(handle.visible());
        this.hidden = handle.hidden().map(output);
        this.newDeleteSink = newDeleteSink;
        this.taskCodec = taskCodec;
        this.resultCodec = resultCodec;
        this.actionChannel = handle.visible().columns().size();
        this.fieldCount = SchemaParser.fromJson(handle.visible().files().schemaAsJson()).columns().size();
        this.violations = new long[handle.expectationCount()];
    }

    @Override
    public CompletableFuture<?> appendPage(Page page)
    {
        IntArrayList visibleRows = new IntArrayList(page.getPositionCount());
        IntArrayList hiddenRows = new IntArrayList();
        IntArrayList deletedRows = new IntArrayList();
        Block actions = page.getBlock(actionChannel);
        for (int position = 0; position < page.getPositionCount(); position++) {
            int action = TINYINT.getByte(actions, position);
            if (action == DELETE.ordinal()) {
                deletedRows.add(position);
            }
            else if (action == INSERT_HIDDEN.ordinal()) {
                hiddenRows.add(position);
            }
            else {
                visibleRows.add(position);
                insertedRows += action == INSERT.ordinal() ? 1 : 0;
            }
        }
        for (int index = 0; index < violations.length; index++) {
            Block flags = page.getBlock(actionChannel + 2 + index);
            violations[index] += IntStream.range(0, page.getPositionCount()).filter(position -> BOOLEAN.getBoolean(flags, position)).count();
        }

        if (!deletedRows.isEmpty()) {
            delete(page.getBlock(actionChannel + 1).getPositions(deletedRows.elements(), 0, deletedRows.size()));
        }
        return CompletableFuture.allOf(visible.append(page, visibleRows), hidden.map(output -> output.append(page, hiddenRows)).orElse(completedFuture(null)));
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
        WriteResult result = new WriteResult(
                tasks(visible.sink().finish()),
                hidden.map(output -> tasks(output.sink().finish())).orElse(List.of()),
                deletes == null ? List.of() : tasks(deletes.finish()),
                insertedRows,
                visible.encoder().hasZones() || visible.sink().hasSetRowsApart(),
                Arrays.stream(violations).boxed().toList());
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
        return Stream.concat(Stream.of(visible), hidden.stream()).map(Output::sink);
    }

    private List<CommitTaskData> tasks(CompletableFuture<Collection<Slice>> fragments)
    {
        return fragments.join().stream().map(fragment -> taskCodec.fromJson(fragment.getInput())).collect(toImmutableList());
    }

    private record Output(RowEncoder encoder, ExactWriter sink)
    {
        CompletableFuture<?> append(Page page, IntArrayList positions)
        {
            if (positions.isEmpty()) {
                return NOT_BLOCKED;
            }
            return sink.appendPage(encoder.encode(positions.size() == page.getPositionCount() ? page : page.getPositions(positions.elements(), 0, positions.size())));
        }
    }
}
