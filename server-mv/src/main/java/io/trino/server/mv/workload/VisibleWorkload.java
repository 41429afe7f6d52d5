package io.trino.server.mv.workload;

import com.google.inject.Inject;
import io.trino.Session;
import io.trino.metadata.QualifiedObjectName;
import io.trino.security.AccessControl;
import io.trino.security.SecurityContext;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnSchema;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.AccessDeniedException;
import io.trino.spi.security.Identity;
import io.trino.spi.type.TypeManager;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Comparator.comparing;

/**
 * The part of the workload that a user may know of.
 */
public final class VisibleWorkload
{
    private final Watcher watcher;
    private final ImportedQueries imported;
    private final AccessControl accessControl;
    private final TypeManager typeManager;

    private record Read(CatalogSchemaTableName table, Set<Term.Column> columns) {}

    @Inject
    public VisibleWorkload(Watcher watcher, ImportedQueries imported, AccessControl accessControl, TypeManager typeManager)
    {
        this.watcher = watcher;
        this.imported = imported;
        this.accessControl = accessControl;
        this.typeManager = typeManager;
    }

    /**
     * The queries that Trino would show the user, on what the user can read.
     */
    public List<Runs> watched(Session session)
    {
        Map<String, Boolean> owners = new HashMap<>();
        return watched(session, user -> user.equals(session.getUser()) || owners.computeIfAbsent(user, _ -> seesQueriesOf(session, user)));
    }

    /**
     * Everyone's queries, on what the user can read.
     */
    public List<Runs> watchedForAll(Session session)
    {
        return watched(session, _ -> true);
    }

    public List<Runs> imported(Session session)
    {
        return readable(session, imported.of(session.getUser()).runs());
    }

    private List<Runs> watched(Session session, Predicate<String> users)
    {
        Map<String, Runs> byShape = new TreeMap<>();
        watcher.entries().stream()
                .filter(entry -> users.test(entry.user()))
                // Each user's misses are told best once the views are known
                .sorted(comparing(entry -> entry.runs().misses().isEmpty()))
                .forEach(entry -> byShape.merge(entry.runs().shape().id(), entry.runs(), Runs::plus));
        return readable(session, byShape.values());
    }

    private List<Runs> readable(Session session, Collection<Runs> all)
    {
        Map<Read, Boolean> answers = new HashMap<>();
        return all.stream()
                .filter(runs -> runs.shape().sources().stream()
                        .map(source -> new Read(runs.shape().tableOf(source), runs.shape().columnsOf(source)))
                        .allMatch(read -> answers.computeIfAbsent(read, _ -> readsInFull(session, read))))
                .toList();
    }

    // Costs and sizes tell about rows that a filter or a mask hides
    private boolean readsInFull(Session session, Read read)
    {
        SchemaTableName table = read.table().getSchemaTableName();
        QualifiedObjectName name = new QualifiedObjectName(read.table().getCatalogName(), table.getSchemaName(), table.getTableName());
        SecurityContext context = session.toSecurityContext();
        try {
            List<ColumnSchema> columns = read.columns().stream()
                    .map(column -> ColumnSchema.builder().setName(column.name()).setType(typeManager.fromSqlType(column.type())).build())
                    .toList();
            accessControl.checkCanSelectFromColumns(context, name, Optional.empty(), columns.stream().map(ColumnSchema::getName).collect(toImmutableSet()));
            return accessControl.getRowFilters(context, name).isEmpty() && accessControl.getColumnMasks(context, name, columns).isEmpty();
        }
        catch (TrinoException _) {
            // Access is denied, or the catalog is gone
            return false;
        }
    }

    private boolean seesQueriesOf(Session session, String user)
    {
        try {
            accessControl.checkCanViewQueryOwnedBy(session.getIdentity(), Identity.ofUser(user));
            return true;
        }
        catch (AccessDeniedException _) {
            return false;
        }
    }
}
