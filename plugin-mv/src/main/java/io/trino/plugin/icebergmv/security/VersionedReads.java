package io.trino.plugin.icebergmv.security;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.trino.VersionedNames;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Refuses a version of a materialized view, for which the engine would give the present rows.
 */
public final class VersionedReads
{
    private final ViewCatalog catalog;
    private final Engine engine;
    private final Map<String, VersionedNames> byQuery = new ConcurrentHashMap<>();

    @Inject
    public VersionedReads(ViewCatalog catalog, Engine engine)
    {
        this.catalog = catalog;
        this.engine = engine;
    }

    /**
     * For a view that the analyzer has just asked for. This connector's own inspections see a version in the syntax tree.
     */
    public void check(ConnectorSession session, SchemaTableName view, Caller caller)
    {
        CatalogSchemaTableName name = catalog.qualified(view);
        if (caller == Caller.READ && namesOf(session).contains(session, name)) {
            throw VersionedNames.refusal(name);
        }
    }

    /**
     * For a materialized view's query that may run in its place.
     */
    public void include(ConnectorSession session, StoredQuery query)
    {
        namesOf(session).include(query);
    }

    private VersionedNames namesOf(ConnectorSession session)
    {
        return byQuery.computeIfAbsent(session.getQueryId(), _ -> engine.versionedNames());
    }
}
