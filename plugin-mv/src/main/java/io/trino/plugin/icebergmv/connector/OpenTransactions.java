package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergMetadataFactory;
import io.trino.plugin.iceberg.IcebergTransactionManager;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.icebergmv.catalog.CatalogServices;
import io.trino.plugin.icebergmv.catalog.OpenReads;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.refresh.run.RefreshRuns;
import io.trino.plugin.icebergmv.refresh.run.RefreshServices;
import io.trino.plugin.icebergmv.rewrite.Candidates;
import io.trino.plugin.icebergmv.rewrite.RewriteRequests;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.security.ConnectorIdentity;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

import static java.util.Objects.requireNonNull;

/**
 * The open transactions. Trino's Iceberg connector finds its own metadata here too.
 */
final class OpenTransactions
        extends IcebergTransactionManager
{
    private final Function<ConnectorIdentity, ViewTransaction> newTransaction;
    private final Map<ConnectorTransactionHandle, Optional<ViewTransaction>> transactions = new ConcurrentHashMap<>();

    @Inject
    OpenTransactions(
            IcebergMetadataFactory unusedFactory,
            TrinoCatalogFactory catalogFactory,
            IcebergMetadataFactories metadataFactories,
            CatalogServices catalogServices,
            RefreshServices refreshServices,
            Candidates rewriteCandidates,
            OpenReads openReads)
    {
        super(unusedFactory);
        this.newTransaction = identity -> {
            TrinoCatalog trinoCatalog = catalogFactory.create(identity);
            IcebergMetadata tables = metadataFactories.create(identity, trinoCatalog);
            ViewCatalog catalog = new ViewCatalog(catalogServices, trinoCatalog);
            PinnedScans scans = new PinnedScans(catalog, tables, openReads);
            return new ViewTransaction(tables, catalog, scans, new RefreshRuns(refreshServices, catalog, scans), new RewriteRequests(rewriteCandidates, catalog, scans));
        };
    }

    ViewTransaction transaction(ConnectorTransactionHandle handle, ConnectorIdentity identity)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            Optional<ViewTransaction> transaction = transactions.computeIfPresent(handle, (_, found) -> found.or(() -> Optional.of(newTransaction.apply(identity))));
            return requireNonNull(transaction, "the transaction has ended").orElseThrow();
        }
    }

    @Override
    public void begin(ConnectorTransactionHandle handle)
    {
        transactions.put(handle, Optional.empty());
    }

    @Override
    public IcebergMetadata get(ConnectorTransactionHandle handle, ConnectorIdentity identity)
    {
        return transaction(handle, identity).tables();
    }

    @Override
    public void commit(ConnectorTransactionHandle handle)
    {
        end(handle);
    }

    @Override
    public void rollback(ConnectorTransactionHandle handle)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            end(handle).ifPresent(transaction -> transaction.tables().rollback());
        }
    }

    private Optional<ViewTransaction> end(ConnectorTransactionHandle handle)
    {
        Optional<ViewTransaction> transaction = requireNonNull(transactions.remove(handle), "the transaction has ended");
        transaction.ifPresent(ended -> ended.scans().close());
        return transaction;
    }
}
