package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergMetadataFactory;
import io.trino.plugin.iceberg.IcebergTransactionManager;
import io.trino.plugin.icebergmv.catalog.TransactionScope;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.security.ConnectorIdentity;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.Objects.requireNonNull;

/**
 * The open transactions. Trino's Iceberg connector finds its own metadata here too.
 */
final class OpenTransactions
        extends IcebergTransactionManager
{
    private final Provider<ViewTransaction> newTransaction;
    private final Map<ConnectorTransactionHandle, Optional<ViewTransaction>> transactions = new ConcurrentHashMap<>();

    @Inject
    OpenTransactions(IcebergMetadataFactory unusedFactory, Provider<ViewTransaction> newTransaction)
    {
        super(unusedFactory);
        this.newTransaction = newTransaction;
    }

    ViewTransaction transaction(ConnectorTransactionHandle handle, ConnectorIdentity identity)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            Optional<ViewTransaction> transaction = transactions.computeIfPresent(
                    handle,
                    (_, found) -> found.or(() -> Optional.of(TransactionScope.open(identity, newTransaction))));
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
