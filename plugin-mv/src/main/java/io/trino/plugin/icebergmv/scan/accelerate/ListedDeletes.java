package io.trino.plugin.icebergmv.scan.accelerate;

import io.airlift.slice.Slice;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoInput;
import io.trino.plugin.iceberg.IcebergPageSourceProvider;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.iceberg.delete.DeletionVector;
import io.trino.plugin.iceberg.delete.PositionDeleteReader;
import io.trino.plugin.icebergmv.scan.RowPositions;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.FileContent;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import java.util.function.LongPredicate;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static java.util.function.UnaryOperator.identity;
import static org.apache.iceberg.MetadataColumns.ROW_POSITION;

/**
 * Reads and applies the deletes that list positions in a data file: position delete files and deletion vectors.
 */
public record ListedDeletes(
        ConnectorSession session,
        Supplier<TrinoFileSystem> fileSystem,
        IcebergPageSourceProvider provider,
        KnownDeletes known,
        String dataFile,
        TypeManager typeManager)
{
    public static boolean areAllListed(List<DeleteFile> deletes)
    {
        return deletes.stream().noneMatch(delete -> delete.content() == FileContent.EQUALITY_DELETES);
    }

    /**
     * @param reader of these columns of the rows that these deletes leave
     */
    public ConnectorPageSource liveRows(
            List<DeleteFile> deletes,
            List<ColumnHandle> columns,
            BiFunction<List<DeleteFile>, List<ColumnHandle>, ConnectorPageSource> reader)
    {
        if (deletes.isEmpty() || !areAllListed(deletes) || !Accelerators.areEnabled(session)) {
            return reader.apply(deletes, columns);
        }
        RowPositions positions = new RowPositions(columns, getColumnHandle(ROW_POSITION, typeManager));
        ConnectorPageSource rows = reader.apply(List.of(), positions.columnsToRead());
        return positions.wantedOf(new LiveRowsPageSource(rows, positions.channel(), () -> positions(deletes).getLongIterator()), identity());
    }

    /**
     * True of no position unless the deletes are all listed. They are read when the first one is tested.
     */
    LongPredicate isDeletedBy(List<DeleteFile> deletes)
    {
        Supplier<Roaring64NavigableMap> deleted = memoize(() -> positions(areAllListed(deletes) ? deletes : List.of()));
        return position -> deleted.get().contains(position);
    }

    /**
     * Shared, as {@link KnownDeletes#positions} is.
     */
    public Roaring64NavigableMap positions(List<DeleteFile> deletes)
    {
        if (deletes.isEmpty()) {
            return new Roaring64NavigableMap();
        }
        KnownDeletes cache = Accelerators.areEnabled(session) ? known : new KnownDeletes();
        // A deletion vector includes all earlier position deletes
        return deletes.stream().filter(DeleteFile::isDeletionVector).findFirst()
                .map(vector -> cache.positions(dataFile, List.of(vector), _ -> positionsIn(read(vector))))
                .orElseGet(() -> cache.positions(dataFile, deletes, files -> positionsIn(read(files))));
    }

    private Optional<DeletionVector> read(List<DeleteFile> positionDeletes)
    {
        return PositionDeleteReader.readPositionDeletes(
                dataFile,
                positionDeletes,
                OptionalLong.empty(),
                OptionalLong.empty(),
                (delete, columns, predicate) -> provider.openDeleteFile(
                        session,
                        fileSystem.get(),
                        delete,
                        columns,
                        predicate,
                        newSimpleAggregatedMemoryContext()),
                typeManager);
    }

    private Optional<DeletionVector> read(DeleteFile vector)
    {
        try (TrinoInput input = fileSystem.get().newInputFile(Location.of(vector.path()), vector.fileSizeInBytes()).newInput()) {
            Slice bytes = input.readFully(vector.contentOffset().orElseThrow(), vector.contentSizeInBytes().orElseThrow());
            return DeletionVector.builder().deserialize(bytes).build();
        }
        catch (IOException e) {
            throw new TrinoException(ICEBERG_CANNOT_OPEN_SPLIT, "Cannot read the deletes of " + dataFile, e);
        }
    }

    private static Roaring64NavigableMap positionsIn(Optional<DeletionVector> vector)
    {
        Roaring64NavigableMap positions = new Roaring64NavigableMap();
        vector.ifPresent(deleted -> deleted.forEachDeletedRow(positions::addLong));
        return positions;
    }
}
