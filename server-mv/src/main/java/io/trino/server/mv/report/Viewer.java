package io.trino.server.mv.report;

import io.trino.FullConnectorSession;
import io.trino.Session;
import io.trino.security.AccessControl;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.security.AccessDeniedException;
import io.trino.spi.security.Identity;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;

/**
 * What the user who reads a report may see.
 */
public final class Viewer
{
    private final AccessControl accessControl;
    private final Session session;
    private final Map<Object, Boolean> answers = new HashMap<>();

    Viewer(AccessControl accessControl, ConnectorSession session)
    {
        this(accessControl, ((FullConnectorSession) session).getSession());
    }

    Viewer(AccessControl accessControl, Session session)
    {
        this.accessControl = accessControl;
        this.session = session;
    }

    public Session session()
    {
        return session;
    }

    Set<CatalogSchemaTableName> visible(Collection<CatalogSchemaTableName> views)
    {
        return views.stream()
                .collect(groupingBy(CatalogSchemaTableName::getCatalogName, mapping(CatalogSchemaTableName::getSchemaTableName, toImmutableSet())))
                .entrySet().stream()
                .flatMap(catalog -> accessControl.filterTables(session.toSecurityContext(), catalog.getKey(), catalog.getValue()).stream()
                        .map(view -> new CatalogSchemaTableName(catalog.getKey(), view)))
                .collect(toImmutableSet());
    }

    /**
     * Trino's default rules show every query to everyone, so another user's query also takes ownership of the view's schema.
     */
    boolean seesQuery(Identity owner, CatalogSchemaTableName view)
    {
        CatalogSchemaName schema = new CatalogSchemaName(view.getCatalogName(), view.getSchemaTableName().getSchemaName());
        return owner.getUser().equals(session.getUser())
                || (isAllowed(schema, () -> accessControl.checkCanShowCreateSchema(session.toSecurityContext(), schema))
                && isAllowed(owner, () -> accessControl.checkCanViewQueryOwnedBy(session.getIdentity(), owner)));
    }

    private boolean isAllowed(Object subject, Runnable check)
    {
        return answers.computeIfAbsent(subject, _ -> {
            try {
                check.run();
                return true;
            }
            catch (AccessDeniedException _) {
                return false;
            }
        });
    }
}
