package io.trino.plugin.icebergmv;

import com.google.inject.Binder;
import com.google.inject.Module;
import io.airlift.configuration.AbstractConfigurationAwareModule;
import io.airlift.configuration.ConfigurationAwareModule;
import io.trino.filesystem.manager.FileSystemModule;
import io.trino.plugin.base.session.SessionPropertiesProvider;
import io.trino.plugin.iceberg.CatalogType;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.catalog.IcebergCatalogModule;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.CatalogAliases;
import io.trino.plugin.icebergmv.catalog.CatalogAliasesConfig;
import io.trino.plugin.icebergmv.catalog.CatalogServices;
import io.trino.plugin.icebergmv.catalog.CatalogViewStore;
import io.trino.plugin.icebergmv.catalog.GlueRenames;
import io.trino.plugin.icebergmv.catalog.GlueTables;
import io.trino.plugin.icebergmv.catalog.GlueViewStore;
import io.trino.plugin.icebergmv.catalog.MetadataFiles;
import io.trino.plugin.icebergmv.catalog.OpenReads;
import io.trino.plugin.icebergmv.catalog.PendingHistory;
import io.trino.plugin.icebergmv.catalog.ViewCommitter;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewLifecycle;
import io.trino.plugin.icebergmv.catalog.ViewStore;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.catalog.lakeformation.LakeFormationConfig;
import io.trino.plugin.icebergmv.catalog.lakeformation.LakeFormationModule;
import io.trino.plugin.icebergmv.engine.Engine;
import io.trino.plugin.icebergmv.engine.EngineLoader;
import io.trino.plugin.icebergmv.foreign.ForeignViews;
import io.trino.plugin.icebergmv.foreign.ForeignViewsModule;
import io.trino.plugin.icebergmv.refresh.RefreshLog;
import io.trino.plugin.icebergmv.refresh.RefreshServices;
import io.trino.plugin.icebergmv.refresh.RefreshSessionProperties;
import io.trino.plugin.icebergmv.refresh.RefreshStats;
import io.trino.plugin.icebergmv.refresh.RefreshTickets;
import io.trino.plugin.icebergmv.refresh.RefreshTurns;
import io.trino.plugin.icebergmv.refresh.Upkeep;
import io.trino.plugin.icebergmv.refresh.ViewStatistics;
import io.trino.plugin.icebergmv.refresh.WriteResult;
import io.trino.plugin.icebergmv.rewrite.RewriteModule;
import io.trino.plugin.icebergmv.scan.ScanSplits;
import io.trino.plugin.icebergmv.schedule.ScheduleModule;
import io.trino.plugin.icebergmv.system.SystemModule;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.function.FunctionBundleFactory;

import java.util.stream.Stream;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static io.airlift.json.JsonCodecBinder.jsonCodecBinder;

final class IcebergMvModule
        extends AbstractConfigurationAwareModule
{
    private final String catalogName;
    private final ConnectorContext context;

    IcebergMvModule(String catalogName, ConnectorContext context)
    {
        this.catalogName = catalogName;
        this.context = context;
    }

    @Override
    protected void setup(Binder binder)
    {
        IcebergConfig icebergConfig = buildConfigObject(IcebergConfig.class);
        Module fileSystem = new FileSystemModule(catalogName, context, icebergConfig.isMetadataCacheEnabled());
        Module catalog = icebergConfig.getCatalogType() == CatalogType.TESTING_FILE_METASTORE ? new EmbeddedCatalogModule() : new IcebergCatalogModule();
        install(buildConfigObject(LakeFormationConfig.class).isEnabled() ? new LakeFormationModule(fileSystem, catalog) : ConfigurationAwareModule.combine(fileSystem, catalog));
        binder.bind(ClassLoader.class).toInstance(getClass().getClassLoader());
        binder.bind(FunctionBundleFactory.class).toInstance(context.getFunctionBundleFactory());
        binder.bind(Engine.class).toInstance(EngineLoader.load(context));

        if (icebergConfig.getCatalogType() == CatalogType.GLUE) {
            Stream.of(GlueTables.class, GlueRenames.class, MetadataFiles.class).forEach(type -> binder.bind(type).in(SINGLETON));
            binder.bind(ViewStore.class).to(GlueViewStore.class).in(SINGLETON);
        }
        else {
            binder.bind(ViewStore.class).to(CatalogViewStore.class).in(SINGLETON);
        }
        binder.bind(BackgroundSession.class).in(SINGLETON);
        binder.bind(CatalogServices.class).in(SINGLETON);
        binder.bind(OpenReads.class).in(SINGLETON);
        binder.bind(PendingHistory.class).in(SINGLETON);
        binder.bind(ViewCommitter.class).in(SINGLETON);
        binder.bind(ViewDirectory.class).in(SINGLETON);
        binder.bind(ViewLifecycle.class).in(SINGLETON);
        binder.bind(ViewSurveys.class).in(SINGLETON);

        binder.bind(ScanSplits.class).in(SINGLETON);

        binder.bind(RefreshLog.class).in(SINGLETON);
        binder.bind(RefreshStats.class).in(SINGLETON);
        binder.bind(RefreshTickets.class).in(SINGLETON);
        binder.bind(RefreshTurns.class).in(SINGLETON);
        binder.bind(RefreshServices.class).in(SINGLETON);
        binder.bind(Upkeep.class).in(SINGLETON);
        binder.bind(ViewStatistics.class).in(SINGLETON);
        jsonCodecBinder(binder).bindJsonCodec(WriteResult.class);
        newSetBinder(binder, SessionPropertiesProvider.class).addBinding().to(RefreshSessionProperties.class).in(SINGLETON);

        install(new RewriteModule());
        install(new ScheduleModule());
        configBinder(binder).bindConfig(CatalogAliasesConfig.class);
        binder.bind(CatalogAliases.class).in(SINGLETON);
        install(new ForeignViewsModule(icebergConfig.getCatalogType()));
        binder.bind(ForeignViews.TableMetadataFactory.class).to(IcebergMetadataFactories.class);

        install(new SystemModule());

        binder.bind(IcebergMetadataFactories.class).in(SINGLETON);
        binder.bind(ViewProperties.class).in(SINGLETON);
        binder.bind(IcebergMvConnector.class).in(SINGLETON);
    }
}
