package io.trino.plugin.icebergmv.scan.pinned;

import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.icebergmv.scan.FileScanPageSources.SplitReader;
import io.trino.plugin.icebergmv.scan.accelerate.ListedDeletes;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.io.IOException;
import java.util.List;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.apache.iceberg.MetadataColumns.ROW_POSITION;

/**
 * Tells which rows of a data file two sets of delete files differ in.
 */
public record DeletedPositions(ListedDeletes listed, SplitReader reader)
{
    /**
     * @param count of the changed rows. Splits share the bitmap, and counting writes to it
     * @param deletedBefore holds those of the changed rows that came back
     */
    public record Difference(Roaring64NavigableMap changed, long count, Roaring64NavigableMap deletedBefore) {}

    /**
     * Of the whole file if {@link ListedDeletes#areAllListed}, and else of the reader's split.
     */
    public Difference between(FileScanSplit.EarlierDeletes before, long snapshotId, List<DeleteFile> after)
    {
        // The earlier ones first, so that only the new delete files are left to read
        Roaring64NavigableMap deletedBefore = by(before.snapshotId(), before.deletes());
        Roaring64NavigableMap changed = new Roaring64NavigableMap();
        changed.or(by(snapshotId, after));
        changed.xor(deletedBefore);
        return new Difference(changed, changed.getLongCardinality(), deletedBefore);
    }

    private Roaring64NavigableMap by(long snapshotId, List<DeleteFile> deletes)
    {
        if (ListedDeletes.areAllListed(deletes)) {
            return listed.positions(deletes);
        }
        Roaring64NavigableMap positions = surviving(snapshotId, List.of());
        positions.andNot(surviving(snapshotId, deletes));
        return positions;
    }

    private Roaring64NavigableMap surviving(long snapshotId, List<DeleteFile> deletes)
    {
        Roaring64NavigableMap positions = new Roaring64NavigableMap();
        try (ConnectorPageSource source = reader.read(snapshotId, deletes, List.of(getColumnHandle(ROW_POSITION, listed.typeManager())))) {
            while (!source.isFinished()) {
                SourcePage page = source.getNextSourcePage();
                for (int index = 0; page != null && index < page.getPositionCount(); index++) {
                    positions.addLong(BIGINT.getLong(page.getBlock(0), index));
                }
            }
        }
        catch (IOException e) {
            throw new TrinoException(ICEBERG_CANNOT_OPEN_SPLIT, "Cannot read the deletes of " + listed.dataFile(), e);
        }
        return positions;
    }
}
