package io.trino.plugin.icebergmv.maintain;

import com.google.inject.Binder;
import com.google.inject.Module;

import static com.google.inject.Scopes.SINGLETON;
import static io.trino.plugin.icebergmv.catalog.TransactionScope.TRANSACTION;

public final class MaintainModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(QueryInspector.class).in(SINGLETON);
        binder.bind(CatchUp.class).in(TRANSACTION);
        binder.bind(DefinitionCheck.class).in(TRANSACTION);
        binder.bind(Increments.class).in(TRANSACTION);
        binder.bind(InlinedColumns.class).in(TRANSACTION);
        binder.bind(Prefetch.class).in(TRANSACTION);
        binder.bind(RowReuse.class).in(TRANSACTION);
    }
}
