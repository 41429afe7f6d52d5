package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;

/**
 * The snapshots of views that this coordinator's open transactions read, which upkeep must leave alone.
 */
public final class OpenReads
{
    private final Multiset<Long> snapshotIds = ConcurrentHashMultiset.create();

    public void open(long snapshotId)
    {
        snapshotIds.add(snapshotId);
    }

    public void close(long snapshotId)
    {
        snapshotIds.remove(snapshotId);
    }

    public boolean isOpen(long snapshotId)
    {
        return snapshotIds.contains(snapshotId);
    }
}
