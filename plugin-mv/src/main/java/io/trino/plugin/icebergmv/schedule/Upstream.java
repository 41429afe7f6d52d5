package io.trino.plugin.icebergmv.schedule;

import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.CatalogAliases;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Finds the materialized views that a view reads. It goes by the queries' text, because a view that was never refreshed
 * has no record of its sources, and one over a stale view may not even analyze.
 */
public final class Upstream
{
    private final Engine engine;
    private final CatalogAliases aliases;

    @Inject
    Upstream(Engine engine, CatalogAliases aliases)
    {
        this.engine = engine;
        this.aliases = aliases;
    }

    /**
     * At any depth, each after those that it reads.
     */
    List<ViewEntry> of(ViewSurvey survey, MaterializedView view)
    {
        return Streams.stream(Traverser.<SchemaTableName>forGraph(name -> namedBy(survey, name)).depthFirstPostOrder(view.name()))
                .filter(name -> !name.equals(view.name()))
                .flatMap(name -> survey.view(name).stream())
                .collect(toImmutableList());
    }

    private List<SchemaTableName> namedBy(ViewSurvey survey, SchemaTableName name)
    {
        Optional<StoredQuery> query = survey.view(name).orElse(null) instanceof MaterializedView view
                ? Optional.of(view.definition().query())
                : survey.logicalView(name).map(StoredQuery::of);
        return query.stream()
                .flatMap(found -> engine.namedRelations(found).stream())
                .filter(source -> survey.catalog().contains(source) || aliases.contains(source))
                .map(CatalogSchemaTableName::getSchemaTableName)
                .collect(toImmutableList());
    }
}
