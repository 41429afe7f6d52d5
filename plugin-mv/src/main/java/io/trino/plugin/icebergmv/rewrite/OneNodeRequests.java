package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.refresh.run.RefreshRuns;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.scan.wait.KeyWaits;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;

import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;

import static org.apache.iceberg.SnapshotSummary.TOTAL_DATA_FILES_PROP;
import static org.apache.iceberg.SnapshotSummary.TOTAL_FILE_SIZE_PROP;

/**
 * Tells the extension what it needs to plan a query for one node, from metadata that the transaction has loaded.
 */
public final class OneNodeRequests
{
    // A query that only reads stored rows has few stages to save
    private static final long MAX_STORED_ROWS = 1_000_000;
    private static final int ROWS_PER_PRUNED_ROW = 20;
    // Sending this many splits to a task that drops them costs about as much as a stage
    private static final int MAX_SPLITS = 64;
    // These splits carry no bounds, so the task opens each file
    private static final int MAX_OPENED_FILES = 16;

    private final ViewCatalog catalog;
    private final PinnedScans scans;
    private final RefreshRuns refreshes;

    @Inject
    public OneNodeRequests(ViewCatalog catalog, PinnedScans scans, RefreshRuns refreshes)
    {
        this.catalog = catalog;
        this.scans = scans;
        this.refreshes = refreshes;
    }

    Reply.Work work(ConnectorSession session, List<ConnectorTableHandle> handles)
    {
        if (!RefreshSessionProperties.areOneNodePlansEnabled(session)) {
            return new Reply.Work(OptionalLong.empty());
        }
        return new Reply.Work(refreshes.isRefreshing(session) ? refreshes.trustedWork(session) : workOfRead(session, handles));
    }

    /**
     * @param waitingInTask is given a handle, unless the scan has so many files that it should wait on the coordinator
     */
    Reply.RowCount awaitKeys(ConnectorSession session, ConnectorTableHandle handle, Consumer<ConnectorTableHandle> waitingInTask)
    {
        boolean hasFewSplits = handle instanceof FileScanHandle files
                ? scans.fileScan(files).files().get().size() <= MAX_OPENED_FILES
                : splits(session, (IcebergTableHandle) handle) <= MAX_SPLITS;
        if (hasFewSplits) {
            waitingInTask.accept(KeyWaits.mark(handle));
        }
        return new Reply.RowCount(OptionalLong.of(rows(session, handle)));
    }

    private OptionalLong workOfRead(ConnectorSession session, List<ConnectorTableHandle> handles)
    {
        boolean readsView = handles.stream()
                .anyMatch(handle -> Handles.isPinned(handle) || (handle instanceof IcebergTableHandle table && Handles.isOfView(table)));
        if (!readsView || !handles.stream().allMatch(handle -> handle instanceof FileScanHandle || handle instanceof IcebergTableHandle)) {
            return OptionalLong.empty();
        }
        long work = handles.stream().mapToLong(handle -> rows(session, handle) / (Handles.isPruned(handle) ? ROWS_PER_PRUNED_ROW : 1)).sum();
        boolean catchesUp = handles.stream().anyMatch(handle -> handle instanceof FileScanHandle files && scans.hasTokens(files.table().getSchemaTableName()));
        return catchesUp || work <= MAX_STORED_ROWS ? OptionalLong.of(work) : OptionalLong.empty();
    }

    private long rows(ConnectorSession session, ConnectorTableHandle handle)
    {
        if (handle instanceof FileScanHandle files) {
            return scans.fileScan(files).rows();
        }
        IcebergTableHandle scan = (IcebergTableHandle) handle;
        return SnapshotLineage.recordCount(table(session, scan), scan.getSnapshotId());
    }

    private long splits(ConnectorSession session, IcebergTableHandle scan)
    {
        if (scan.getSnapshotId().isEmpty()) {
            return 0;
        }
        Snapshot snapshot = table(session, scan).snapshot(scan.getSnapshotId().getAsLong());
        Map<String, String> summary = snapshot == null || snapshot.summary() == null ? Map.of() : snapshot.summary();
        return PropertyUtil.propertyAsLong(summary, TOTAL_DATA_FILES_PROP, Integer.MAX_VALUE)
                + PropertyUtil.propertyAsLong(summary, TOTAL_FILE_SIZE_PROP, 0) / TableProperties.SPLIT_SIZE_DEFAULT;
    }

    private TableMetadata table(ConnectorSession session, IcebergTableHandle scan)
    {
        return catalog.table(session, scan.getSchemaTableName()).orElseThrow().operations().current();
    }
}
