package io.trino.plugin.icebergmv.connector;

import com.google.common.util.concurrent.ListeningExecutorService;
import com.google.inject.Binder;
import com.google.inject.Module;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.filesystem.cache.SplitAffinityProvider;
import io.trino.metastore.HiveMetastoreFactory;
import io.trino.metastore.RawHiveMetastoreFactory;
import io.trino.plugin.base.classloader.ForClassLoaderSafe;
import io.trino.plugin.hive.security.UsingSystemSecurity;
import io.trino.plugin.iceberg.ForIcebergSplitManager;
import io.trino.plugin.iceberg.ForIcebergSplitSource;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergPageSinkProvider;
import io.trino.plugin.iceberg.IcebergPageSourceProviderFactory;
import io.trino.plugin.iceberg.IcebergSplitManager;
import io.trino.plugin.iceberg.IcebergTransactionManager;
import io.trino.plugin.iceberg.fileio.ForwardingFileIoFactory;
import io.trino.plugin.iceberg.functions.IcebergFunctionProvider;
import io.trino.plugin.iceberg.functions.tablechanges.TableChangesFunctionProvider;
import io.trino.plugin.iceberg.procedure.MigrateProcedure;
import io.trino.plugin.iceberg.procedure.RegisterTableProcedure;
import io.trino.plugin.iceberg.procedure.RollbackToSnapshotProcedure;
import io.trino.plugin.iceberg.procedure.UnregisterTableProcedure;
import io.trino.plugin.icebergmv.changes.PromptExecutor;
import io.trino.plugin.icebergmv.refresh.write.RefreshPageSinks;
import io.trino.plugin.icebergmv.scan.DamageReportingPageSources;
import io.trino.plugin.icebergmv.scan.FileScanPageSources;
import io.trino.plugin.icebergmv.scan.accelerate.KnownDeletes;
import io.trino.plugin.icebergmv.scan.accelerate.RowSkipping;
import io.trino.plugin.icebergmv.scan.accelerate.SharedRows;
import io.trino.plugin.icebergmv.scan.wait.WaitingPageSources;
import io.trino.plugin.icebergmv.security.TablesOnly;
import io.trino.spi.connector.ConnectorExpressionEvaluator;
import io.trino.spi.connector.ConnectorPageSinkProvider;
import io.trino.spi.connector.ConnectorPageSourceProviderFactory;
import io.trino.spi.connector.ConnectorSplitManager;
import io.trino.spi.function.FunctionProvider;
import io.trino.spi.type.TypeManager;

import java.util.Optional;
import java.util.concurrent.ExecutorService;

import static com.google.inject.Scopes.SINGLETON;

/**
 * The parts of Trino's Iceberg connector that are wrapped.
 */
public final class IcebergOverrides
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(OpenTransactions.class).in(SINGLETON);
        binder.bind(IcebergTransactionManager.class).to(OpenTransactions.class);

        binder.bind(ConnectorSplitManager.class).annotatedWith(ForClassLoaderSafe.class).to(IcebergMvSplitManager.class).in(SINGLETON);
        binder.bind(IcebergPageSinkProvider.class).in(SINGLETON);
        binder.bind(ConnectorPageSinkProvider.class).annotatedWith(ForClassLoaderSafe.class).to(RefreshPageSinks.class).in(SINGLETON);

        binder.bind(IcebergFunctionProvider.class).in(SINGLETON);
        binder.bind(SketchFunction.class).in(SINGLETON);
        binder.bind(FunctionProvider.class).to(IcebergMvFunctions.class).in(SINGLETON);
    }

    @Provides
    @Singleton
    @ForClassLoaderSafe
    static ConnectorPageSourceProviderFactory pageSources(
            IcebergPageSourceProviderFactory factory,
            IcebergFileSystemFactory fileSystemFactory,
            RowSkipping rowSkipping,
            SharedRows sharedRows,
            TypeManager typeManager)
    {
        KnownDeletes deletes = new KnownDeletes();
        return () -> new WaitingPageSources(new DamageReportingPageSources(
                new FileScanPageSources(factory, fileSystemFactory, rowSkipping, sharedRows, deletes, typeManager),
                fileSystemFactory));
    }

    // One for each scan
    @Provides
    static IcebergSplitManager splitManager(
            IcebergTransactionManager transactions,
            TypeManager typeManager,
            IcebergFileSystemFactory fileSystemFactory,
            @ForIcebergSplitSource ListeningExecutorService splitSourceExecutor,
            @ForIcebergSplitManager ExecutorService planningExecutor,
            SplitAffinityProvider affinity,
            ConnectorExpressionEvaluator evaluator)
    {
        return new IcebergSplitManager(
                transactions,
                typeManager,
                fileSystemFactory,
                splitSourceExecutor,
                new PromptExecutor(planningExecutor),
                affinity,
                evaluator);
    }

    @Provides
    static RegisterTableProcedure registerTable(
            TablesOnly.Factory catalogs,
            TrinoFileSystemFactory fileSystemFactory,
            ForwardingFileIoFactory fileIoFactory,
            IcebergConfig config)
    {
        return new RegisterTableProcedure(catalogs, fileSystemFactory, fileIoFactory, config);
    }

    @Provides
    static UnregisterTableProcedure unregisterTable(TablesOnly.Factory catalogs)
    {
        return new UnregisterTableProcedure(catalogs);
    }

    @Provides
    static RollbackToSnapshotProcedure rollbackToSnapshot(TablesOnly.Factory catalogs)
    {
        return new RollbackToSnapshotProcedure(catalogs);
    }

    // Only a catalog with a Hive metastore asks for this
    @Provides
    static MigrateProcedure migrate(
            TablesOnly.Factory catalogs,
            @RawHiveMetastoreFactory Optional<HiveMetastoreFactory> metastore,
            TrinoFileSystemFactory fileSystemFactory,
            TypeManager typeManager,
            IcebergConfig config,
            @UsingSystemSecurity boolean usingSystemSecurity)
    {
        return new MigrateProcedure(catalogs, metastore.orElseThrow(), fileSystemFactory, typeManager, config, usingSystemSecurity);
    }

    // It applies no row filter or mask, and reads any branch
    @Provides
    static TableChangesFunctionProvider tableChanges(TablesOnly.Factory catalogs, TypeManager typeManager)
    {
        return new TableChangesFunctionProvider(catalogs, typeManager);
    }
}
