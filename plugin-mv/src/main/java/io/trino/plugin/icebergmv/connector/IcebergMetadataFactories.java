package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.airlift.json.JsonCodec;
import io.trino.metastore.HiveMetastoreFactory;
import io.trino.metastore.RawHiveMetastoreFactory;
import io.trino.plugin.iceberg.CommitTaskData;
import io.trino.plugin.iceberg.ForIcebergFileDelete;
import io.trino.plugin.iceberg.ForIcebergMetadata;
import io.trino.plugin.iceberg.ForIcebergPlanning;
import io.trino.plugin.iceberg.ForIcebergSplitManager;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergMetadataFactory;
import io.trino.plugin.iceberg.TableStatisticsReader;
import io.trino.plugin.iceberg.TableStatisticsWriter;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.iceberg.delete.DeletionVectorWriter;
import io.trino.plugin.icebergmv.changes.PromptExecutor;
import io.trino.plugin.icebergmv.foreign.ForeignViews;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.ConnectorExpressionEvaluator;
import io.trino.spi.security.ConnectorIdentity;
import io.trino.spi.type.TypeManager;

import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;

/**
 * Makes Trino's Iceberg metadata over a catalog of our choosing, so that both load each table once between them.
 */
final class IcebergMetadataFactories
        implements ForeignViews.TableMetadataFactory
{
    private final Function<TrinoCatalogFactory, IcebergMetadataFactory> factories;

    @Inject
    IcebergMetadataFactories(
            CatalogName catalogName,
            TypeManager typeManager,
            JsonCodec<CommitTaskData> commitTaskCodec,
            IcebergFileSystemFactory fileSystemFactory,
            TableStatisticsWriter statisticsWriter,
            DeletionVectorWriter deletionVectorWriter,
            @RawHiveMetastoreFactory Optional<HiveMetastoreFactory> metastoreFactory,
            @ForIcebergSplitManager ExecutorService scanExecutor,
            @ForIcebergMetadata ExecutorService metadataExecutor,
            @ForIcebergPlanning ExecutorService planningExecutor,
            @ForIcebergFileDelete ExecutorService deleteExecutor,
            IcebergConfig config,
            ConnectorExpressionEvaluator evaluator)
    {
        this.factories = catalogs -> new IcebergMetadataFactory(
                catalogName,
                typeManager,
                commitTaskCodec,
                catalogs,
                fileSystemFactory,
                new TableStatisticsReader(typeManager, new PromptExecutor(planningExecutor)),
                statisticsWriter,
                deletionVectorWriter,
                metastoreFactory,
                scanExecutor,
                metadataExecutor,
                planningExecutor,
                deleteExecutor,
                config,
                evaluator);
    }

    @Override
    public IcebergMetadata create(ConnectorIdentity identity, TrinoCatalog catalog)
    {
        return factories.apply(_ -> catalog).create(identity);
    }
}
