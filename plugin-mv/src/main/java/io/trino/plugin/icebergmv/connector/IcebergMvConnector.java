package io.trino.plugin.icebergmv.connector;

import com.google.common.annotations.VisibleForTesting;
import com.google.inject.Inject;
import com.google.inject.Injector;
import io.trino.plugin.iceberg.IcebergConnector;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorCapabilities;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorNodePartitioningProvider;
import io.trino.spi.connector.ConnectorPageSinkProvider;
import io.trino.spi.connector.ConnectorPageSourceProviderFactory;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplitManager;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.connector.TableProcedureMetadata;
import io.trino.spi.function.FunctionProvider;
import io.trino.spi.function.table.ConnectorTableFunction;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.transaction.IsolationLevel;
import org.apache.iceberg.exceptions.RESTException;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CATALOG_ERROR;

/**
 * Trino's Iceberg connector, with this project's metadata and view properties.
 */
public final class IcebergMvConnector
        implements Connector
{
    private final IcebergConnector iceberg;
    private final OpenTransactions transactions;
    private final ViewProperties viewProperties;

    @Inject
    IcebergMvConnector(IcebergConnector iceberg, OpenTransactions transactions, ViewProperties viewProperties)
    {
        this.iceberg = iceberg;
        this.transactions = transactions;
        this.viewProperties = viewProperties;
    }

    @Override
    public ConnectorMetadata getMetadata(ConnectorSession session, ConnectorTransactionHandle handle)
    {
        try {
            return transactions.transaction(handle, session.getIdentity()).metadata();
        }
        catch (RESTException e) {
            throw new TrinoException(ICEBERG_CATALOG_ERROR, "Cannot reach the catalog", e);
        }
    }

    @Override
    public List<PropertyMetadata<?>> getMaterializedViewProperties()
    {
        return viewProperties.all();
    }

    @Override
    public ConnectorTransactionHandle beginTransaction(IsolationLevel isolationLevel, boolean readOnly, boolean autoCommit)
    {
        return iceberg.beginTransaction(isolationLevel, readOnly, autoCommit);
    }

    @Override
    public void commit(ConnectorTransactionHandle transaction)
    {
        iceberg.commit(transaction);
    }

    @Override
    public void rollback(ConnectorTransactionHandle transaction)
    {
        iceberg.rollback(transaction);
    }

    @Override
    public ConnectorSplitManager getSplitManager()
    {
        return iceberg.getSplitManager();
    }

    @Override
    public ConnectorPageSourceProviderFactory getPageSourceProviderFactory()
    {
        return iceberg.getPageSourceProviderFactory();
    }

    @Override
    public ConnectorPageSinkProvider getPageSinkProvider()
    {
        return iceberg.getPageSinkProvider();
    }

    @Override
    public ConnectorNodePartitioningProvider getNodePartitioningProvider()
    {
        return iceberg.getNodePartitioningProvider();
    }

    @Override
    public Set<SystemTable> getSystemTables()
    {
        return iceberg.getSystemTables();
    }

    @Override
    public Optional<FunctionProvider> getFunctionProvider()
    {
        return iceberg.getFunctionProvider();
    }

    @Override
    public Set<Procedure> getProcedures()
    {
        return iceberg.getProcedures();
    }

    @Override
    public Set<TableProcedureMetadata> getTableProcedures()
    {
        return iceberg.getTableProcedures();
    }

    @Override
    public Set<ConnectorTableFunction> getTableFunctions()
    {
        return iceberg.getTableFunctions();
    }

    @Override
    public List<PropertyMetadata<?>> getSessionProperties()
    {
        return iceberg.getSessionProperties();
    }

    @Override
    public List<PropertyMetadata<?>> getSchemaProperties()
    {
        return iceberg.getSchemaProperties();
    }

    @Override
    public List<PropertyMetadata<?>> getAnalyzeProperties()
    {
        return iceberg.getAnalyzeProperties();
    }

    @Override
    public List<PropertyMetadata<?>> getTableProperties()
    {
        return iceberg.getTableProperties();
    }

    @Override
    public List<PropertyMetadata<?>> getViewProperties()
    {
        return iceberg.getViewProperties();
    }

    @Override
    public ConnectorAccessControl getAccessControl()
    {
        return iceberg.getAccessControl();
    }

    @Override
    public Set<ConnectorCapabilities> getCapabilities()
    {
        return iceberg.getCapabilities();
    }

    @VisibleForTesting
    public Injector injector()
    {
        return iceberg.getInjector();
    }

    @Override
    public void shutdown()
    {
        iceberg.shutdown();
    }
}
