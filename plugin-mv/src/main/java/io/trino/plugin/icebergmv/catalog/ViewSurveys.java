package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.plugin.iceberg.ForIcebergMetadata;
import io.trino.plugin.icebergmv.trino.Compatibility;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.TypeManager;

import java.util.concurrent.ExecutorService;

public final class ViewSurveys
{
    private final Provider<ViewCatalog> catalogs;
    private final ViewStore store;
    private final ViewDirectory directory;
    private final UnreadableTables unreadable;
    private final ExecutorService executor;
    private final CatalogAliases aliases;
    private final Engine engine;
    private final TypeManager typeManager;
    private final Compatibility compatibility;

    @Inject
    public ViewSurveys(
            Provider<ViewCatalog> catalogs,
            ViewStore store,
            ViewDirectory directory,
            UnreadableTables unreadable,
            @ForIcebergMetadata ExecutorService executor,
            CatalogAliases aliases,
            Engine engine,
            TypeManager typeManager,
            Compatibility compatibility)
    {
        this.catalogs = catalogs;
        this.store = store;
        this.directory = directory;
        this.unreadable = unreadable;
        this.executor = executor;
        this.aliases = aliases;
        this.engine = engine;
        this.typeManager = typeManager;
        this.compatibility = compatibility;
    }

    /**
     * If not, a survey can list views but not judge them.
     */
    public boolean isEngineCompatible()
    {
        return compatibility.isCompatible();
    }

    /**
     * A survey that belongs to no transaction.
     */
    public ViewSurvey start(ConnectorSession session)
    {
        return start(session, TransactionScope.open(session.getIdentity(), catalogs));
    }

    public ViewSurvey start(ConnectorSession session, ViewCatalog catalog)
    {
        return new ViewSurvey(catalog, session, store, directory, unreadable, executor, aliases, engine, typeManager);
    }
}
