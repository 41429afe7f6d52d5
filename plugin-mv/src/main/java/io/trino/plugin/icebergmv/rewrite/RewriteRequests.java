package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.DamageCheck;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.common.protocol.Protocol;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.Request;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.maintain.CatchUp;
import io.trino.plugin.icebergmv.maintain.CurrentRows;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.OutputColumns;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.maintain.StateRows;
import io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.WhenStale;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.trino.Compatibility;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DAMAGED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_REFRESHED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.whenStale;

/**
 * Answers the coordinator extension's requests.
 */
public final class RewriteRequests
{
    private final Candidates candidates;
    private final ViewCatalog catalog;
    private final ViewDirectory directory;
    private final PinnedScans scans;
    private final QueryInspector inspector;
    private final CatchUp catchUp;
    private final ScanSizes scanSizes;
    private final Compatibility compatibility;
    private final DamageCheck damage;
    private final FailedReads failedReads;
    private final LateTimeLookup lateTimes;
    private final OneNodeRequests oneNode;
    // A check remembers what access control told it, and a query can open many views, each many times
    private final Map<String, FreshnessCheck> checksByQuery = new ConcurrentHashMap<>();

    @Inject
    public RewriteRequests(
            Candidates candidates,
            ViewCatalog catalog,
            ViewDirectory directory,
            PinnedScans scans,
            QueryInspector inspector,
            CatchUp catchUp,
            ScanSizes scanSizes,
            Compatibility compatibility,
            DamageCheck damage,
            FailedReads failedReads,
            LateTimeLookup lateTimes,
            OneNodeRequests oneNode)
    {
        this.candidates = candidates;
        this.catalog = catalog;
        this.directory = directory;
        this.scans = scans;
        this.inspector = inspector;
        this.catchUp = catchUp;
        this.scanSizes = scanSizes;
        this.compatibility = compatibility;
        this.damage = damage;
        this.failedReads = failedReads;
        this.lateTimes = lateTimes;
        this.oneNode = oneNode;
    }

    public static boolean isRequest(ConnectorTableVersion version)
    {
        return Protocol.isRequest(version.getVersion());
    }

    /**
     * Gives the request its reply, and returns a handle if that is a view's stored rows.
     */
    public Optional<ConnectorTableHandle> answer(ConnectorSession session, SchemaTableName name, ConnectorTableVersion version)
    {
        AtomicReference<ConnectorTableHandle> storedRows = new AtomicReference<>();
        Protocol.answer(version.getVersion(), request -> {
            try {
                return reply(session, name, request, storedRows::set);
            }
            catch (Rejection rejection) {
                return Reply.Rejected.of(rejection);
            }
        });
        return Optional.ofNullable(storedRows.get());
    }

    private Reply reply(ConnectorSession session, SchemaTableName name, Request<?> request, Consumer<ConnectorTableHandle> storedRows)
    {
        return switch (request) {
            case Request.ListViews _ -> new Reply.Views(directory.views().values().stream()
                    .collect(toImmutableMap(KnownView::uuid, KnownView::name, (first, _) -> first)));
            case Request.FindCandidates _ when !compatibility.isCompatible() -> new Reply.Candidates(List.of());
            case Request.FindCandidates find -> new Reply.Candidates(candidates.list(session, tablesOf(find.scans()), tablesOf(find.allScans())));
            case Request.CountRows count -> new Reply.RowCount(snapshotScans(List.of(count.scan())).stream()
                    .mapToLong(scan -> scanSizes.rows(session, scan, count.predicate(), count.limit()))
                    .findFirst());
            case Request.Define define -> definitions(offer(session, name, define.version()));
            case Request.Open open -> open(offer(session, name, open.version()), open, storedRows);
            case Request.FindLateTimes find -> lateTimes.find(offer(session, name, find.version()), find);
            case Request.EstimateWork estimate -> oneNode.work(session, estimate.scans());
            case Request.AwaitKeys await -> oneNode.awaitKeys(session, await.scan(), storedRows);
        };
    }

    // The directory only suggested the view, so all that it said is checked again
    private ViewOffer offer(ConnectorSession session, SchemaTableName name, String version)
    {
        MaterializedView view = switch (catalog.find(session, name).orElseThrow(() -> NOT_REFRESHED.because("The view was dropped or renamed"))) {
            case MaterializedView usable -> usable;
            case DamagedView damaged -> throw DAMAGED.because(damaged.message());
        };
        RefreshState state = candidates.usableState(session, KnownView.of(view));
        if (!QueryMeaning.version(state).equals(version)) {
            throw ViewOffer.sourcesRedefined();
        }
        Optional<String> failedQuery = failedReads.recentFailure(session, view);
        if (failedQuery.isPresent()) {
            throw DAMAGED.because("Your query %s could not read a file, so the view answers none of yours for %s minutes, or until it is refreshed"
                    .formatted(failedQuery.get(), FailedReads.PAUSE.toMinutes()));
        }
        return new ViewOffer(session, catalog, view, state);
    }

    private Reply.Definitions definitions(ViewOffer offer)
    {
        StoredQuery own = offer.view().definition().query();
        InspectedView inspected = offer.inspect(inspector);
        if (!OutputColumns.castBack(inspected)) {
            throw STALE.because("The fields of a row in the view's query are no longer the ones that the view declares. Replace the view");
        }
        List<Integer> positions = OutputColumns.positions(inspected);
        Optional<Reply.Definition> withState = StateRows.of(offer.view(), inspected.query()).map(rows -> new Reply.Definition(
                toReply(own.withSql(rows.definition())),
                rows.rules().stateTypes(),
                IntStream.range(0, positions.size() + rows.rules().stateTypes().size()).boxed().toList()));
        return new Reply.Definitions(Stream.concat(Stream.of(new Reply.Definition(toReply(own), List.of(), positions)), withState.stream()).toList());
    }

    private Reply.Rows open(ViewOffer offer, Request.Open request, Consumer<ConnectorTableHandle> storedRows)
    {
        ConnectorSession session = offer.session();
        FreshnessCheck freshness = checksByQuery.computeIfAbsent(session.getQueryId(), _ -> new FreshnessCheck(catalog.lookup(session)));
        if (offer.isComputedFrom(snapshotScans(request.scans()), freshness)) {
            offer.checkFiles(damage, DamageCheck.Rows.VISIBLE);
            // The version vouches that the stored state still has these types
            storedRows.accept(request.stateTypes().isEmpty()
                    ? scans.viewRows(session, offer.view())
                    : scans.viewRowsWithState(session, offer.view(), request.stateTypes()));
            failedReads.watch(session, offer.view());
            return new Reply.Rows(Optional.empty(), offer.state().rowCount());
        }
        CurrentRows rows = offer.catchUp(catchUp, damage, request.columns());
        failedReads.watch(session, offer.view());
        return new Reply.Rows(Optional.of(toReply(rows.query())), whenStale(session) == WhenStale.ALWAYS ? offer.state().rowCount() : rows.work());
    }

    private static Reply.Query toReply(StoredQuery query)
    {
        return new Reply.Query(query.sql(), query.catalog(), query.schema(), query.path());
    }

    /**
     * Those that read a snapshot of a table as a query named it. A token's scan has the table's name but other rows.
     */
    private static List<IcebergTableHandle> snapshotScans(List<ConnectorTableHandle> scans)
    {
        return scans.stream()
                .filter(handle -> handle instanceof IcebergTableHandle && !Handles.isPinned(handle))
                .map(IcebergTableHandle.class::cast)
                .toList();
    }

    private static Set<SchemaTableName> tablesOf(List<ConnectorTableHandle> scans)
    {
        return snapshotScans(scans).stream().map(IcebergTableHandle::getSchemaTableName).collect(toImmutableSet());
    }
}
