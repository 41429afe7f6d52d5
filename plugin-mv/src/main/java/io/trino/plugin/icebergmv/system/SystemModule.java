package io.trino.plugin.icebergmv.system;

import com.google.inject.Binder;
import com.google.inject.Module;
import com.google.inject.multibindings.Multibinder;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.function.table.ConnectorTableFunction;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;

public final class SystemModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(VisibleViews.class).in(SINGLETON);
        newSetBinder(binder, ConnectorTableFunction.class).addBinding().to(ExplainFunction.class).in(SINGLETON);
        Multibinder<SystemTable> tables = newSetBinder(binder, SystemTable.class);
        tables.addBinding().to(FreshnessTable.class).in(SINGLETON);
        tables.addBinding().to(InsightsTable.class).in(SINGLETON);
        tables.addBinding().to(LineageTable.class).in(SINGLETON);
        tables.addBinding().to(SourcesTable.class).in(SINGLETON);
        tables.addBinding().to(RefreshHistoryTable.class).in(SINGLETON);
    }
}
