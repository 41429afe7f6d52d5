package io.trino.plugin.icebergmv.catalog.lakeformation;

import com.google.inject.Binder;
import com.google.inject.Inject;
import com.google.inject.Module;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import com.google.inject.util.Modules;
import io.airlift.configuration.ConfigurationAwareModule;
import io.airlift.configuration.ConfigurationFactory;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.filesystem.manager.FileSystemConfig;
import io.trino.filesystem.s3.FileSystemS3;
import io.trino.filesystem.s3.S3FileSystemFactory;
import io.trino.filesystem.switching.SwitchingFileSystemFactory;
import io.trino.plugin.hive.metastore.glue.ForGlueHiveMetastore;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.catalog.IcebergTableOperationsProvider;
import io.trino.spi.security.ConnectorIdentity;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;

import java.util.Map;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;
import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;

/**
 * Wraps the modules of the file system and the Glue catalog, so that the files of registered tables are reached with vended credentials.
 */
public final class LakeFormationModule
        implements ConfigurationAwareModule
{
    private final ConfigurationAwareModule storage;

    public LakeFormationModule(Module fileSystem, Module catalog)
    {
        this.storage = (ConfigurationAwareModule) ConfigurationAwareModule.combine(fileSystem, catalog);
    }

    @Override
    public void setConfigurationFactory(ConfigurationFactory configuration)
    {
        Map<String, String> properties = configuration.getProperties();
        checkArgument("glue".equalsIgnoreCase(properties.get("iceberg.catalog.type")), "mv.lake-formation.enabled needs iceberg.catalog.type=glue");
        checkArgument(
                !Boolean.parseBoolean(properties.get("s3.security-mapping.enabled")),
                "mv.lake-formation.enabled cannot be combined with s3.security-mapping.enabled");
        checkArgument(configuration.build(FileSystemConfig.class).isS3Enabled(), "mv.lake-formation.enabled needs fs.s3.enabled=true");
        storage.setConfigurationFactory(configuration);
    }

    @Override
    public void configure(Binder binder)
    {
        binder.install(Modules.override(storage).with(new Overrides()));
        Stream.of(S3FileSystemFactory.class, LakeFormation.class, VendedCredentials.class, RegisteredTables.class)
                .forEach(type -> binder.bind(type).in(SINGLETON));
        newSetBinder(binder, ExecutionInterceptor.class, ForGlueHiveMetastore.class).addBinding().to(RegisteredTables.class);
        newOptionalBinder(binder, IcebergFileSystemFactory.class).setBinding().to(TaskFileSystems.class).in(SINGLETON);
    }

    private static final class Overrides
            implements Module
    {
        @Override
        public void configure(Binder binder)
        {
            binder.bind(IcebergTableOperationsProvider.class).to(AuthorizedTableOperations.class).in(SINGLETON);
        }

        @Provides
        @Singleton
        @FileSystemS3
        static TrinoFileSystemFactory s3(S3FileSystemFactory s3, RegisteredTables tables, VendedCredentials credentials)
        {
            return new SwitchingFileSystemFactory(location -> tables.around(location, credentials::canProvide)
                    .<TrinoFileSystemFactory>map(table -> new Vended(s3, credentials, table))
                    .orElse(s3));
        }
    }

    // A record, because a bulk delete groups its files by equal factories
    private record Vended(TrinoFileSystemFactory fileSystems, VendedCredentials credentials, RegisteredTable table)
            implements TrinoFileSystemFactory
    {
        @Override
        public TrinoFileSystem create(ConnectorIdentity identity)
        {
            return fileSystems.create(ConnectorIdentity.forUser(identity.getUser()).withExtraCredentials(credentials.of(table)).build());
        }
    }

    /**
     * A worker loads no table, and learns of a registered one from what the coordinator sends with its task.
     */
    private record TaskFileSystems(TrinoFileSystemFactory fileSystems, VendedCredentials credentials)
            implements IcebergFileSystemFactory
    {
        @Inject
        TaskFileSystems {}

        @Override
        public TrinoFileSystem create(ConnectorIdentity identity, Map<String, String> properties)
        {
            return RegisteredTable.fromProperties(properties)
                    .<TrinoFileSystemFactory>map(table -> new SwitchingFileSystemFactory(
                            location -> table.contains(location) ? new Vended(fileSystems, credentials, table) : fileSystems))
                    .orElse(fileSystems)
                    .create(identity);
        }
    }
}
