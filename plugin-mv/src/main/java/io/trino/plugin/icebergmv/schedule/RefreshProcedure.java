package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.plugin.icebergmv.catalog.ResourceLinks;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.procedure.Procedure.Argument;

import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static com.google.common.base.Strings.isNullOrEmpty;
import static io.airlift.concurrent.MoreFutures.getFutureValue;
import static io.trino.plugin.base.util.Procedures.checkProcedureArgument;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.lang.invoke.MethodHandles.lookup;

/**
 * {@code system.refresh_materialized_view}.
 */
public final class RefreshProcedure
        implements Provider<Procedure>
{
    private final ViewSurveys surveys;
    private final RequestedRefreshes refreshes;
    private final Upstream upstreamViews;
    private final ResourceLinks links;
    private final Engine engine;

    @Inject
    public RefreshProcedure(
            ViewSurveys surveys,
            RequestedRefreshes refreshes,
            Upstream upstreamViews,
            ResourceLinks links,
            Engine engine)
    {
        this.surveys = surveys;
        this.refreshes = refreshes;
        this.upstreamViews = upstreamViews;
        this.links = links;
        this.engine = engine;
    }

    @Override
    public Procedure get()
    {
        try {
            MethodHandle method = lookup().unreflect(getClass().getMethod(
                    "refresh", ConnectorSession.class, ConnectorAccessControl.class, String.class, String.class, Boolean.class, Boolean.class));
            return new Procedure(
                    "system",
                    "refresh_materialized_view",
                    List.of(
                            new Argument("SCHEMA_NAME", VARCHAR),
                            new Argument("VIEW_NAME", VARCHAR),
                            new Argument("FULL_REFRESH", BOOLEAN, false, false),
                            new Argument("CASCADE", BOOLEAN, false, false)),
                    method.bindTo(this));
        }
        catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    public void refresh(ConnectorSession session, ConnectorAccessControl accessControl, String schema, String viewName, Boolean fullRefresh, Boolean cascade)
    {
        checkProcedureArgument(fullRefresh != null && cascade != null, "full_refresh and cascade cannot be null");
        checkProcedureArgument(!isNullOrEmpty(schema), "schema_name cannot be null or empty");
        checkProcedureArgument(!isNullOrEmpty(viewName), "view_name cannot be null or empty");
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            SchemaTableName name = new SchemaTableName(schema, viewName);
            // The engine supplies the user's identity, and takes no context from a connector
            accessControl.checkCanRefreshMaterializedView(null, name);

            ViewSurvey survey = surveys.start(session);
            Optional<MaterializedView> view = survey.view(name).map(ViewEntry::usable);
            view.ifPresent(_ -> links.checkNotLinked(name));
            Optional<RefreshPolicy> policy = RefreshSessionProperties.refreshPolicy(session);
            List<RequestedRefreshes.Step> steps = new ArrayList<>();
            for (ViewEntry upstream : cascade && view.isPresent() ? upstreamViews.of(survey, view.get()) : List.<ViewEntry>of()) {
                if (survey.freshness(upstream).status() != Freshness.Status.FRESH && !links.isLinked(upstream.name())) {
                    accessControl.checkCanRefreshMaterializedView(null, upstream.name());
                    steps.add(new RequestedRefreshes.Step(upstream.name(), Optional.of(upstream.usable()), policy));
                }
            }
            steps.add(new RequestedRefreshes.Step(name, view, fullRefresh ? Optional.of(RefreshPolicy.FULL) : policy));

            engine.expectCleanup(session, survey.catalog().name());
            getFutureValue(refreshes.start(session, steps));
        }
    }
}
