package io.trino.plugin.icebergmv.security;

import com.google.inject.Binder;
import com.google.inject.Module;

import static com.google.inject.Scopes.SINGLETON;
import static io.trino.plugin.icebergmv.catalog.TransactionScope.TRANSACTION;

public final class SecurityModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(ViewLocations.class).in(SINGLETON);
        binder.bind(TablesOnly.Factory.class).in(SINGLETON);
        binder.bind(TablesOnly.class).in(TRANSACTION);
        binder.bind(EncryptedSources.class).in(TRANSACTION);
        binder.bind(MetadataTableRights.class).in(TRANSACTION);
        binder.bind(VersionedReads.class).in(TRANSACTION);
    }
}
