package io.trino.plugin.icebergmv.trino;

import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the connector needs from Trino's analyzer, which the SPI does not offer.
 * Every call runs in the transaction of the session given.
 */
public interface Engine
{
    /**
     * Analyzes a query as its owner, and checks the owner's right to read what it names.
     */
    AnalyzedQuery analyze(ConnectorSession session, StoredQuery query);

    /**
     * Whether a view's owner, or else the session's user, may select these columns with no row filter and no mask on any of them.
     * An owner who is not the session's user must be able to grant that too, as for any view.
     */
    boolean readsUnrestricted(ConnectorSession session, Optional<String> owner, CatalogSchemaTableName table, Set<String> columns);

    /**
     * The same for two queries only if they mean the same now. The session's user reads the sources, whoever the owner is.
     */
    String normalForm(ConnectorSession session, StoredQuery query);

    /**
     * Fails unless the session's user may read all that the query does, at any depth, and may let others do so through a view.
     */
    void checkMayShare(ConnectorSession session, StoredQuery query);

    /**
     * The schema that names without one resolve to: the user's, or that of the view being analyzed.
     */
    Optional<String> defaultSchema(ConnectorSession session);

    /**
     * The same session with a catalog's session properties, which the one that a system table gets lacks.
     */
    ConnectorSession catalogSession(ConnectorSession session, String catalog);

    /**
     * Parses one expression and prints it again, so that it can go into a statement.
     */
    String formatExpression(String expression);

    /**
     * Like {@link #analyze}, it also takes a session that belongs to no query.
     */
    MeaningScreen meaningScreen(ConnectorSession session);

    VersionedNames versionedNames();

    /**
     * The value of {@code query.max-stage-count} in this session.
     */
    int maxStages(ConnectorSession session);

    /**
     * Whether the running statement is estimated to stay within its stage limit if these queries run in the place of their materialized views.
     */
    boolean fitsStageLimit(ConnectorSession session, Map<CatalogSchemaTableName, StoredQuery> replacements);

    /**
     * The query as it must run in its view's place. Its inline functions, which the engine refuses in a view, are declared to the statement.
     * {@code current_user}, {@code current_schema} and their like are as a refresh takes them, where the engine would take the reader's.
     */
    StoredQuery prepareForInlining(ConnectorSession session, StoredQuery query);

    /**
     * The tables and views that a query's own text names, whether or not they exist.
     */
    Set<CatalogSchemaTableName> namedRelations(StoredQuery query);

    /**
     * Has the catalog's {@code cleanupQuery} called when the query ends. Nothing else tells a procedure that it was cancelled.
     */
    void expectCleanup(ConnectorSession session, String catalog);

    /**
     * The error that is ending the query. It is known by the time of {@code cleanupQuery}, which is before any client hears of it.
     */
    Optional<TrinoException> failure(ConnectorSession session);

    /**
     * What a query that is committing has cost until now. Empty if one of its tasks is slow to report.
     */
    Optional<QueryCost> costBeforeCommit(ConnectorSession session);

    /**
     * The handle that any catalog gives for a table. No right is checked.
     */
    Optional<ConnectorTableHandle> tableHandle(ConnectorSession session, CatalogSchemaTableName table);

    /**
     * The query of a logical view in any catalog. No right is checked.
     */
    Optional<StoredQuery> viewQuery(ConnectorSession session, CatalogSchemaTableName view);
}
