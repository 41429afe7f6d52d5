package io.trino.plugin.icebergmv.scan;

import com.google.inject.Inject;
import io.airlift.slice.Slice;
import io.trino.filesystem.cache.SplitAffinityProvider;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.TypeManager;
import io.trino.spi.type.VarcharType;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Table;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.plugin.iceberg.IcebergSessionProperties.getDynamicFilteringWaitTimeout;

/**
 * Splits for pinned scans. They wait for their dynamic filters: the keys of the change are what keeps the rest of a table unread.
 */
public final class PinnedSplits
{
    private static final long DYNAMIC_FILTER_WAIT_MILLIS = 60_000;

    private final TypeManager typeManager;
    private final SplitAffinityProvider affinity;

    @Inject
    public PinnedSplits(TypeManager typeManager, SplitAffinityProvider affinity)
    {
        this.typeManager = typeManager;
        this.affinity = affinity;
    }

    public ConnectorSplitSource ofFiles(ConnectorSession session, PinnedScans scans, FileScanHandle handle)
    {
        long waitMillis = scans.hasTokens(handle.table().getSchemaTableName()) ? DYNAMIC_FILTER_WAIT_MILLIS : getDynamicFilteringWaitTimeout(session).toMillis();
        return new FileScanSplitSource(scans.fileScan(handle), handle.table().getUnenforcedPredicate(), waitMillis, typeManager, affinity);
    }

    public ConnectorSplitSource ofSnapshot(Table table, ConnectorSplitSource splits)
    {
        Set<Integer> partitionSourceIds = table.specs().values().stream().flatMap(spec -> spec.fields().stream()).map(PartitionField::sourceId).collect(toImmutableSet());
        return new ConnectorSplitSource()
        {
            @Override
            public CompletableFuture<List<ConnectorSplit>> getNextBatch(int maxSize, DynamicFilterSnapshot dynamicFilter)
            {
                TupleDomain<ColumnHandle> predicate = dynamicFilter.currentPredicate().transformDomains((column, domain) ->
                        domain.getType() instanceof VarcharType && partitionSourceIds.contains(((IcebergColumnHandle) column).getId()) ? withoutLists(domain) : domain);
                return splits.getNextBatch(maxSize, new DynamicFilterSnapshot(predicate, dynamicFilter.isComplete()));
            }

            @Override
            public long getRequestedDynamicFilterWaitTimeoutMillis()
            {
                return DYNAMIC_FILTER_WAIT_MILLIS;
            }

            @Override
            public boolean isFinished()
            {
                return splits.isFinished();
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

    /**
     * The same strings as ranges of one. Iceberg can fail on looking a NULL partition value up in a list.
     */
    private static Domain withoutLists(Domain domain)
    {
        List<Range> ranges = domain.getValues().getRanges().getOrderedRanges().stream()
                .map(range -> range.isSingleValue()
                        ? Range.range(range.getType(), range.getSingleValue(), true, utf8Slice(((Slice) range.getSingleValue()).toStringUtf8() + '\0'), false)
                        : range)
                .collect(toImmutableList());
        return Domain.create(ValueSet.copyOfRanges(domain.getType(), ranges), domain.isNullAllowed());
    }
}
