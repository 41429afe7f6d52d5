package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.DamageCheck;
import io.trino.plugin.icebergmv.catalog.ResourceLinks;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.refresh.run.RefreshRuns;
import io.trino.plugin.icebergmv.refresh.run.RefreshTickets;
import io.trino.plugin.icebergmv.rewrite.FailedReads;
import io.trino.plugin.icebergmv.rewrite.Inventories;
import io.trino.plugin.icebergmv.schedule.RequestedRefreshes;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

import static io.trino.spi.StandardErrorCode.PERMISSION_DENIED;

/**
 * Lets the owner's REFRESH run in its own query, and submits anyone else's again in the owner's name.
 */
final class RefreshDelegationMetadata
        implements ConnectorMetadata
{
    private final ViewCatalog catalog;
    private final ResourceLinks links;
    private final RefreshRuns refreshes;
    private final RequestedRefreshes requests;
    private final DamageCheck damage;
    private final FailedReads failedReads;

    @Inject
    RefreshDelegationMetadata(
            ViewCatalog catalog,
            ResourceLinks links,
            RefreshRuns refreshes,
            RequestedRefreshes requests,
            DamageCheck damage,
            FailedReads failedReads)
    {
        this.catalog = catalog;
        this.links = links;
        this.refreshes = refreshes;
        this.requests = requests;
        this.damage = damage;
        this.failedReads = failedReads;
    }

    @Override
    @SuppressWarnings("removal")
    public boolean delegateMaterializedViewRefreshToConnector(ConnectorSession session, SchemaTableName name)
    {
        Optional<ViewEntry> entry = catalog.find(session, name);
        links.checkNotLinked(name);
        Inventories.checkUnchanged(session, name, entry);
        if (entry.isEmpty()) {
            return false;
        }
        if (entry.get().usable().isOwnedBy(session)) {
            refreshes.start(session);
            return false;
        }
        if (RefreshTickets.hasTicket(session)) {
            throw new TrinoException(PERMISSION_DENIED, "The refresh of %s was submitted as user %s, who is not its owner".formatted(name, session.getUser()));
        }
        return true;
    }

    @Override
    @SuppressWarnings("removal")
    public CompletableFuture<?> refreshMaterializedView(ConnectorSession session, SchemaTableName name)
    {
        return requests.start(session, catalog.get(session, name));
    }

    @Override
    public void cleanupQuery(ConnectorSession session)
    {
        requests.cancel(session.getQueryId());
        failedReads.afterQuery(session);
        damage.afterQuery(session);
        refreshes.end(session);
    }
}
