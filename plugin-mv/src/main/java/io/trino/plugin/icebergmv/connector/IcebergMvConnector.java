package io.trino.plugin.icebergmv.connector;

import com.google.common.annotations.VisibleForTesting;
import com.google.common.collect.ImmutableList;
import com.google.inject.Inject;
import com.google.inject.Injector;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorMetadata;
import io.trino.plugin.iceberg.IcebergConnector;
import io.trino.plugin.icebergmv.catalog.TrinoViewConverter;
import io.trino.plugin.icebergmv.catalog.ViewCommitter;
import io.trino.plugin.icebergmv.catalog.ViewLifecycle;
import io.trino.plugin.icebergmv.foreign.ForeignViews;
import io.trino.plugin.icebergmv.foreign.TrinoViewRefreshes;
import io.trino.plugin.icebergmv.refresh.run.RefreshMetadata;
import io.trino.plugin.icebergmv.refresh.run.RefreshTarget;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.scan.pinned.FileScanMetadata;
import io.trino.plugin.icebergmv.scan.pinned.ScanStatistics;
import io.trino.plugin.icebergmv.scan.workaround.UnsplitReads;
import io.trino.plugin.icebergmv.schedule.RequestedRefreshes;
import io.trino.plugin.icebergmv.security.ViewLocations;
import io.trino.plugin.icebergmv.system.ExplainFunction;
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
import java.util.Map;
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
    private final ViewLifecycle lifecycle;
    private final ViewCommitter committer;
    private final TrinoViewConverter converter;
    private final ForeignViews foreignViews;
    private final ViewLocations locations;
    private final ViewProperties viewProperties;
    private final IcebergMetadataFactories metadataFactories;
    private final RequestedRefreshes requestedRefreshes;
    private final SketchFunction sketchFunction;

    @Inject
    IcebergMvConnector(
            IcebergConnector iceberg,
            OpenTransactions transactions,
            ViewLifecycle lifecycle,
            ViewCommitter committer,
            TrinoViewConverter converter,
            ForeignViews foreignViews,
            ViewLocations locations,
            ViewProperties viewProperties,
            RequestedRefreshes requestedRefreshes,
            SketchFunction sketchFunction,
            IcebergMetadataFactories metadataFactories)
    {
        this.iceberg = iceberg;
        this.transactions = transactions;
        this.lifecycle = lifecycle;
        this.committer = committer;
        this.converter = converter;
        this.foreignViews = foreignViews;
        this.locations = locations;
        this.viewProperties = viewProperties;
        this.metadataFactories = metadataFactories;
        this.requestedRefreshes = requestedRefreshes;
        this.sketchFunction = sketchFunction;
    }

    @Override
    public ConnectorMetadata getMetadata(ConnectorSession session, ConnectorTransactionHandle handle)
    {
        ViewTransaction transaction;
        try {
            transaction = transactions.transaction(handle, session.getIdentity());
        }
        catch (RESTException e) {
            throw new TrinoException(ICEBERG_CATALOG_ERROR, "Cannot reach the catalog", e);
        }
        ViewListingMetadata listings = new ViewListingMetadata(transaction);
        RefreshMetadata refreshes = new RefreshMetadata(transaction.refreshes(), transaction.catalog(), transaction.tables());
        ConnectorMetadata metadata = MetadataRouter.route(
                Map.of(
                        FileScanHandle.class, new FileScanMetadata(transaction.scans(), transaction.tables(), transaction.catalog().services().typeManager().getTypeOperators()),
                        // The defaults are all that it needs
                        ExplainFunction.Explanation.class, new ConnectorMetadata() {},
                        RefreshTarget.class, refreshes),
                ImmutableList.<ConnectorMetadata>builder()
                        .addAll(viewParts(transaction, listings))
                        .add(new TableDdlMetadata(transaction, locations))
                        .add(new TrinoViewRefreshes(transaction.tables(), transaction.catalog()))
                        .add(new ViewMetadataTables(transaction, metadataFactories))
                        .add(new ScanStatistics(transaction.catalog(), transaction.tables()))
                        .add(new UnsplitReads())
                        .add(listings)
                        .add(sketchFunction.metadata(transaction.tables(), refreshes))
                        .build(),
                transaction.tables());
        ConnectorMetadata withAwsViews = MetadataRouter.route(Map.of(), foreignViews.metadataAround(metadata, transaction.catalog()), metadata);
        return new ClassLoaderSafeConnectorMetadata(withAwsViews, getClass().getClassLoader());
    }

    private List<ConnectorMetadata> viewParts(ViewTransaction transaction, ViewListingMetadata listings)
    {
        if (!transaction.catalog().services().compatibility().isCompatible()) {
            return List.of(new ViewRefusalMetadata(transaction));
        }
        return List.of(
                new ViewReadMetadata(transaction, listings),
                new RefreshDelegationMetadata(transaction, requestedRefreshes),
                new ViewDdlMetadata(transaction, lifecycle, committer, converter, viewProperties));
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
