package io.trino.plugin.icebergmv.scan;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.inject.Inject;
import io.airlift.slice.Slice;
import io.trino.filesystem.cache.SplitAffinityProvider;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.TypeManager;
import io.trino.spi.type.VarcharType;
import org.apache.iceberg.util.JsonUtil;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.slice.Slices.utf8Slice;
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
        long waitMillis = scans.hasTokens(handle.table().getSchemaTableName()) ? DYNAMIC_FILTER_WAIT_MILLIS : getDynamicFilteringWaitTimeout(session).toMillis();
        return new FileScanSplitSource(scans.fileScan(handle), handle.table().getUnenforcedPredicate(), waitMillis, typeManager, affinity);
    }

    public ConnectorSplitSource ofSnapshot(IcebergTableHandle handle, Function<IcebergTableHandle, ConnectorSplitSource> splitter)
    {
        List<JsonNode> partitionFields = handle.getPartitionSpecJsons().values().stream()
                .flatMap(json -> JsonUtil.<Stream<JsonNode>>parse(json, spec -> spec.get("fields").valueStream()))
                .toList();
        Set<Integer> partitioning = sourceIds(partitionFields.stream());
        Set<Integer> keptAsText = sourceIds(partitionFields.stream().filter(field -> !field.get("transform").asText().startsWith("bucket")));
        if (keptAsText.isEmpty() && !Handles.isPruned(handle)) {
            return splitter.apply(handle);
        }
        BiFunction<ColumnHandle, Domain, Domain> safe = (column, domain) ->
                domain.getType() instanceof VarcharType && keptAsText.contains(((IcebergColumnHandle) column).getId()) ? withoutLists(domain) : domain;
        BiFunction<ColumnHandle, Domain, Domain> pruning = (column, keys) -> Handles.isPruned(handle) && !partitioning.contains(((IcebergColumnHandle) column).getId())
                ? KeyRanges.simplify(keys, KeyRanges.MAX_RANGES_FOR_FILES)
                : safe.apply(column, keys);
        ConnectorSplitSource splits = splitter.apply(Handles.withDomains(handle, safe));
        return new ConnectorSplitSource()
        {
            @Override
            public CompletableFuture<List<ConnectorSplit>> getNextBatch(int maxSize, DynamicFilterSnapshot dynamicFilter)
            {
                return splits.getNextBatch(maxSize, new DynamicFilterSnapshot(dynamicFilter.currentPredicate().transformDomains(pruning), dynamicFilter.isComplete()));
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

    private static Set<Integer> sourceIds(Stream<JsonNode> partitionFields)
    {
        return partitionFields.map(field -> field.get("source-id").asInt()).collect(toImmutableSet());
    }

    /**
     * The same strings as ranges of one. Iceberg can fail on looking a NULL partition value up in a list.
     */
    public static Domain withoutLists(Domain domain)
    {
        if (domain.getValues().getRanges().getRangeCount() < 2) {
            return domain;
        }
        List<Range> ranges = domain.getValues().getRanges().getOrderedRanges().stream()
                .map(range -> range.isSingleValue()
                        ? Range.range(range.getType(), range.getSingleValue(), true, utf8Slice(((Slice) range.getSingleValue()).toStringUtf8() + '\0'), false)
                        : range)
                .collect(toImmutableList());
        return Domain.create(ValueSet.copyOfRanges(domain.getType(), ranges), domain.isNullAllowed());
    }
}
