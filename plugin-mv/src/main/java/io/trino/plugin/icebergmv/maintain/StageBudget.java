package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

import static com.google.common.collect.Sets.newConcurrentHashSet;

/**
 * Keeps a statement that names stale views within the stage limit. A view's stored rows combined with the change
 * take more stages than its own query, and Trino plans them again for each use of the view.
 */
public final class StageBudget
{
    private final Engine engine;
    private final Map<String, Decisions> byQuery = new ConcurrentHashMap<>();

    private record Decisions(Map<CatalogSchemaTableName, StoredQuery> admitted, Set<CatalogSchemaTableName> refused) {}

    public StageBudget(Engine engine)
    {
        this.engine = engine;
    }

    /**
     * The query that combines the view's rows with the change, if the statement has room for it at each use of the view,
     * beside those of the views that were admitted before.
     */
    public Optional<StoredQuery> admit(ConnectorSession session, CatalogSchemaTableName view, Supplier<Optional<StoredQuery>> catchUp)
    {
        Decisions decisions = byQuery.computeIfAbsent(session.getQueryId(), _ -> new Decisions(new ConcurrentHashMap<>(), newConcurrentHashSet()));
        if (decisions.refused().contains(view)) {
            return Optional.empty();
        }
        Optional<StoredQuery> query = catchUp.get();
        if (query.isEmpty() || decisions.admitted().containsKey(view)) {
            return query;
        }
        Map<CatalogSchemaTableName, StoredQuery> replacements = new HashMap<>(decisions.admitted());
        replacements.put(view, query.get());
        if (!engine.fitsStageLimit(session, replacements)) {
            decisions.refused().add(view);
            return Optional.empty();
        }
        decisions.admitted().put(view, query.get());
        return query;
    }
}
