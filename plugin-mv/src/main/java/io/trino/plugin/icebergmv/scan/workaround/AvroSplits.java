package io.trino.plugin.icebergmv.scan.workaround;

import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergFileFormat;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.pinned.FileScanSplit;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSplit;

import java.util.List;
import java.util.Optional;

/**
 * Trino numbers the rows of an Avro split from zero, wherever in its file the split starts.
 */
public final class AvroSplits
{
    private AvroSplits() {}

    /**
     * Where positions matter, a file's first split reads all of it, and the others nothing.
     */
    public static Optional<ConnectorSplit> withTruePositions(ConnectorSplit split, List<ColumnHandle> columns)
    {
        return switch (split) {
            case FileScanSplit scan when scan.split().fileFormat() == IcebergFileFormat.AVRO ->
                    wholeFile(scan.split()).map(whole -> new FileScanSplit(whole, scan.snapshotId(), scan.sign(), scan.before()));
            case IcebergSplit part when part.fileFormat() == IcebergFileFormat.AVRO && usesPositions(part, columns) ->
                    wholeFile(part).map(ConnectorSplit.class::cast);
            default -> Optional.of(split);
        };
    }

    private static boolean usesPositions(IcebergSplit split, List<ColumnHandle> columns)
    {
        return !split.deletes().isEmpty() ||
                columns.stream().map(IcebergColumnHandle.class::cast).anyMatch(column -> column.isMergeRowIdColumn() || column.isRowIdColumn());
    }

    private static Optional<IcebergSplit> wholeFile(IcebergSplit split)
    {
        return split.start() == 0 ? Optional.of(Handles.toEndOfFile(split)) : Optional.empty();
    }
}
