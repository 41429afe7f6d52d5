package io.trino.plugin.icebergmv.connector;

import com.google.inject.Binder;
import com.google.inject.Module;
import io.airlift.configuration.AbstractConfigurationAwareModule;
import io.airlift.configuration.ConfigurationAwareModule;
import io.trino.filesystem.manager.FileSystemModule;
import io.trino.plugin.iceberg.CatalogType;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.catalog.IcebergCatalogModule;
import io.trino.plugin.icebergmv.catalog.ViewCatalogModule;
import io.trino.plugin.icebergmv.catalog.lakeformation.LakeFormationConfig;
import io.trino.plugin.icebergmv.catalog.lakeformation.LakeFormationModule;
import io.trino.plugin.icebergmv.changes.SideBySide;
import io.trino.plugin.icebergmv.foreign.ForeignViews;
import io.trino.plugin.icebergmv.foreign.ForeignViewsModule;
import io.trino.plugin.icebergmv.maintain.MaintainModule;
import io.trino.plugin.icebergmv.refresh.run.RefreshModule;
import io.trino.plugin.icebergmv.rewrite.RewriteModule;
import io.trino.plugin.icebergmv.scan.ScanSplits;
import io.trino.plugin.icebergmv.scan.accelerate.FingerprintConfig;
import io.trino.plugin.icebergmv.scan.accelerate.KnownFingerprints;
import io.trino.plugin.icebergmv.scan.accelerate.RowSkipping;
import io.trino.plugin.icebergmv.scan.accelerate.SharedRows;
import io.trino.plugin.icebergmv.schedule.ScheduleModule;
import io.trino.plugin.icebergmv.security.SecurityModule;
import io.trino.plugin.icebergmv.system.SystemModule;
import io.trino.plugin.icebergmv.trino.Compatibility;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.EngineLoader;
import io.trino.plugin.icebergmv.trino.FunctionsConfig;
import io.trino.plugin.icebergmv.trino.Phases;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.function.FunctionBundleFactory;

import static com.google.inject.Scopes.SINGLETON;
import static io.airlift.configuration.ConfigBinder.configBinder;

public final class IcebergMvModule
        extends AbstractConfigurationAwareModule
{
    private final String catalogName;
    private final ConnectorContext context;

    public IcebergMvModule(String catalogName, ConnectorContext context)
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
        boolean usesLakeFormation = buildConfigObject(LakeFormationConfig.class).isEnabled();
        install(usesLakeFormation ? new LakeFormationModule(fileSystem, catalog) : ConfigurationAwareModule.combine(fileSystem, catalog));
        binder.bind(ClassLoader.class).toInstance(getClass().getClassLoader());
        binder.bind(FunctionBundleFactory.class).toInstance(context.getFunctionBundleFactory());
        FunctionsConfig functions = buildConfigObject(FunctionsConfig.class);
        Compatibility compatibility = Compatibility.probe(catalogName, context);
        binder.bind(Compatibility.class).toInstance(compatibility);
        binder.bind(Engine.class).toInstance(compatibility.isCompatible() ? EngineLoader.load(context, functions) : compatibility.refusingEngine());

        binder.bind(SideBySide.class).in(SINGLETON);
        binder.bind(Phases.class).in(SINGLETON);
        install(new ViewCatalogModule(icebergConfig.getCatalogType()));
        install(new SecurityModule());
        install(new MaintainModule());
        install(new RefreshModule());
        install(new RewriteModule());
        install(new ScheduleModule());
        install(new ForeignViewsModule(icebergConfig.getCatalogType()));
        install(new SystemModule());
        install(new MetadataModule());

        configBinder(binder).bindConfig(FingerprintConfig.class);
        binder.bind(KnownFingerprints.class).in(SINGLETON);
        binder.bind(RowSkipping.class).in(SINGLETON);
        binder.bind(SharedRows.class).in(SINGLETON);
        binder.bind(ScanSplits.class).in(SINGLETON);
        binder.bind(IcebergMetadataFactories.class).in(SINGLETON);
        binder.bind(ForeignViews.TableMetadataFactory.class).to(IcebergMetadataFactories.class);
        binder.bind(ViewProperties.class).in(SINGLETON);
        binder.bind(IcebergMvConnector.class).in(SINGLETON);
    }
}
