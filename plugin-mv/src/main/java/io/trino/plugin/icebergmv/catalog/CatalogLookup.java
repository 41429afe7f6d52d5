package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceColumns;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.TableMetadata;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Finds sources one at a time, as the transaction's scans will read them.
 */
class CatalogLookup
        implements SourceLookup
{
    private final ViewCatalog catalog;
    private final ConnectorSession session;
    private final CatalogAliases aliases;
    private final Engine engine;
    private final MeaningCheck meaning;
    private final Map<SchemaTableName, Optional<ConnectorViewDefinition>> logicalViews = new ConcurrentHashMap<>();

    CatalogLookup(ViewCatalog catalog, ConnectorSession session, CatalogAliases aliases, Engine engine, TypeManager typeManager)
    {
        this.catalog = catalog;
        this.session = session;
        this.aliases = aliases;
        this.engine = engine;
        this.meaning = new MeaningCheck(session, this, engine, typeManager);
    }

    @Override
    public Optional<TableMetadata> table(SchemaTableName name)
    {
        return catalog.table(session, name).map(table -> table.operations().current());
    }

    @Override
    public Optional<ViewEntry> view(SchemaTableName name)
    {
        return catalog.find(session, name);
    }

    @Override
    public Optional<ConnectorViewDefinition> logicalView(SchemaTableName name)
    {
        return logicalViews.computeIfAbsent(name, _ -> catalog.trinoCatalog().getView(session, name));
    }

    @Override
    public boolean isRoutineUnchanged(String routine, String digest)
    {
        return meaning.isRoutineUnchanged(routine, digest);
    }

    @Override
    public Freshness ofMeaning(MaterializedView view, RefreshState state)
    {
        return meaning.of(view, state);
    }

    // In the background, this and the check below would load each table again for each view, so they are left to the next refresh
    @Override
    public boolean readsSameColumns(MaterializedView view, RefreshState state)
    {
        if (session instanceof BackgroundSession) {
            return true;
        }
        AnalyzedQuery query = engine.analyze(session, view.definition().query());
        Map<CatalogSchemaTableName, Set<String>> read = query.sources().stream()
                .collect(toImmutableMap(AnalyzedQuery.Source::name, AnalyzedQuery.Source::columns, Sets::union));
        return state.sources().stream()
                .filter(source -> source.kind() == SourceState.Kind.TABLE)
                .allMatch(source -> source.fields().stream()
                        .map(SourceColumns.Field::name)
                        .collect(toImmutableSet())
                        .containsAll(read.getOrDefault(source.qualifiedName(), Set.of())));
    }

    @Override
    public boolean isInThisCatalog(SourceState source)
    {
        return catalog.contains(source.qualifiedName()) || session instanceof BackgroundSession || aliases.confirm(session, catalog, source).isPresent();
    }
}
