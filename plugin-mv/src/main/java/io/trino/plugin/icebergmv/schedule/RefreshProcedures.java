package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ResourceLinks;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.schedule.RequestedGraph.Choice;
import io.trino.plugin.icebergmv.schedule.RequestedRefreshes.UserStatement;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.procedure.Procedure.Argument;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.concurrent.MoreFutures.getFutureValue;
import static io.trino.plugin.base.util.Procedures.checkProcedureArgument;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.lang.invoke.MethodHandles.lookup;
import static java.lang.invoke.MethodType.methodType;
import static java.util.Comparator.comparing;
import static java.util.Locale.ENGLISH;

/**
 * {@code system.refresh_materialized_view} and {@code system.refresh_materialized_views}.
 */
public final class RefreshProcedures
{
    private final ViewSurveys surveys;
    private final RequestedRefreshes refreshes;
    private final GraphRun.Factory runs;
    private final ResourceLinks links;
    private final CatalogName catalog;
    private final Engine engine;

    @Inject
    RefreshProcedures(ViewSurveys surveys, RequestedRefreshes refreshes, GraphRun.Factory runs, ResourceLinks links, CatalogName catalog, Engine engine)
    {
        this.surveys = surveys;
        this.refreshes = refreshes;
        this.runs = runs;
        this.links = links;
        this.catalog = catalog;
        this.engine = engine;
    }

    Procedure forView()
    {
        return new Procedure(
                "system",
                "refresh_materialized_view",
                List.of(
                        new Argument("SCHEMA_NAME", VARCHAR),
                        new Argument("VIEW_NAME", VARCHAR),
                        new Argument("FULL_REFRESH", BOOLEAN, false, false),
                        new Argument("CASCADE", BOOLEAN, false, false)),
                method("refreshView", String.class, String.class, Boolean.class, Boolean.class));
    }

    Procedure forSchema()
    {
        return new Procedure("system", "refresh_materialized_views", List.of(new Argument("SCHEMA_NAME", VARCHAR)), method("refreshSchema", String.class));
    }

    public void refreshView(ConnectorSession session, ConnectorAccessControl accessControl, String schema, String viewName, Boolean full, Boolean cascade)
    {
        checkProcedureArgument(full != null && cascade != null, "full_refresh and cascade cannot be null");
        checkProcedureArgument(!isNullOrEmpty(schema), "schema_name cannot be null or empty");
        checkProcedureArgument(!isNullOrEmpty(viewName), "view_name cannot be null or empty");
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            SchemaTableName name = new SchemaTableName(schema, viewName);
            // The engine supplies the user's identity, and takes no context from a connector
            accessControl.checkCanRefreshMaterializedView(null, name);
            Optional<MaterializedView> view = surveys.start(session).view(name).map(ViewEntry::usable);
            view.ifPresent(_ -> links.checkNotLinked(name));
            Optional<RefreshPolicy> policy = RefreshSessionProperties.refreshPolicy(session);
            Choice named = new Choice(name, true, full ? Optional.of(RefreshPolicy.FULL) : policy);
            await(session, statement -> {
                if (view.isEmpty()) {
                    statement.refreshForeign(name, named.policy());
                }
                else if (cascade) {
                    new RequestedGraph(runs, statement, accessControl).refresh(run -> withUpstream(run.graph(), named, policy));
                }
                else {
                    statement.refresh(view.get(), named.policy(), Optional.empty());
                }
            });
        }
    }

    public void refreshSchema(ConnectorSession session, ConnectorAccessControl accessControl, String schemaName)
    {
        checkProcedureArgument(!isNullOrEmpty(schemaName), "schema_name cannot be null or empty");
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            String schema = schemaName.toLowerCase(ENGLISH);
            if (!surveys.start(session).catalog().trinoCatalog().namespaceExists(session, schema)) {
                throw new SchemaNotFoundException(schema);
            }
            Optional<RefreshPolicy> policy = RefreshSessionProperties.refreshPolicy(session);
            await(session, statement -> new RequestedGraph(runs, statement, accessControl).refresh(run -> {
                Set<SchemaTableName> views = run.survey().views(schema).stream().map(ViewEntry::name).collect(toImmutableSet());
                return withPulledViews(run.graph(), accessControl.filterTables(null, views), policy);
            }));
        }
    }

    private List<Choice> withUpstream(ViewGraph graph, Choice named, Optional<RefreshPolicy> policy)
    {
        ViewEntry top = graph.view(named.view()).orElseThrow(() -> new MaterializedViewNotFoundException(named.view()));
        return graph.inOrder(List.of(top)).stream()
                .filter(view -> view.name().equals(named.view()) || needsRefresh(graph, view))
                .map(view -> view.name().equals(named.view()) ? named : new Choice(view.name(), false, policy))
                .collect(toImmutableList());
    }

    // Of the views in other schemas, it takes those that the scheduler would
    private List<Choice> withPulledViews(ViewGraph graph, Set<SchemaTableName> views, Optional<RefreshPolicy> policy)
    {
        Set<SchemaTableName> wanted = new HashSet<>(views);
        List<Choice> choices = new ArrayList<>();
        List<ViewEntry> entries = views.stream().sorted(comparing(SchemaTableName::getTableName)).flatMap(name -> graph.view(name).stream()).toList();
        for (ViewEntry view : graph.inOrder(entries).reversed()) {
            if (wanted.contains(view.name()) && needsRefresh(graph, view)) {
                choices.add(new Choice(view.name(), false, policy));
                graph.below(view).stream().filter(ViewGraph::isPulled).forEach(lower -> wanted.add(lower.name()));
            }
        }
        return choices.reversed();
    }

    private boolean needsRefresh(ViewGraph graph, ViewEntry view)
    {
        return !graph.isFresh(view) && !links.isLinked(view.name());
    }

    private void await(ConnectorSession session, Consumer<UserStatement> work)
    {
        engine.expectCleanup(session, catalog.toString());
        getFutureValue(refreshes.start(session, work));
    }

    private MethodHandle method(String name, Class<?>... arguments)
    {
        try {
            MethodType type = methodType(void.class, arguments).insertParameterTypes(0, ConnectorSession.class, ConnectorAccessControl.class);
            return lookup().findVirtual(RefreshProcedures.class, name, type).bindTo(this);
        }
        catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }
}
