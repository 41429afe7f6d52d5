package io.trino.plugin.icebergmv.catalog.lakeformation;

import com.google.inject.Inject;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.plugin.hive.metastore.glue.GlueMetastoreStats;
import io.trino.plugin.iceberg.ForIcebergFileDelete;
import io.trino.plugin.iceberg.catalog.IcebergTableOperations;
import io.trino.plugin.iceberg.catalog.IcebergTableOperationsProvider;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.glue.GlueIcebergTableOperationsProvider;
import io.trino.plugin.iceberg.catalog.glue.IcebergGlueCatalogConfig;
import io.trino.plugin.iceberg.encryption.EncryptionManagerFactory;
import io.trino.plugin.iceberg.fileio.ForwardingFileIoFactory;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.io.FileIO;
import software.amazon.awssdk.services.glue.GlueClient;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;

/**
 * Checks each load of a registered table, and names the table in the properties of its files, which Trino sends to workers.
 */
final class AuthorizedTableOperations
        implements IcebergTableOperationsProvider
{
    private final RegisteredTables tables;
    private final VendedCredentials credentials;
    private final Function<Map<String, String>, IcebergTableOperationsProvider> withProperties;

    @Inject
    AuthorizedTableOperations(
            RegisteredTables tables,
            VendedCredentials credentials,
            TrinoFileSystemFactory fileSystems,
            @ForIcebergFileDelete ExecutorService deleteExecutor,
            TypeManager typeManager,
            IcebergGlueCatalogConfig config,
            GlueMetastoreStats stats,
            GlueClient glue,
            EncryptionManagerFactory encryption)
    {
        this.tables = tables;
        this.credentials = credentials;
        this.withProperties = properties -> {
            ForwardingFileIoFactory io = new ForwardingFileIoFactory(deleteExecutor)
            {
                @Override
                public FileIO create(TrinoFileSystem fileSystem, boolean useFileSizeFromMetadata)
                {
                    return create(fileSystem, useFileSizeFromMetadata, properties);
                }
            };
            return new GlueIcebergTableOperationsProvider(fileSystems, io, typeManager, config, stats, glue, encryption);
        };
    }

    // Trino's catalog asks for operations once to load a table, and again for the table that it returns, when the entry has been seen
    @Override
    public IcebergTableOperations createTableOperations(
            TrinoCatalog catalog,
            ConnectorSession session,
            String database,
            String table,
            Optional<String> owner,
            Optional<String> location)
    {
        SchemaTableName name = new SchemaTableName(database, table);
        if (tables.named(name).filter(found -> !credentials.authorize(session.getQueryId(), found)).isPresent()) {
            tables.forget(name);
        }
        Map<String, String> properties = tables.named(name).map(RegisteredTable::toProperties).orElse(Map.of());
        return withProperties.apply(properties).createTableOperations(catalog, session, database, table, owner, location);
    }
}
