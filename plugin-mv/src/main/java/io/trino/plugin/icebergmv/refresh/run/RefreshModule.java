package io.trino.plugin.icebergmv.refresh.run;

import com.google.inject.Binder;
import com.google.inject.Module;
import io.trino.plugin.base.session.SessionPropertiesProvider;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.proof.AskedJoins;
import io.trino.plugin.icebergmv.refresh.RefreshStats;
import io.trino.plugin.icebergmv.refresh.commit.AbandonedFiles;
import io.trino.plugin.icebergmv.refresh.commit.AbandonedFilesConfig;
import io.trino.plugin.icebergmv.refresh.commit.RefreshCommitter;
import io.trino.plugin.icebergmv.refresh.commit.Upkeep;
import io.trino.plugin.icebergmv.refresh.commit.ViewStatistics;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlans;
import io.trino.plugin.icebergmv.refresh.write.WriteResult;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static io.airlift.json.JsonCodecBinder.jsonCodecBinder;
import static io.trino.plugin.icebergmv.catalog.TransactionScope.TRANSACTION;
import static org.weakref.jmx.guice.ExportBinder.newExporter;

public final class RefreshModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(RefreshLog.class).in(SINGLETON);
        binder.bind(RefreshStats.class).in(SINGLETON);
        binder.bind(RefreshTickets.class).in(SINGLETON);
        binder.bind(RefreshTurns.class).in(SINGLETON);
        configBinder(binder).bindConfig(AbandonedFilesConfig.class);
        binder.bind(AbandonedFiles.class).in(SINGLETON);
        binder.bind(RefreshCommitter.class).in(SINGLETON);
        binder.bind(Upkeep.class).in(SINGLETON);
        binder.bind(ViewStatistics.class).in(SINGLETON);
        binder.bind(AskedJoins.class).in(SINGLETON);
        binder.bind(RefreshPlans.class).in(TRANSACTION);
        binder.bind(RefreshRun.Factory.class).in(TRANSACTION);
        binder.bind(RefreshRuns.class).in(TRANSACTION);
        binder.bind(RefreshMetadata.class).in(TRANSACTION);
        jsonCodecBinder(binder).bindJsonCodec(WriteResult.class);
        newSetBinder(binder, SessionPropertiesProvider.class).addBinding().to(RefreshSessionProperties.class).in(SINGLETON);
        newExporter(binder).export(RefreshStats.class).withGeneratedName();
    }
}
