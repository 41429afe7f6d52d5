package io.trino.plugin.icebergmv.trino.internal;

import io.trino.FullConnectorSession;
import io.trino.Session;
import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.trino.VersionedNames;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.sql.tree.Node;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

import static java.util.regex.Pattern.CASE_INSENSITIVE;

/**
 * Trino's analyzer drops the version of a materialized view unseen, so this looks for it in the statement's text.
 */
final class StatementVersions
        implements VersionedNames
{
    private static final Pattern MAY_NAME_A_VERSION = Pattern.compile("\\b(?:OF|EXECUTE)\\b", CASE_INSENSITIVE);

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
                Optional<ClientStatement> client = ClientStatement.of(services, session.getQueryId());
                if (client.isEmpty()) {
                    return false;
                }
                statementSession = client.get().session();
                StoredQuery statement = client.get().query();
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
        Node statement = ClientStatement.parse(services.parser(), query.sql(), session);
        versioned.addAll(NamedRelations.of(statement, query, table -> table.getQueryPeriod().isPresent()));
        return NamedRelations.of(statement, query);
    }

    // These are the analyzer's own calls in its own order, so the catalogs answer one of the two from their caches
    private void expand(Session session, CatalogSchemaTableName relation)
    {
        QualifiedObjectName name = TrinoEngine.objectName(relation);
        if (expanded.add(relation) && services.metadata().getMaterializedView(session, name).isEmpty()) {
            services.metadata().getRedirectionAwareView(session, name).viewDefinition().map(TrinoEngine::storedQuery).ifPresent(unread::add);
        }
    }
}
