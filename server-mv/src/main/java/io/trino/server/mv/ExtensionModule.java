package io.trino.server.mv;

import com.google.common.base.Ticker;
import com.google.inject.Binder;
import com.google.inject.Key;
import com.google.inject.multibindings.Multibinder;
import io.airlift.configuration.AbstractConfigurationAwareModule;
import io.airlift.log.Logger;
import io.trino.execution.CallTask;
import io.trino.execution.scheduler.UniformNodeSelectorFactory;
import io.trino.server.ServerConfig;
import io.trino.server.mv.advisor.AdvisorModule;
import io.trino.server.mv.automatic.AutomaticConfig;
import io.trino.server.mv.automatic.AutomaticModule;
import io.trino.server.mv.catalog.BackgroundTransactions;
import io.trino.server.mv.catalog.KnownCatalogs;
import io.trino.server.mv.catalog.PlannedViews;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.StoppedClock;
import io.trino.server.mv.catalog.ViewPreparer;
import io.trino.server.mv.choice.MatchListener;
import io.trino.server.mv.onenode.OneNodePlanner;
import io.trino.server.mv.onenode.OneNodeSelectors;
import io.trino.server.mv.report.ExplainNearMisses;
import io.trino.server.mv.report.FinishedQueries;
import io.trino.server.mv.report.RewriteLog;
import io.trino.server.mv.report.RewritesTable;
import io.trino.server.mv.report.SavingsMeter;
import io.trino.server.mv.report.UsageLog;
import io.trino.server.mv.report.UsageTable;
import io.trino.server.mv.saved.SavedDocumentsConfig;
import io.trino.server.mv.ui.PageModule;
import io.trino.server.mv.workload.WorkloadConfig;
import io.trino.spi.connector.SystemTable;
import io.trino.sql.planner.PlanOptimizers;
import io.trino.sql.rewrite.StatementRewrite;

import java.util.List;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;
import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;
import static io.airlift.configuration.ConfigBinder.configBinder;

public final class ExtensionModule
        extends AbstractConfigurationAwareModule
{
    @Override
    protected void setup(Binder binder)
    {
        configBinder(binder).bindConfig(ExtensionConfig.class);
        configBinder(binder).bindConfig(AutomaticConfig.class);
        configBinder(binder).bindConfig(SavedDocumentsConfig.class);
        configBinder(binder).bindConfig(WorkloadConfig.class);
        if (!buildConfigObject(ServerConfig.class).isCoordinator()) {
            return;
        }
        List<String> differences = ExtensionProbe.differences();
        if (!differences.isEmpty()) {
            Logger.get(ExtensionModule.class).error(
                    "No query is answered from a materialized view, because the iceberg_mv extension was made for another build of Trino: %s",
                    String.join("; ", differences));
            return;
        }
        binder.bind(PlanOptimizers.class).to(RewritingOptimizers.class).in(SINGLETON);
        binder.bind(CallTask.class).to(MixedArgumentsCallTask.class).in(SINGLETON);
        binder.bind(ViewRewriter.class).in(SINGLETON);
        binder.bind(OneNodePlanner.class).in(SINGLETON);
        binder.bind(UniformNodeSelectorFactory.class).to(OneNodeSelectors.class).in(SINGLETON);
        binder.bind(CostlyKeyFilters.class).in(SINGLETON);
        install(new DirectClientModule());
        install(new PageModule());
        binder.bind(SqlPlanner.class).in(SINGLETON);
        binder.bind(StoppedClock.class).in(SINGLETON);
        binder.bind(PlannedViews.class).in(SINGLETON);
        binder.bind(KnownCatalogs.class).in(SINGLETON);
        binder.bind(BackgroundTransactions.class).in(SINGLETON);
        binder.bind(ViewPreparer.class).in(SINGLETON);
        install(new AdvisorModule());
        newOptionalBinder(binder, MatchListener.class).setDefault().toInstance((_, _, _) -> {});
        newSetBinder(binder, StatementRewrite.Rewrite.class).addBinding().to(ExplainNearMisses.class).in(SINGLETON);
        binder.bind(RewriteLog.class).in(SINGLETON);
        binder.bind(UsageLog.class).in(SINGLETON);
        binder.bind(FinishedQueries.class).in(SINGLETON);
        binder.bind(SavingsMeter.class).in(SINGLETON);
        binder.install(new AutomaticModule());
        newOptionalBinder(binder, Key.get(Ticker.class, ForRewrite.class)).setDefault().toInstance(Ticker.systemTicker());

        Multibinder<SystemTable> tables = newSetBinder(binder, SystemTable.class);
        tables.addBinding().to(RewritesTable.class).in(SINGLETON);
        tables.addBinding().to(UsageTable.class).in(SINGLETON);
    }
}
