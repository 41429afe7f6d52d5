package io.trino.plugin.icebergmv.scan;

import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoInput;
import io.trino.plugin.iceberg.IcebergPageSourceProvider;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.iceberg.delete.DeletionVector;
import io.trino.plugin.iceberg.delete.PositionDeleteReader;
import io.trino.plugin.icebergmv.scan.FileScanPageSources.SplitReader;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.FileContent;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.apache.iceberg.MetadataColumns.ROW_POSITION;

/**
 * Tells which rows of one split a set of delete files removes.
 */
record DeletedPositions(ConnectorSession session, TrinoFileSystem fileSystem, IcebergPageSourceProvider provider, SplitReader reader, String dataFile, TypeManager typeManager)
{
    Roaring64NavigableMap by(long snapshotId, List<DeleteFile> deletes)
    {
        try {
            if (deletes.stream().anyMatch(delete -> delete.content() == FileContent.EQUALITY_DELETES)) {
                Roaring64NavigableMap positions = surviving(snapshotId, List.of());
                positions.andNot(surviving(snapshotId, deletes));
                return positions;
            }
            Roaring64NavigableMap positions = new Roaring64NavigableMap();
            listed(deletes).ifPresent(vector -> vector.forEachDeletedRow(positions::addLong));
            return positions;
        }
        catch (IOException e) {
            throw new TrinoException(ICEBERG_CANNOT_OPEN_SPLIT, "Cannot read the deletes of " + dataFile, e);
        }
    }

    private Optional<DeletionVector> listed(List<DeleteFile> deletes)
            throws IOException
    {
        // A deletion vector includes all earlier position deletes
        Optional<DeleteFile> vector = deletes.stream().filter(DeleteFile::isDeletionVector).findFirst();
        if (vector.isPresent()) {
            try (TrinoInput input = fileSystem.newInputFile(Location.of(vector.get().path()), vector.get().fileSizeInBytes()).newInput()) {
                return DeletionVector.builder().deserialize(input.readFully(vector.get().contentOffset().orElseThrow(), vector.get().contentSizeInBytes().orElseThrow())).build();
            }
        }
        return PositionDeleteReader.readPositionDeletes(
                dataFile,
                deletes,
                OptionalLong.empty(),
                OptionalLong.empty(),
                (delete, columns, predicate) -> provider.openDeleteFile(session, fileSystem, delete, columns, predicate, newSimpleAggregatedMemoryContext()),
                typeManager);
    }

    private Roaring64NavigableMap surviving(long snapshotId, List<DeleteFile> deletes)
            throws IOException
    {
        Roaring64NavigableMap positions = new Roaring64NavigableMap();
        try (ConnectorPageSource source = reader.read(snapshotId, deletes, List.of(getColumnHandle(ROW_POSITION, typeManager)))) {
            while (!source.isFinished()) {
                SourcePage page = source.getNextSourcePage();
                for (int index = 0; page != null && index < page.getPositionCount(); index++) {
                    positions.addLong(BIGINT.getLong(page.getBlock(0), index));
                }
            }
        }
        return positions;
    }
}
