package io.trino.plugin.icebergmv.connector;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition.Column;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.RelationColumnsMetadata;
import io.trino.spi.connector.RelationType;
import io.trino.spi.connector.SchemaTableName;

import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Objects.requireNonNull;

/**
 * Shows views as views in listings, where Trino's Iceberg connector sees tables.
 */
final class ViewListingMetadata
        implements ConnectorMetadata
{
    private final IcebergMetadata tables;
    private final ViewCatalog catalog;
    private final ViewDirectory directory;
    private final ViewSurveys surveys;
    private final Map<String, ViewSurvey> surveysByQuery = new HashMap<>();

    @Inject
    ViewListingMetadata(IcebergMetadata tables, ViewCatalog catalog, ViewDirectory directory, ViewSurveys surveys)
    {
        this.tables = tables;
        this.catalog = catalog;
        this.directory = directory;
        this.surveys = surveys;
    }

    @Override
    public List<SchemaTableName> listMaterializedViews(ConnectorSession session, Optional<String> schema)
    {
        return Stream.concat(views(session, schema).stream().map(ViewEntry::name), tables.listMaterializedViews(session, schema).stream())
                .collect(toImmutableList());
    }

    @Override
    public Map<SchemaTableName, ConnectorMaterializedViewDefinition> getMaterializedViews(ConnectorSession session, Optional<String> schema)
    {
        Map<SchemaTableName, ConnectorMaterializedViewDefinition> definitions = new HashMap<>(tables.getMaterializedViews(session, schema));
        views(session, schema).forEach(view -> definitions.put(view.name(), describe(view)));
        return definitions;
    }

    @Override
    public Map<SchemaTableName, RelationType> getRelationTypes(ConnectorSession session, Optional<String> schema)
    {
        return ImmutableMap.copyOf(Maps.transformEntries(
                tables.getRelationTypes(session, schema),
                (name, type) -> type == RelationType.TABLE && directory.find(requireNonNull(name)).isPresent() ? RelationType.MATERIALIZED_VIEW : type));
    }

    @Override
    public Iterator<RelationColumnsMetadata> streamRelationColumns(
            ConnectorSession session,
            Optional<String> schema,
            UnaryOperator<Set<SchemaTableName>> filter)
    {
        return ImmutableList.copyOf(tables.streamRelationColumns(session, schema, filter)).stream()
                .map(relation -> catalog.knownDefinition(session, relation.name())
                        .filter(_ -> relation.tableColumns().isPresent())
                        .map(definition -> RelationColumnsMetadata.forMaterializedView(relation.name(), describe(relation.name(), definition).getColumns()))
                        .orElse(relation))
                .iterator();
    }

    /**
     * The freshness of a view that this query has listed, at no further call to the catalog for each.
     */
    synchronized Optional<Freshness> freshness(ConnectorSession session, SchemaTableName name)
    {
        return Optional.ofNullable(surveysByQuery.get(session.getQueryId())).flatMap(survey -> survey.view(name).map(survey::freshness));
    }

    ConnectorMaterializedViewDefinition describe(ViewEntry entry)
    {
        return switch (entry) {
            case MaterializedView view -> describe(view.name(), view.definition());
            // The engine drops only what has a definition
            case DamagedView damaged -> new ConnectorMaterializedViewDefinition(
                    "SELECT CAST(fail(%s) AS varchar) AS error".formatted(Sql.literal(damaged.message())),
                    Optional.of(catalog.qualified(damaged.name())),
                    Optional.empty(),
                    Optional.empty(),
                    List.of(new Column("error", VARCHAR.getTypeId(), Optional.empty())),
                    Optional.empty(),
                    Optional.empty(),
                    Optional.empty(),
                    Optional.of("unknown"),
                    List.of());
        };
    }

    private ConnectorMaterializedViewDefinition describe(SchemaTableName name, ViewDefinition definition)
    {
        return definition.toConnectorDefinition(catalog.qualified(name), definition.query());
    }

    private synchronized List<ViewEntry> views(ConnectorSession session, Optional<String> schema)
    {
        ViewSurvey survey = surveysByQuery.computeIfAbsent(session.getQueryId(), _ -> surveys.start(session, catalog));
        return schema.map(survey::views).orElseGet(survey::allViews);
    }
}
