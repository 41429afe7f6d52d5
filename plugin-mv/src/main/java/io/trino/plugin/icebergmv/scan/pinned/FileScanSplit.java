package io.trino.plugin.icebergmv.scan.pinned;

import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.spi.SplitWeight;
import io.trino.spi.connector.ConnectorSplit;

import java.util.List;
import java.util.Optional;

import static io.airlift.slice.SizeOf.estimatedSizeOf;

/**
 * @param snapshotId the snapshot in which the split's deletes apply
 * @param sign of the rows that those deletes leave
 * @param before if present, only the rows on which these deletes and the split's disagree are read
 */
public record FileScanSplit(IcebergSplit split, long snapshotId, int sign, Optional<EarlierDeletes> before)
        implements ConnectorSplit
{
    @Override
    public Optional<String> getAffinityKey()
    {
        return split.getAffinityKey();
    }

    @Override
    public SplitWeight getSplitWeight()
    {
        return split.getSplitWeight();
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        return split.getRetainedSizeInBytes() + before.map(earlier -> estimatedSizeOf(earlier.deletes(), DeleteFile::retainedSizeInBytes)).orElse(0L);
    }

    public record EarlierDeletes(long snapshotId, List<DeleteFile> deletes) {}
}
