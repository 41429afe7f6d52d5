package io.trino.plugin.icebergmv.trino;

import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.Type;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Tells, without analyzing a query, whether access rules or routines may have changed what it means.
 * It remembers the engine's answers, so it is for one look at any number of views. Not thread safe.
 */
public interface MeaningScreen
{
    /**
     * The present digest of a routine that {@link AnalyzedQuery#routines()} named, or empty if it is gone.
     */
    Optional<String> routineDigest(String routine);

    /**
     * False only if an analysis would find no right missing, no row filter or mask, no other routine called, and no view that reads the session.
     *
     * @param sources and {@code routines}, as the last analysis found them
     */
    boolean suspects(StoredQuery query, Map<CatalogSchemaTableName, Source> sources, Set<String> routines);

    /**
     * @param columns at least those that are read
     * @param query present for a view whose query runs in its place
     */
    record Source(Map<String, Type> columns, Optional<StoredQuery> query) {}
}
