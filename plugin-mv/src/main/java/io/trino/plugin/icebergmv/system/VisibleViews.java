package io.trino.plugin.icebergmv.system;

import com.google.inject.Inject;
import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.foreign.ForeignView;
import io.trino.plugin.icebergmv.foreign.ForeignViews;
import io.trino.plugin.icebergmv.schedule.Upstream;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeManager;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;

/**
 * The views that a query on a system table asks for and that its user may see.
 */
public final class VisibleViews
{
    private static final int SCHEMA_COLUMN = 0;
    private static final int NAME_COLUMN = 1;
    private static final int MAX_SINGLE_LOADS = 8;

    private final ViewSurveys surveys;
    private final Upstream upstream;
    private final ForeignViews foreignViews;
    private final CatalogName catalogName;
    private final Engine engine;
    private final TypeManager typeManager;

    @Inject
    public VisibleViews(
            ViewSurveys surveys,
            Upstream upstream,
            ForeignViews foreignViews,
            CatalogName catalogName,
            Engine engine,
            TypeManager typeManager)
    {
        this.surveys = surveys;
        this.upstream = upstream;
        this.foreignViews = foreignViews;
        this.catalogName = catalogName;
        this.engine = engine;
        this.typeManager = typeManager;
    }

    TypeManager typeManager()
    {
        return typeManager;
    }

    Found find(ConnectorSession tableSession, TupleDomain<Integer> constraint, ConnectorAccessControl accessControl)
    {
        if (constraint.isNone()) {
            return new Found(List.of(), List.of());
        }
        ConnectorSession session = engine.catalogSession(tableSession, catalogName.toString());
        ViewSurvey survey = surveys.start(session);
        Domain schemaDomain = constraint.getDomain(SCHEMA_COLUMN, VARCHAR);
        Domain nameDomain = constraint.getDomain(NAME_COLUMN, VARCHAR);
        Optional<List<String>> names = values(nameDomain).filter(values -> values.size() <= MAX_SINGLE_LOADS && schemaDomain.isNullableDiscreteSet());
        List<String> schemas = values(schemaDomain).orElseGet(() -> survey.catalog().trinoCatalog().listNamespaces(session)).stream()
                .filter(schema -> schemaDomain.includesNullableValue(utf8Slice(schema)))
                .collect(toImmutableList());
        List<ViewEntry> views = schemas.stream()
                .flatMap(schema -> names.isPresent()
                        ? names.get().stream().flatMap(name -> survey.view(new SchemaTableName(schema, name)).stream())
                        : survey.views(schema).stream())
                .filter(view -> nameDomain.includesNullableValue(utf8Slice(view.name().getTableName())))
                .collect(toImmutableList());

        List<ForeignView> foreign = schemas.stream()
                .flatMap(schema -> foreignViews.find(session, survey, schema, names).stream())
                .filter(view -> nameDomain.includesNullableValue(utf8Slice(view.name().getTableName())))
                .collect(toImmutableList());
        // The engine supplies the user's identity, and takes no context from a connector
        Set<SchemaTableName> visible = accessControl.filterTables(
                null,
                Stream.concat(views.stream().map(ViewEntry::name), foreign.stream().map(ForeignView::name)).collect(toImmutableSet()));
        Lineage lineage = new Lineage(
                survey,
                upstream.graph(survey, survey),
                name -> visible.contains(name) || !accessControl.filterTables(null, Set.of(name)).isEmpty());
        RootCauses causes = new RootCauses(session, survey, lineage);
        return new Found(
                views.stream()
                        .filter(view -> visible.contains(view.name()))
                        .map(view -> new Report(session, survey, view, lineage, causes))
                        .collect(toImmutableList()),
                foreign.stream()
                        .filter(view -> visible.contains(view.name()))
                        .map(view -> new ForeignReport(session, survey, view, foreignViews.tasks()))
                        .collect(toImmutableList()));
    }

    private static Optional<List<String>> values(Domain domain)
    {
        if (!domain.isNullableDiscreteSet()) {
            return Optional.empty();
        }
        return Optional.of(domain.getNullableDiscreteSet().getNonNullValues().stream()
                .map(value -> ((Slice) value).toStringUtf8())
                .filter(value -> !value.isEmpty() && value.equals(value.toLowerCase(ENGLISH)))
                .collect(toImmutableList()));
    }

    record Found(List<Report> own, List<ForeignReport> foreign) {}
}
