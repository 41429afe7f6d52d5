package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Binder;
import com.google.inject.Module;
import io.trino.plugin.base.session.SessionPropertiesProvider;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static io.trino.plugin.icebergmv.catalog.TransactionScope.TRANSACTION;

public final class RewriteModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        configBinder(binder).bindConfig(RewriteConfig.class);
        binder.bind(Candidates.class).in(SINGLETON);
        binder.bind(ViewIndex.class).in(SINGLETON);
        binder.bind(FailedReads.Recent.class).in(SINGLETON);
        binder.bind(KnownLateTimes.class).in(SINGLETON);
        binder.bind(StoredLateTimes.class).in(TRANSACTION);
        binder.bind(LateTimeLookup.class).in(TRANSACTION);
        binder.bind(FailedReads.class).in(TRANSACTION);
        binder.bind(JoinChecks.class).in(TRANSACTION);
        binder.bind(RewriteRequests.class).in(TRANSACTION);
        binder.bind(OneNodeRequests.class).in(TRANSACTION);
        binder.bind(ReadsByName.class).in(TRANSACTION);
        binder.bind(QueryTables.class).in(TRANSACTION);
        binder.bind(AcceptedStaleness.class).in(TRANSACTION);
        binder.bind(StoredValues.class).in(TRANSACTION);
        binder.bind(Inventories.class).in(TRANSACTION);
        binder.bind(Proposals.class).in(TRANSACTION);
        binder.bind(ScanSizes.class).in(TRANSACTION);
        newSetBinder(binder, SessionPropertiesProvider.class).addBinding().to(RewriteSessionProperties.class).in(SINGLETON);
    }
}
