package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.Iterables;
import com.google.common.graph.Traverser;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.spi.StandardErrorCode.VIEW_IS_RECURSIVE;

/**
 * Keeps a materialized view from reading itself, which would make each refresh call for another.
 * It goes by the queries' text: the analyzer does not look beneath stored rows.
 */
public final class ViewCycles
{
    private static final Logger log = Logger.get(ViewCycles.class);

    private record Definition(StoredQuery query, boolean isMaterialized) {}

    private record Step(CatalogSchemaTableName name, boolean passedMaterializedView) {}

    private final ViewCatalog catalog;
    private final ViewDirectory directory;
    private final CatalogAliases aliases;
    private final Engine engine;

    @Inject
    public ViewCycles(ViewCatalog catalog, ViewDirectory directory, CatalogAliases aliases, Engine engine)
    {
        this.catalog = catalog;
        this.directory = directory;
        this.aliases = aliases;
        this.engine = engine;
    }

    public void checkMaterializedView(ConnectorSession session, SchemaTableName name, StoredQuery query)
    {
        check(session, name, new Definition(query, true), Set.of());
    }

    public void checkLogicalView(ConnectorSession session, SchemaTableName name, StoredQuery query)
    {
        check(session, name, new Definition(query, false), Set.of());
    }

    public void checkRename(ConnectorSession session, SchemaTableName source, SchemaTableName target)
    {
        CatalogSchemaTableName vacated = catalog.qualified(source);
        find(session, vacated).ifPresent(definition -> check(session, target, definition, Set.of(vacated)));
    }

    /**
     * Another engine, or two statements at once, can close a cycle. The text is read only if the sources on record suggest one.
     */
    public void checkRefresh(ConnectorSession session, MaterializedView view, List<SourceState> sources)
    {
        Iterable<SchemaTableName> beneath = Traverser.<SchemaTableName>forGraph(this::recordedViews).breadthFirst(viewsAmong(sources));
        if (Iterables.contains(beneath, view.name())) {
            checkMaterializedView(session, view.name(), view.definition().query());
        }
    }

    private List<SchemaTableName> recordedViews(SchemaTableName view)
    {
        return viewsAmong(directory.find(view).flatMap(KnownView::state).map(RefreshState::sources).orElse(List.of()));
    }

    private static List<SchemaTableName> viewsAmong(List<SourceState> sources)
    {
        return sources.stream()
                .filter(source -> source.kind() == SourceState.Kind.STORED_VIEW || source.kind() == SourceState.Kind.INLINED_VIEW)
                .map(SourceState::tableName)
                .collect(toImmutableList());
    }

    // A cycle of logical views alone is left to Trino
    private void check(ConnectorSession session, SchemaTableName name, Definition definition, Set<CatalogSchemaTableName> vacated)
    {
        CatalogSchemaTableName self = catalog.qualified(name);
        Traverser<Step> reads = Traverser.forGraph(step -> step.name().equals(self) || vacated.contains(step.name())
                ? List.<Step>of()
                : find(session, step.name()).map(found -> steps(found, step.passedMaterializedView())).orElse(List.of()));
        if (Iterables.contains(reads.breadthFirst(steps(definition, false)), new Step(self, true))) {
            throw new TrinoException(
                    VIEW_IS_RECURSIVE,
                    "View %s would read itself, directly or through other views. A materialized view cannot be part of a cycle".formatted(name));
        }
    }

    private List<Step> steps(Definition definition, boolean passedMaterializedView)
    {
        try {
            return engine.namedRelations(definition.query()).stream()
                    .map(name -> aliases.contains(name) ? catalog.qualified(name.getSchemaTableName()) : name)
                    .map(name -> new Step(name, passedMaterializedView || definition.isMaterialized()))
                    .collect(toImmutableList());
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot parse a view's query");
            return List.of();
        }
    }

    private Optional<Definition> find(ConnectorSession session, CatalogSchemaTableName name)
    {
        try {
            if (catalog.contains(name)) {
                SchemaTableName local = name.getSchemaTableName();
                if (catalog.find(session, local).orElse(null) instanceof MaterializedView view) {
                    return Optional.of(new Definition(view.definition().query(), true));
                }
                if (catalog.table(session, local).isPresent()) {
                    return Optional.empty();
                }
            }
            return engine.viewQuery(session, name).map(query -> new Definition(query, false));
        }
        catch (TrinoException e) {
            // No refresh gets through what cannot be read
            log.debug(e, "Cannot tell what %s reads", name);
            return Optional.empty();
        }
    }
}
