package io.trino.server.mv.automatic;

import com.google.inject.Binder;
import com.google.inject.Module;
import com.google.inject.Provides;
import io.trino.server.mv.advisor.Advisor;
import io.trino.spi.connector.SystemTable;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;

public final class AutomaticModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(Journal.class).in(SINGLETON);
        binder.bind(OwnerClient.class).in(SINGLETON);
        binder.bind(AutomaticViews.class).in(SINGLETON);
        newSetBinder(binder, SystemTable.class).addBinding().to(ActionsTable.class).in(SINGLETON);
    }

    @Provides
    static AdviceSource advice(Advisor advisor)
    {
        return advisor::advise;
    }
}
