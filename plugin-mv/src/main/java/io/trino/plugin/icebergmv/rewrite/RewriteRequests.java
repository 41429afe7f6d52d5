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

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DAMAGED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.isQueryRewrite;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.maxStaleness;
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
    private final JoinChecks joinChecks;
    private final QueryTables queryTables;
    private final Inventories inventories;
    private final AcceptedStaleness acceptedStaleness;
    private final StoredValues storedValues;
    private final Proposals proposals;
    // A check remembers what access control told it, and a query can open many views, each many times
    private final Map<String, FreshnessCheck> checksByQuery = new ConcurrentHashMap<>();

    @Inject
    RewriteRequests(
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
            JoinChecks joinChecks,
            LateTimeLookup lateTimes,
            OneNodeRequests oneNode,
            StoredValues storedValues,
            Proposals proposals,
            QueryTables queryTables,
            Inventories inventories,
            AcceptedStaleness acceptedStaleness)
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
        this.joinChecks = joinChecks;
        this.storedValues = storedValues;
        this.proposals = proposals;
        this.queryTables = queryTables;
        this.inventories = inventories;
        this.acceptedStaleness = acceptedStaleness;
    }

    public static boolean isRequest(ConnectorTableVersion version)
    {
        return Protocol.isRequest(version.getVersion());
    }

    /**
     * To be told of each table that the analyzer asks for.
     */
    public void noteRead(ConnectorSession session, SchemaTableName table, Optional<ConnectorTableVersion> version)
    {
        acceptedStaleness.noteRead(session, table, version.isPresent());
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
            case Request.TakeInventory take -> inventories.take(session, take.schema());
            case Request.DescribeCatalog _ -> new Reply.Catalog(queryTables.aliases(), directory::version);
            case Request.FindCandidates _, Request.FindCrowds _ when !mayRewrite(session) -> new Reply.Candidates(List.of());
            case Request.FindCandidates find -> new Reply.Candidates(
                    candidates.list(session, queryTables.of(session, find.scans()), queryTables.of(session, find.allScans())));
            case Request.FindCrowds find -> new Reply.Candidates(candidates.crowds(find.views()));
            case Request.DescribeView _ -> candidates.outline(name);
            case Request.Resolve resolve -> queryTables.resolve(session, resolve.scan(), storedRows);
            case Request.CountRows count -> new Reply.RowCount(snapshotScans(List.of(count.scan())).stream()
                    .mapToLong(scan -> scanSizes.rows(session, scan, count.predicate(), count.limit()))
                    .findFirst());
            case Request.Define define -> definitions(offer(session, name, define.version()));
            case Request.Propose propose -> proposals.define(session, propose.sql());
            case Request.MeasureTable measure -> proposals.measure(session, name, measure.since());
            case Request.Open open -> open(offerJoins(session, name, open), open, storedRows);
            case Request.FindLateTimes find -> lateTimes(offer(session, name, find.version()), find);
            case Request.OpenValues open -> storedValues.open(offer(session, name, open.version()), open, storedRows);
            case Request.EstimateWork estimate -> oneNode.work(session, estimate.scans());
            case Request.AwaitKeys await -> oneNode.awaitKeys(session, await.scan(), storedRows);
        };
    }

    private boolean mayRewrite(ConnectorSession session)
    {
        return isQueryRewrite(session) && !directory.isEmpty() && compatibility.isCompatible();
    }

    // The directory only suggested the view, so all that it said is checked again
    private ViewOffer offer(ConnectorSession session, SchemaTableName name, String version)
    {
        MaterializedView view = switch (catalog.find(session, name).orElseThrow(Candidates::notFound)) {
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

    // Asking the directory first spares a call to the catalog where the joins are known to differ
    private ViewOffer offerJoins(ConnectorSession session, SchemaTableName name, Request.Open request)
    {
        directory.find(name).flatMap(KnownView::state).ifPresent(state -> joinChecks.check(session, state, request.joins()));
        ViewOffer offer = offer(session, name, request.version());
        joinChecks.check(session, offer.state(), request.joins());
        return offer;
    }

    private Reply.Definitions definitions(ViewOffer offer)
    {
        StoredQuery own = offer.view().definition().query();
        InspectedView inspected = offer.inspect(inspector);
        if (!OutputColumns.castBack(inspected)) {
            throw STALE.because("The fields of a row in the view's query are no longer the ones that the view declares. Replace the view");
        }
        return Proposals.definitions(
                sql -> toReply(offer, own.withSql(sql)),
                own.sql(),
                OutputColumns.positions(inspected),
                StateRows.of(offer.view(), inspected.query()));
    }

    private Reply.Rows open(ViewOffer offer, Request.Open request, Consumer<ConnectorTableHandle> storedRows)
    {
        ConnectorSession session = offer.session();
        FreshnessCheck freshness = checksByQuery.computeIfAbsent(session.getQueryId(), _ -> new FreshnessCheck(catalog.lookup(session)));
        List<IcebergTableHandle> read = snapshotScans(request.scans());
        if (offer.isComputedFrom(queryTables.asSourcesOf(session, offer.state(), read), freshness)) {
            return stored(offer, request, Optional.empty(), storedRows);
        }
        if (maxStaleness(session).isZero()) {
            return caughtUp(offer, request);
        }
        Duration staleness;
        try {
            staleness = acceptedStaleness.of(offer, read, request.tolerance(), freshness);
        }
        catch (Rejection refusal) {
            try {
                return caughtUp(offer, request);
            }
            catch (Rejection e) {
                throw e.code().because(e.reason() + ". " + refusal.reason());
            }
        }
        return stored(offer, request, Optional.of(staleness), storedRows);
    }

    private Reply.Rows stored(ViewOffer offer, Request.Open request, Optional<Duration> staleness, Consumer<ConnectorTableHandle> storedRows)
    {
        ConnectorSession session = offer.session();
        offer.checkFiles(damage, DamageCheck.Rows.VISIBLE);
        // The version vouches that the stored state still has these types
        storedRows.accept(request.stateTypes().isEmpty()
                ? scans.viewRows(session, offer.view())
                : scans.viewRowsWithState(session, offer.view(), request.stateTypes()));
        failedReads.watch(session, offer.view());
        return new Reply.Rows(Optional.empty(), offer.state().rowCount(), staleness);
    }

    private Reply.Rows caughtUp(ViewOffer offer, Request.Open request)
    {
        CurrentRows rows = offer.catchUp(catchUp, damage, request.columns(), request.joins());
        failedReads.watch(offer.session(), offer.view());
        long work = whenStale(offer.session()) == WhenStale.ALWAYS ? offer.state().rowCount() : rows.work();
        return new Reply.Rows(Optional.of(toReply(offer, rows.query())), work, Optional.empty());
    }

    private Reply.LateTimes lateTimes(ViewOffer offer, Request.FindLateTimes request)
    {
        IcebergTableHandle scan = queryTables.asSourcesOf(offer.session(), offer.state(), snapshotScans(List.of(request.scan()))).getFirst();
        return lateTimes.find(offer, new Request.FindLateTimes(request.version(), scan, request.column(), request.withChanges()));
    }

    static Reply.Query toReply(ViewOffer offer, StoredQuery query)
    {
        return new Reply.Query(query.sql(), query.catalog(), query.schema(), query.path(), RollingWindows.clockOf(offer.state()));
    }

    private static List<IcebergTableHandle> snapshotScans(List<ConnectorTableHandle> scans)
    {
        return scans.stream().flatMap(handle -> QueryTables.snapshotScan(handle).stream()).toList();
    }
}
