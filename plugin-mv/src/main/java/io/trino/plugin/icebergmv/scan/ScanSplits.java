package io.trino.plugin.icebergmv.scan;

import com.google.inject.Inject;
import io.trino.filesystem.cache.SplitAffinityProvider;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.accelerate.KeyChannels;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.scan.pinned.FileScanSplitSource;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.connector.FixedSplitSource;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeManager;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

import static io.trino.plugin.iceberg.IcebergSessionProperties.getDynamicFilteringWaitTimeout;

/**
 * Splits for file scans and table scans. Pinned ones wait for their dynamic filters: the keys of the change are what keeps the rest of a table unread.
 */
public final class ScanSplits
{
    private static final long DYNAMIC_FILTER_WAIT_MILLIS = 60_000;

    private final TypeManager typeManager;
    private final SplitAffinityProvider affinity;

    @Inject
    public ScanSplits(TypeManager typeManager, SplitAffinityProvider affinity)
    {
        this.typeManager = typeManager;
        this.affinity = affinity;
    }

    public ConnectorSplitSource ofFiles(ConnectorSession session, PinnedScans scans, FileScanHandle handle)
    {
        long waitMillis = scans.hasTokens(handle.table().getSchemaTableName())
                ? DYNAMIC_FILTER_WAIT_MILLIS
                : getDynamicFilteringWaitTimeout(session).toMillis();
        return new FileScanSplitSource(session, scans.fileScan(handle), handle.table(), waitMillis, typeManager, affinity);
    }

    public ConnectorSplitSource ofSnapshot(ConnectorSession session, IcebergTableHandle handle, Function<IcebergTableHandle, ConnectorSplitSource> splitter)
    {
        FileFilters filters = FileFilters.of(session, handle);
        IcebergTableHandle restated = Handles.withDomains(handle, filters::ofCondition);
        // As for a range above infinity. Trino's split source fails on such a predicate
        if (restated.getEnforcedPredicate().isNone()) {
            return new FixedSplitSource(List.of(), List.of());
        }
        ConnectorSplitSource splits = splitter.apply(restated);
        return new ConnectorSplitSource()
        {
            @Override
            public CompletableFuture<List<ConnectorSplit>> getNextBatch(int maxSize, DynamicFilterSnapshot dynamicFilter)
            {
                TupleDomain<ColumnHandle> keys = KeyChannels.without(dynamicFilter.currentPredicate()).transformDomains(filters::ofJoinKeys);
                CompletableFuture<List<ConnectorSplit>> batch = splits.getNextBatch(maxSize, new DynamicFilterSnapshot(keys, dynamicFilter.isComplete()));
                return Handles.isLookedUp(session, handle)
                        ? batch.thenApply(found -> found.stream().<ConnectorSplit>map(split -> Handles.withAffinity((IcebergSplit) split)).toList())
                        : batch;
            }

            @Override
            public long getRequestedDynamicFilterWaitTimeoutMillis()
            {
                return Handles.isPruned(handle) ? DYNAMIC_FILTER_WAIT_MILLIS : splits.getRequestedDynamicFilterWaitTimeoutMillis();
            }

            @Override
            public boolean isFinished()
            {
                return splits.isFinished();
            }

            @Override
            public Optional<List<Object>> getTableExecuteSplitsInfo()
            {
                return splits.getTableExecuteSplitsInfo();
            }

            @Override
            public Metrics getMetrics()
            {
                return splits.getMetrics();
            }

            @Override
            public void close()
            {
                splits.close();
            }
        };
    }
}
