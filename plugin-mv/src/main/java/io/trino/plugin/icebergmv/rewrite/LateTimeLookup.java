package io.trino.plugin.icebergmv.rewrite;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.trino.plugin.base.classloader.ForClassLoaderSafe;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.changes.TableChange;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.Request;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.maintain.Backlog;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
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
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.airlift.concurrent.MoreFutures.getFutureValue;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.ROUNDED_TIME;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MICROS;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_SECOND;
import static java.lang.Math.floorDiv;
import static java.util.function.Function.identity;

/**
 * Tells where a view's rows, and the change since, have timestamps that rounding could move into the next period.
 * It reads the one state column that has them, in the files where that is not all NULL, and remembers what it has read.
 */
final class LateTimeLookup
{
    private static final int MAX_TIMES = 100_000;
    private static final ConnectorTransactionHandle UNUSED = new ConnectorTransactionHandle() {};

    private final Known known;
    private final QueryInspector inspector;
    private final PinnedScans scans;
    private final ScanSplits splits;
    private final IcebergMetadata tables;
    private final ConnectorPageSourceProviderFactory pageSources;

    /**
     * Nothing in it can go out of date.
     */
    static final class Known
    {
        private final Cache<List<Object>, Optional<StateColumn>> columns = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(10_000));
        private final Cache<List<Object>, Map<Long, Long>> times = buildNonEvictableCache(CacheBuilder.newBuilder()
                .maximumWeight(5L * MAX_TIMES)
                .concurrencyLevel(1)
                .weigher((List<Object> _, Map<Long, Long> value) -> 10 + value.size()));
    }

    private record StateColumn(int position, List<Type> stateTypes) {}

    @Inject
    LateTimeLookup(
            Known known,
            QueryInspector inspector,
            PinnedScans scans,
            ScanSplits splits,
            IcebergMetadata tables,
            @ForClassLoaderSafe ConnectorPageSourceProviderFactory pageSources)
    {
        this.known = known;
        this.inspector = inspector;
        this.scans = scans;
        this.splits = splits;
        this.tables = tables;
        this.pageSources = pageSources;
    }

    /**
     * @throws Rejection if not even the column's bounds are known
     */
    Reply.LateTimes find(ViewOffer offer, Request.FindLateTimes request)
    {
        IcebergTableHandle scan = (IcebergTableHandle) request.scan();
        try {
            return new Reply.LateTimes(proved(offer, scan.getSchemaTableName(), request), Optional.empty());
        }
        catch (Rejection unproved) {
            BaseTable table = offer.catalog().table(offer.session(), scan.getSchemaTableName()).orElseThrow();
            Map<Long, Long> bounds = remember(known.times, List.of(table.uuid(), scan.getSnapshotId(), table.schema().schemaId(), request.column()), () -> {
                List<LiveFile> files = scan.getSnapshotId().isEmpty() ? List.of() : LiveFile.listAll(table, scan.getSnapshotId().getAsLong());
                return TimeBounds.of(Lists.transform(files, LiveFile::file), table.schema(), request.column()).orElseThrow(() -> unproved);
            });
            return new Reply.LateTimes(bounds, Optional.of(Reply.Rejected.of(unproved)));
        }
    }

    private Map<Long, Long> proved(ViewOffer offer, SchemaTableName table, Request.FindLateTimes request)
    {
        String uuid = offer.view().table().uuid();
        Optional<StateColumn> found = offer.state().contents().keptState().contains(StateChoice.LATE_TIMES)
                ? remember(known.columns, List.of(uuid, request.version(), table, request.column()), () -> stateColumn(offer, table, request.column()))
                : Optional.empty();
        StateColumn column = found.orElseThrow(() -> ROUNDED_TIME.because(
                ("The query's cast or format rounds %s, which can move a row into the next period, and the view does not record where that happens. "
                        + "Refresh it in full: a view records that if it merges changes into its groups, and has no HAVING").formatted(request.column())));

        Map<Long, Long> stored = remember(known.times, List.of(uuid, offer.view().refreshedSnapshotId(), column.position()), () -> read(offer, column));
        if (stored.size() > MAX_TIMES) {
            throw ROUNDED_TIME.because("The query rounds %s, and too many of the view's periods have rows in their last second".formatted(request.column()));
        }
        if (!request.withChanges()) {
            return stored;
        }
        Map<Long, Long> spans = new HashMap<>(stored);
        ofChange(offer.inspect(inspector), table, request.column())
                .orElseThrow(() -> STALE.because(
                        "The query rounds %s, and nothing tells which rows changed since the last refresh round into the next period. Refresh the view"
                                .formatted(request.column())))
                .forEach((low, high) -> spans.merge(low, high, Math::max));
        return spans;
    }

    private Optional<StateColumn> stateColumn(ViewOffer offer, SchemaTableName table, String column)
    {
        if (offer.inspect(inspector).query().maintenance() instanceof Outcome.Possible(Maintenance rules)
                && rules.signatures().equals(offer.state().contents().signatures())) {
            return rules.lateTimesPosition(table, column).stream().mapToObj(position -> new StateColumn(position, rules.stateTypes())).findFirst();
        }
        return Optional.empty();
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
                remember(known.times, key, () -> read(session, handle, split, column)).forEach((second, time) -> bySecond.merge(second, time, Math::max));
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

    // No refresh has seen the new rows, so they may be late anywhere within the bounds of their files. A change to another table can join any row
    private static Optional<Map<Long, Long>> ofChange(InspectedView inspected, SchemaTableName table, String column)
    {
        if (!(Backlog.of(inspected) instanceof Backlog.Rows backlog)
                || !backlog.changes().keySet().stream().allMatch(source -> source.getSchemaTableName().equals(table))) {
            return Optional.empty();
        }
        List<DataFile> files = backlog.changes().values().stream()
                .flatMap(source -> source.change().files().stream())
                .filter(change -> new TableChange(List.of(change), 0, 0).mayAddRows())
                .map(change -> change.live().file())
                .toList();
        return TimeBounds.of(files, inspected.table(table).schema(), column);
    }

    private static <T> T remember(Cache<List<Object>, T> cache, List<Object> key, Supplier<T> compute)
    {
        T value = cache.getIfPresent(key);
        if (value == null) {
            value = compute.get();
            cache.put(key, value);
        }
        return value;
    }
}
