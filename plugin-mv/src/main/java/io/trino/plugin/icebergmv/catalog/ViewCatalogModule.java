package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Binder;
import com.google.inject.Module;
import com.google.inject.Provider;
import io.trino.plugin.hive.metastore.glue.ForGlueHiveMetastore;
import io.trino.plugin.iceberg.CatalogType;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.icebergmv.catalog.glue.GlueArchiveSkipper;
import io.trino.plugin.icebergmv.catalog.glue.GlueCommitGuard;
import io.trino.plugin.icebergmv.catalog.glue.GlueLinks;
import io.trino.plugin.icebergmv.catalog.glue.GlueRenames;
import io.trino.plugin.icebergmv.catalog.glue.GlueTables;
import io.trino.plugin.icebergmv.catalog.glue.GlueViewStore;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;

import java.util.stream.Stream;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static io.trino.plugin.icebergmv.catalog.TransactionScope.TRANSACTION;

public record ViewCatalogModule(CatalogType catalogType)
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        if (catalogType == CatalogType.GLUE) {
            Stream.of(GlueTables.class, GlueLinks.Seen.class, GlueRenames.class, GlueCommitGuard.class)
                    .forEach(type -> binder.bind(type).in(SINGLETON));
            newSetBinder(binder, ExecutionInterceptor.class, ForGlueHiveMetastore.class).addBinding().to(GlueLinks.Seen.class);
            newSetBinder(binder, ExecutionInterceptor.class, ForGlueHiveMetastore.class).addBinding().toInstance(new GlueArchiveSkipper());
            newSetBinder(binder, ExecutionInterceptor.class, ForGlueHiveMetastore.class).addBinding().to(GlueCommitGuard.class);
            binder.bind(ResourceLinks.class).to(GlueLinks.class).in(SINGLETON);
            binder.bind(ViewStore.class).to(GlueViewStore.class).in(SINGLETON);
        }
        else {
            binder.bind(ResourceLinks.class).toInstance(ResourceLinks.NONE);
            binder.bind(ViewStore.class).to(CatalogViewStore.class).in(SINGLETON);
        }
        binder.bind(BackgroundSession.class).in(SINGLETON);
        binder.bind(TrinoCatalog.class).toProvider(catalogOfTransaction(binder.getProvider(TrinoCatalogFactory.class))).in(TRANSACTION);
        binder.bind(TransactionMoment.class).in(TRANSACTION);
        binder.bind(ViewCatalog.class).in(TRANSACTION);
        binder.bind(ViewCycles.class).in(TRANSACTION);
        binder.bind(DamageCheck.class).in(TRANSACTION);
        binder.bind(DamageMarks.class).in(SINGLETON);
        binder.bind(MetadataFiles.class).in(SINGLETON);
        binder.bind(Manifests.class).in(SINGLETON);
        binder.bind(OpenReads.class).in(SINGLETON);
        binder.bind(ViewDropper.class).in(SINGLETON);
        binder.bind(PendingHistory.class).in(SINGLETON);
        binder.bind(UnreadableTables.class).in(SINGLETON);
        binder.bind(ViewCommitter.class).in(SINGLETON);
        binder.bind(ViewDirectory.class).in(SINGLETON);
        binder.bind(ViewLifecycle.class).in(SINGLETON);
        binder.bind(ViewSurveys.class).in(SINGLETON);
        binder.bind(CatalogAliases.class).in(SINGLETON);
        configBinder(binder).bindConfig(CatalogAliasesConfig.class);
    }

    private static Provider<TrinoCatalog> catalogOfTransaction(Provider<TrinoCatalogFactory> factory)
    {
        return () -> factory.get().create(TransactionScope.identity());
    }
}
