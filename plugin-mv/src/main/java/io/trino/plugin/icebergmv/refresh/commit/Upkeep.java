package io.trino.plugin.icebergmv.refresh.commit;

import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.icebergmv.catalog.OpenReads;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewStore;
import io.trino.plugin.icebergmv.refresh.RefreshStats;
import io.trino.plugin.icebergmv.view.FileFault;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.connector.ConnectorSession;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsBulkOperations;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Deletes what a view no longer needs. A failure here is logged, and never fails a refresh.
 */
public final class Upkeep
{
    private static final Logger log = Logger.get(Upkeep.class);

    public static final int SNAPSHOTS_KEPT = 30;
    // Expiry is a commit of its own and reads every manifest list, so it waits until it is worth that
    public static final int BATCH = 10;

    private final ViewStore store;
    private final ViewDirectory directory;
    private final OpenReads openReads;
    private final IcebergFileSystemFactory fileSystemFactory;
    private final RefreshStats stats;
    private final Duration retention;
    private final int maxExpired;
    private final AbandonedFiles abandonedFiles;

    @Inject
    public Upkeep(
            ViewStore store,
            ViewDirectory directory,
            OpenReads openReads,
            IcebergFileSystemFactory fileSystemFactory,
            RefreshStats stats,
            IcebergConfig config,
            AbandonedFiles abandonedFiles)
    {
        this.store = store;
        this.directory = directory;
        this.openReads = openReads;
        this.fileSystemFactory = fileSystemFactory;
        this.stats = stats;
        this.retention = config.getMaterializedViewRefreshSnapshotRetentionPeriod().toJavaTime();
        this.maxExpired = config.getMaterializedViewRefreshMaxSnapshotsToExpire();
        this.abandonedFiles = abandonedFiles;
    }

    public void afterCommit(ConnectorSession session, MaterializedView view, FileIO io, List<String> unusedFiles)
    {
        try {
            deleteAll(io, unusedFiles);
        }
        catch (RuntimeException e) {
            // Where deletes are refused, as on S3 Tables, the catalog removes the files that expiry leaves unreferenced
            stats.cleanUpFailed();
            log.warn(e, "Cannot delete the unused files of the refresh of %s", view.name());
        }
        try {
            expire(session, view);
            abandonedFiles.deleteIfDue(session, view, io, Instant.now());
        }
        catch (IOException | RuntimeException e) {
            stats.cleanUpFailed();
            log.warn(e, "Cannot clean up after the refresh of %s", view.name());
        }
    }

    private static void deleteAll(FileIO io, List<String> files)
    {
        if (io instanceof SupportsBulkOperations bulk) {
            bulk.deleteFiles(files);
        }
        else {
            files.forEach(io::deleteFile);
        }
    }

    private void expire(ConnectorSession session, MaterializedView view)
    {
        List<Long> expired = expiredSnapshots(view.table());
        if (expired.isEmpty()) {
            return;
        }
        try {
            expiry(session, view, expired).cleanExpiredMetadata(true).commit();
        }
        catch (RuntimeException e) {
            if (e instanceof CommitFailedException || e instanceof CommitStateUnknownException || FileFault.of(e).isEmpty()) {
                throw e;
            }
            // This way reads no manifest. The files that it leaves count as abandoned
            log.warn("Expiring snapshots of %s without their files, since a manifest is lost or corrupt: %s", view.name(), e);
            expiry(session, view, expired).cleanupLevel(ExpireSnapshots.CleanupLevel.NONE).commit();
        }
    }

    private ExpireSnapshots expiry(ConnectorSession session, MaterializedView view, List<Long> snapshotIds)
    {
        BaseTable table = new BaseTable(store.operations(session, view.name()), view.name().toString(), _ -> {});
        ExpireSnapshots expiry = table.expireSnapshots().expireOlderThan(0);
        snapshotIds.forEach(expiry::expireSnapshotId);
        return expiry;
    }

    /**
     * For a refresh that is known not to have committed. Trino's writers put the query id in each file's name.
     */
    public void deleteFilesOfQuery(ConnectorSession session, MaterializedView view, FileIO io)
    {
        try {
            TrinoFileSystem fileSystem = fileSystemFactory.create(session.getIdentity(), IcebergTableCredentials.forFileIO(io));
            List<Location> written = new ArrayList<>();
            String dataLocation = view.table().property(TableProperties.WRITE_DATA_LOCATION, view.table().location() + "/data");
            FileIterator files = fileSystem.listFiles(Location.of(dataLocation));
            while (files.hasNext()) {
                Location location = files.next().location();
                if (location.fileName().contains(session.getQueryId())) {
                    written.add(location);
                }
            }
            fileSystem.deleteFiles(written);
        }
        catch (IOException | RuntimeException e) {
            stats.cleanUpFailed();
            log.warn(e, "Cannot delete the files of the failed refresh of %s", view.name());
        }
    }

    private List<Long> expiredSnapshots(TableMetadata table)
    {
        List<Snapshot> snapshots = table.snapshots();
        long cutoff = System.currentTimeMillis() - retention.toMillis();
        // A query can start on a snapshot until the next refresh, so its age counts from then
        int lastOld = IntStream.range(0, snapshots.size())
                .filter(index -> snapshots.get(index).timestampMillis() <= cutoff && RefreshState.isIn(snapshots.get(index)))
                .max()
                .orElse(0);
        // The counts allow for two stores, each of which takes a snapshot in a refresh
        int scale = Math.ceilDiv((int) table.refs().values().stream().filter(SnapshotRef::isBranch).count(), 2);
        int surplus = snapshots.size() >= (SNAPSHOTS_KEPT + BATCH) * scale ? snapshots.size() - SNAPSHOTS_KEPT * scale : 0;
        if (lastOld == 0 && surplus == 0) {
            return List.of();
        }
        Set<Long> needed = Stream.concat(
                        table.refs().values().stream().map(SnapshotRef::snapshotId),
                        directory.views().values().stream()
                                .flatMap(dependent -> dependent.state().stream())
                                .flatMap(state -> state.sources().stream())
                                .filter(source -> source.hasUuidOf(table))
                                .flatMap(source -> source.snapshotId().stream().boxed()))
                .collect(toImmutableSet());
        return snapshots.subList(0, Math.max(lastOld, surplus)).stream()
                .map(Snapshot::snapshotId)
                .filter(snapshotId -> !needed.contains(snapshotId) && !openReads.isOpen(snapshotId))
                .limit(maxExpired)
                .collect(toImmutableList());
    }
}
