package io.trino.plugin.icebergmv.connector;

import com.google.inject.Binder;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import io.airlift.configuration.AbstractConfigurationAwareModule;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.metastore.HiveMetastore;
import io.trino.metastore.HiveMetastoreFactory;
import io.trino.metastore.RawHiveMetastoreFactory;
import io.trino.metastore.TableInfo;
import io.trino.plugin.hive.AllowHiveTableRename;
import io.trino.plugin.hive.metastore.file.FileHiveMetastore;
import io.trino.plugin.hive.metastore.file.FileHiveMetastoreConfig;
import io.trino.plugin.iceberg.catalog.IcebergHiveMetastoreModule;
import io.trino.plugin.iceberg.catalog.IcebergTableOperationsProvider;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.iceberg.catalog.file.FileMetastoreTableOperationsProvider;
import io.trino.plugin.iceberg.catalog.hms.TrinoHiveCatalogFactory;
import io.trino.spi.NodeVersion;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.inject.Scopes.SINGLETON;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static io.trino.metastore.Partitions.unescapePathName;

/**
 * Trino's catalog in files, which the sandbox runs on. Its own listing gives a table's name as it is escaped on disk,
 * so that a name with punctuation is listed wrongly and keeps its schema from being dropped.
 */
final class EmbeddedCatalogModule
        extends AbstractConfigurationAwareModule
{
    @Override
    protected void setup(Binder binder)
    {
        configBinder(binder).bindConfig(FileHiveMetastoreConfig.class);
        binder.bind(boolean.class).annotatedWith(AllowHiveTableRename.class).toInstance(true);
        binder.bind(IcebergTableOperationsProvider.class).to(FileMetastoreTableOperationsProvider.class).in(SINGLETON);
        binder.bind(TrinoCatalogFactory.class).to(TrinoHiveCatalogFactory.class).in(SINGLETON);
        install(new IcebergHiveMetastoreModule());
    }

    @Provides
    @Singleton
    @RawHiveMetastoreFactory
    static HiveMetastoreFactory metastore(NodeVersion version, TrinoFileSystemFactory fileSystemFactory, FileHiveMetastoreConfig config)
    {
        HiveMetastore metastore = new FileHiveMetastore(version, fileSystemFactory, false, config)
        {
            @Override
            public synchronized List<TableInfo> getTables(String schema)
            {
                return super.getTables(schema).stream()
                        .map(table -> new TableInfo(
                                new SchemaTableName(schema, unescapePathName(table.tableName().getTableName())),
                                table.extendedRelationType()))
                        .collect(toImmutableList());
            }

            @Override
            public synchronized List<String> getTableNamesWithParameters(String schema, String key, Set<String> values)
            {
                return super.getTableNamesWithParameters(schema, key, values).stream().map(name -> unescapePathName(name)).collect(toImmutableList());
            }
        };
        return HiveMetastoreFactory.ofInstance(metastore, false);
    }
}
