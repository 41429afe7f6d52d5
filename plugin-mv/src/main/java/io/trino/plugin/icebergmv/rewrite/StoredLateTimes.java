package io.trino.plugin.icebergmv.rewrite;

import com.google.common.collect.ImmutableMap;
import com.google.inject.Inject;
import io.trino.plugin.base.classloader.ForClassLoaderSafe;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.ScanSplits;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.scan.pinned.FileScanSplit;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorPageSourceProviderFactory;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.DynamicFilter;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.connector.MemoryContext;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.airlift.concurrent.MoreFutures.getFutureValue;
import static io.trino.plugin.icebergmv.rewrite.KnownLateTimes.MAX_TIMES;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MICROS;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_SECOND;
import static java.lang.Math.floorDiv;
import static java.util.function.Function.identity;

/**
 * Reads the one state column that has a view's late times, in the files where that is not all NULL.
 */
final class StoredLateTimes
{
    private static final ConnectorTransactionHandle UNUSED = new ConnectorTransactionHandle() {};

    private final KnownLateTimes known;
    private final PinnedScans scans;
    private final ScanSplits splits;
    private final IcebergMetadata tables;
    private final ConnectorPageSourceProviderFactory pageSources;

    record StateColumn(int position, List<Type> stateTypes) {}

    @Inject
    StoredLateTimes(
            KnownLateTimes known,
            PinnedScans scans,
            ScanSplits splits,
            IcebergMetadata tables,
            @ForClassLoaderSafe ConnectorPageSourceProviderFactory pageSources)
    {
        this.known = known;
        this.scans = scans;
        this.splits = splits;
        this.tables = tables;
        this.pageSources = pageSources;
    }

    /**
     * The latest time of each second, as a span from key to value. Empty if they are too many.
     */
    Optional<Map<Long, Long>> of(ViewOffer offer, StateColumn column)
    {
        List<Object> key = List.of(offer.view().table().uuid(), offer.view().refreshedSnapshotId(), column.position());
        return Optional.of(known.times(key, () -> read(offer, column))).filter(times -> times.size() <= MAX_TIMES);
    }

    private Map<Long, Long> read(ViewOffer offer, StateColumn state)
    {
        ConnectorSession session = offer.session();
        FileScanHandle handle = (FileScanHandle) scans.viewRowsWithState(session, offer.view(), state.stateTypes());
        ColumnHandle column = List.copyOf(scans.fileScan(handle).columns().values()).get(state.position());
        DynamicFilterSnapshot notNull = new DynamicFilterSnapshot(TupleDomain.withColumnDomains(Map.of(column, Domain.notNull(TIMESTAMP_MICROS))), true);
        Map<Long, Long> bySecond = new HashMap<>();
        try (ConnectorSplitSource source = splits.ofFiles(session, scans, handle)) {
            for (ConnectorSplit part : getFutureValue(source.getNextBatch(Integer.MAX_VALUE, notNull))) {
                FileScanSplit split = (FileScanSplit) part;
                List<Object> key = List.of(split.split().path(), split.split().start(), state.position());
                known.times(key, () -> read(session, handle, split, column)).forEach((second, time) -> bySecond.merge(second, time, Math::max));
                if (bySecond.size() > MAX_TIMES) {
                    break;
                }
            }
        }
        return bySecond.values().stream().collect(toImmutableMap(identity(), identity()));
    }

    // Deleted rows are read too, so that the result holds for as long as the file does
    private Map<Long, Long> read(ConnectorSession session, FileScanHandle handle, FileScanSplit split, ColumnHandle column)
    {
        Map<Long, Long> bySecond = new HashMap<>();
        try (ConnectorPageSource source = pageSources.createPageSourceProvider().createPageSource(
                UNUSED,
                session,
                new FileScanSplit(Handles.withDeletes(split.split(), List.of()), split.snapshotId(), 1, Optional.empty()),
                handle,
                tables.getTableCredentials(session, handle.table()),
                List.of(column),
                DynamicFilter.EMPTY,
                MemoryContext.NO_LIMIT)) {
            while (!source.isFinished() && bySecond.size() <= MAX_TIMES) {
                getFutureValue(source.isBlocked());
                SourcePage page = source.getNextSourcePage();
                if (page != null) {
                    addTimes(page.getBlock(0), bySecond);
                }
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return ImmutableMap.copyOf(bySecond);
    }

    private static void addTimes(Block times, Map<Long, Long> bySecond)
    {
        for (int position = 0; position < times.getPositionCount(); position++) {
            if (!times.isNull(position)) {
                long time = TIMESTAMP_MICROS.getLong(times, position);
                bySecond.merge(floorDiv(time, MICROSECONDS_PER_SECOND), time, Math::max);
            }
        }
    }
}
