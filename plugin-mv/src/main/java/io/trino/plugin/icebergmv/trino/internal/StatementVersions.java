package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.base.Stopwatch;
import io.trino.FullConnectorSession;
import io.trino.Session;
import io.trino.dispatcher.DispatchManager;
import io.trino.dispatcher.DispatchQuery;
import io.trino.execution.SqlQueryExecution;
import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.trino.VersionedNames;
import io.trino.spi.QueryId;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.sql.tree.Execute;
import io.trino.sql.tree.ExecuteImmediate;
import io.trino.sql.tree.Explain;
import io.trino.sql.tree.ExplainAnalyze;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Statement;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static java.util.regex.Pattern.CASE_INSENSITIVE;

/**
 * Trino's analyzer drops the version of a materialized view unseen, so this looks for it in the statement's text.
 */
final class StatementVersions
        implements VersionedNames
{
    private static final Pattern MAY_NAME_A_VERSION = Pattern.compile("\\b(?:OF|EXECUTE)\\b", CASE_INSENSITIVE);
    private static final Duration REGISTRATION_LIMIT = Duration.ofSeconds(10);

    private final EngineServices services;
    private final Set<CatalogSchemaTableName> versioned = new HashSet<>();
    private final Set<CatalogSchemaTableName> expanded = new HashSet<>();
    private final Deque<StoredQuery> unread = new ArrayDeque<>();
    private @Nullable Session statementSession;

    StatementVersions(EngineServices services)
    {
        this.services = services;
    }

    @Override
    public synchronized void include(StoredQuery query)
    {
        unread.add(query);
    }

    @Override
    public synchronized boolean contains(ConnectorSession connectorSession, CatalogSchemaTableName name)
    {
        Session session = ((FullConnectorSession) connectorSession).getSession();
        try (var _ = new ThreadContextClassLoader(Session.class.getClassLoader())) {
            if (statementSession == null) {
                if (!isClientsStatement(session.getQueryId())) {
                    return false;
                }
                DispatchQuery query = awaitRegistration(session.getQueryId());
                statementSession = query.getSession();
                StoredQuery statement = new StoredQuery(
                        query.getBasicQueryInfo().getQuery(),
                        statementSession.getCatalog(),
                        statementSession.getSchema(),
                        List.of(),
                        Optional.empty());
                unread.add(statement);
                if (MAY_NAME_A_VERSION.matcher(statement.sql()).find()) {
                    read(statement, statementSession);
                }
            }
            // The session of a view's query has a path of its own, without the statement's inline functions
            if (!session.getPath().equals(statementSession.getPath())) {
                while (!unread.isEmpty()) {
                    read(unread.pop(), statementSession).forEach(relation -> expand(session, relation));
                }
            }
            return versioned.contains(name);
        }
    }

    private Set<CatalogSchemaTableName> read(StoredQuery query, Session session)
    {
        Node statement = unwrap(services.parser().createStatement(query.sql()), session);
        versioned.addAll(NamedRelations.of(statement, query, table -> table.getQueryPeriod().isPresent()));
        return NamedRelations.of(statement, query);
    }

    private Statement unwrap(Statement statement, Session session)
    {
        return switch (statement) {
            case Explain explain -> unwrap(explain.getStatement(), session);
            case ExplainAnalyze explain -> unwrap(explain.getStatement(), session);
            case Execute execute -> unwrap(services.parser().createStatement(session.getPreparedStatementFromExecute(execute)), session);
            case ExecuteImmediate execute -> unwrap(services.parser().createStatement(execute.getStatement().getValue()), session);
            default -> statement;
        };
    }

    // These are the analyzer's own calls in its own order, so the catalogs answer one of the two from their caches
    private void expand(Session session, CatalogSchemaTableName relation)
    {
        QualifiedObjectName name = TrinoEngine.objectName(relation);
        if (expanded.add(relation) && services.metadata().getMaterializedView(session, name).isEmpty()) {
            services.metadata().getRedirectionAwareView(session, name).viewDefinition().map(TrinoEngine::storedQuery).ifPresent(unread::add);
        }
    }

    /**
     * False for a plan that other code in the server makes, whose text no one can get at.
     */
    private boolean isClientsStatement(QueryId queryId)
    {
        return services.dispatcher().isQueryRegistered(queryId) ||
                StackWalker.getInstance().walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(SqlQueryExecution.class.getName())));
    }

    // Analysis starts just before the query is registered
    private DispatchQuery awaitRegistration(QueryId queryId)
    {
        DispatchManager dispatcher = services.dispatcher();
        Stopwatch waited = Stopwatch.createStarted();
        while (!dispatcher.isQueryRegistered(queryId)) {
            checkState(
                    waited.elapsed().compareTo(REGISTRATION_LIMIT) < 0,
                    "Cannot find the text of query %s, to tell whether it names a version of a materialized view",
                    queryId);
            sleepUninterruptibly(Duration.ofMillis(1));
        }
        return dispatcher.getQuery(queryId);
    }
}
