package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.refresh.run.RefreshRuns;
import io.trino.plugin.icebergmv.refresh.run.RefreshTarget;
import io.trino.plugin.icebergmv.rewrite.ReadsByName;
import io.trino.plugin.icebergmv.rewrite.RewriteRequests;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.scan.workaround.WidenedColumns;
import io.trino.plugin.icebergmv.security.RedirectedRead;
import io.trino.plugin.icebergmv.security.VersionedReads;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.MaterializedViewFreshness;
import io.trino.spi.connector.SchemaTableName;
import org.jspecify.annotations.Nullable;

import java.util.Optional;

import static io.trino.spi.connector.MaterializedViewFreshness.Freshness.FRESH_WITHIN_GRACE_PERIOD;
import static io.trino.spi.connector.MaterializedViewFreshness.Freshness.STALE;

/**
 * Resolves a view's name for the analyzer: to its stored rows, to a query in their place, or to the target of a refresh.
 */
final class ViewReadMetadata
        implements ConnectorMetadata
{
    private final IcebergMetadata tables;
    private final ViewCatalog catalog;
    private final ViewDirectory directory;
    private final PinnedScans scans;
    private final RefreshRuns refreshes;
    private final RewriteRequests rewrites;
    private final ViewListingMetadata listings;
    private final VersionedReads versionedReads;
    private final ReadsByName reads;
    private final Engine engine;

    @Inject
    ViewReadMetadata(
            IcebergMetadata tables,
            ViewCatalog catalog,
            ViewDirectory directory,
            PinnedScans scans,
            RefreshRuns refreshes,
            RewriteRequests rewrites,
            ViewListingMetadata listings,
            VersionedReads versionedReads,
            ReadsByName reads,
            Engine engine)
    {
        this.tables = tables;
        this.catalog = catalog;
        this.directory = directory;
        this.scans = scans;
        this.refreshes = refreshes;
        this.rewrites = rewrites;
        this.listings = listings;
        this.versionedReads = versionedReads;
        this.reads = reads;
        this.engine = engine;
    }

    @Override
    public Optional<ConnectorMaterializedViewDefinition> getMaterializedView(ConnectorSession session, SchemaTableName name)
    {
        if (directory.find(name).isPresent() && Caller.current() == Caller.REFRESH && !Caller.isDryRun()) {
            refreshes.awaitTurn(session, name);
        }
        Optional<ViewEntry> entry = catalog.find(session, name);
        if (entry.isEmpty()) {
            Optional<ConnectorMaterializedViewDefinition> foreign = catalog.isUnused(name) ? Optional.empty() : tables.getMaterializedView(session, name);
            foreign.ifPresent(_ -> versionedReads.check(session, name, Caller.current()));
            return foreign;
        }
        Caller caller = Caller.current();
        boolean isOwner = entry.get() instanceof MaterializedView owned && owned.isOwnedBy(session);
        if (caller == Caller.OTHER || caller == Caller.POLICY_CHECK || (caller == Caller.REFRESH && !isOwner)) {
            return Optional.of(listings.describe(entry.get()));
        }
        if (caller == Caller.READ && readsByToken(session)) {
            return Optional.empty();
        }
        MaterializedView view = entry.get().usable();
        // A refresh has inspected all that it reads
        if (!refreshes.isRefreshing(session)) {
            versionedReads.check(session, name, caller);
        }
        StoredQuery query = caller == Caller.REFRESH
                ? view.definition().query().withSql(refreshes.prepare(session, view))
                : reads.queryInPlaceOf(session, view, caller == Caller.READ && !refreshes.isRefreshing(session));
        return Optional.of(view.definition().toConnectorDefinition(catalog.qualified(name), query));
    }

    @Override
    public @Nullable ConnectorTableHandle getTableHandle(
            ConnectorSession session,
            SchemaTableName name,
            Optional<ConnectorTableVersion> start,
            Optional<ConnectorTableVersion> end)
    {
        if (start.isPresent() && RewriteRequests.isRequest(start.get())) {
            return rewrites.answer(session, name, start.get()).orElse(null);
        }
        Optional<ConnectorTableHandle> pinned = end.flatMap(version -> scans.resolve(session, name, version));
        if (pinned.isPresent()) {
            return pinned.get();
        }
        rewrites.noteRead(session, name, end);
        Optional<ViewEntry> view = catalog.find(session, name);
        ConnectorTableHandle table = catalog.isUnused(name) ? null : tables.getTableHandle(session, name, start, end);
        if (view.isEmpty() && table instanceof IcebergTableHandle plain) {
            return catalog.table(session, name).map(loaded -> WidenedColumns.mark(plain, loaded.operations().current())).orElse(plain);
        }
        if (table == null || view.isEmpty()) {
            return table;
        }
        // A view is its own storage table, and for any other purpose it is no table
        return switch (Caller.current()) {
            case READ, INSPECTION -> scans.viewRows(session, view.get().usable());
            case POLICY_CHECK -> scans.noRows(session, view.get().usable());
            case REFRESH -> new RefreshTarget(name);
            case OTHER -> Caller.isTableRead() && !readsByToken(session) ? redirectedRows(session, view.get().usable(), end) : null;
        };
    }

    @Override
    public MaterializedViewFreshness getMaterializedViewFreshness(ConnectorSession session, SchemaTableName name, boolean considerGracePeriod)
    {
        Caller caller = Caller.current();
        Optional<Freshness> listed = caller == Caller.OTHER ? listings.freshness(session, name) : Optional.empty();
        if (listed.isPresent()) {
            return listed.get().toConnectorFreshness();
        }
        Optional<ViewEntry> entry = catalog.find(session, name);
        if (entry.isEmpty()) {
            return tables.getMaterializedViewFreshness(session, name, considerGracePeriod);
        }
        // The engine would skip the refresh of a fresh view, and leave no trace of it
        if (caller == Caller.REFRESH) {
            return new MaterializedViewFreshness(STALE, Optional.empty());
        }
        if (caller == Caller.POLICY_CHECK) {
            return Freshness.FRESH.toConnectorFreshness();
        }
        if (considerGracePeriod && entry.get() instanceof MaterializedView view && reads.gracePeriod(session, view).coversLastRefresh()) {
            return new MaterializedViewFreshness(FRESH_WITHIN_GRACE_PERIOD, Optional.empty());
        }
        Freshness freshness = reads.freshness(session, entry.get());
        if (freshness.status() != Freshness.Status.FRESH && entry.get() instanceof MaterializedView view) {
            versionedReads.include(session, view.definition().query());
        }
        return freshness.toConnectorFreshness();
    }

    private boolean readsByToken(ConnectorSession session)
    {
        return refreshes.usesTokens(session) || engine.defaultSchema(session).equals(Optional.of(PinnedScans.SCHEMA));
    }

    private ConnectorTableHandle redirectedRows(ConnectorSession session, MaterializedView view, Optional<ConnectorTableVersion> version)
    {
        new RedirectedRead(session, catalog, view.name(), version).check(listings.describe(view), () -> reads.allowsStoredRows(session, view));
        return scans.viewRows(session, view);
    }
}
