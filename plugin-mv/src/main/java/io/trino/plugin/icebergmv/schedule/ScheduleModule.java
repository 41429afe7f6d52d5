package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Binder;
import com.google.inject.Module;
import com.google.inject.multibindings.ProvidesIntoSet;
import io.trino.spi.procedure.Procedure;

import java.util.stream.Stream;

import static com.google.inject.Scopes.SINGLETON;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static org.weakref.jmx.guice.ExportBinder.newExporter;

public final class ScheduleModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        configBinder(binder).bindConfig(ClientConfig.class);
        configBinder(binder).bindConfig(SchedulerConfig.class);
        Stream.of(RefreshClient.class, RequestedRefreshes.class, Timetable.class, Upstream.class, Scheduler.class, ViewPoller.class, ViewStats.class)
                .forEach(type -> binder.bind(type).in(SINGLETON));
        configBinder(binder).bindConfig(MetricsConfig.class);
        binder.bind(NamedViewMetrics.class).in(SINGLETON);
        binder.bind(GraphRun.Factory.class).in(SINGLETON);
        binder.bind(RefreshProcedures.class).in(SINGLETON);
        newExporter(binder).export(ViewStats.class).withGeneratedName();
    }

    @ProvidesIntoSet
    static Procedure refreshView(RefreshProcedures procedures)
    {
        return procedures.forView();
    }

    @ProvidesIntoSet
    static Procedure refreshSchema(RefreshProcedures procedures)
    {
        return procedures.forSchema();
    }
}
