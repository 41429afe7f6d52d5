package io.trino.plugin.icebergmv.catalog;

import com.google.common.base.Suppliers;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.MeaningScreen;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceColumns;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.iceberg.TypeConverter.toTrinoType;
import static java.util.Locale.ENGLISH;

/**
 * Finds what changes a view's rows and shows in no source's metadata: access rules, and the routines that its calls resolve to.
 * A query is analyzed only where the engine's screen suspects it.
 */
final class MeaningCheck
{
    private final ConnectorSession session;
    private final SourceLookup lookup;
    private final Engine engine;
    private final TypeManager typeManager;
    private final Supplier<MeaningScreen> screen;

    MeaningCheck(ConnectorSession session, SourceLookup lookup, Engine engine, TypeManager typeManager)
    {
        this.session = session;
        this.lookup = lookup;
        this.engine = engine;
        this.typeManager = typeManager;
        this.screen = Suppliers.memoize(() -> engine.meaningScreen(session));
    }

    boolean isRoutineUnchanged(String routine, String digest)
    {
        return screen.get().routineDigest(routine).equals(Optional.of(digest));
    }

    Freshness of(MaterializedView view, RefreshState state)
    {
        Map<CatalogSchemaTableName, MeaningScreen.Source> sources = state.sources().stream()
                .collect(toImmutableMap(SourceState::qualifiedName, this::describe));
        if (!screen.get().suspects(view.definition().query(), sources, state.context().routines().keySet())) {
            return Freshness.FRESH;
        }
        AnalyzedQuery query = engine.analyze(session, view.definition().query());
        Optional<String> restricted = query.sources().stream()
                .filter(AnalyzedQuery.Source::restricted)
                .map(source -> "A row filter or a column mask now applies to " + source.name())
                .findFirst();
        Optional<String> captured = Sets.difference(query.routines().keySet(), state.context().routines().keySet()).stream()
                .map("Routine %s has taken over a call"::formatted)
                .findFirst();
        return restricted.or(() -> captured)
                .map(reason -> Freshness.stale(reason, state.startTime()))
                .or(() -> query.volatility().map(reason -> Freshness.unknown(reason.message(), state.startTime())))
                .orElse(Freshness.FRESH);
    }

    private MeaningScreen.Source describe(SourceState source)
    {
        Map<String, Type> columns = new HashMap<>();
        Optional<StoredQuery> query = Optional.empty();
        switch (source.kind()) {
            case TABLE -> lookup.table(source.tableName()).ifPresent(table -> {
                for (SourceColumns.Field read : source.fields()) {
                    Optional.ofNullable(table.schema().findField(read.id()))
                            .ifPresent(field -> columns.put(read.name(), toTrinoType(field.type(), typeManager)));
                }
            });
            case LOGICAL_VIEW -> {
                Optional<ConnectorViewDefinition> view = lookup.logicalView(source.tableName());
                for (ConnectorViewDefinition.ViewColumn column : view.map(ConnectorViewDefinition::getColumns).orElse(List.of())) {
                    columns.put(column.getName().toLowerCase(ENGLISH), typeManager.getType(column.getType()));
                }
                query = view.map(StoredQuery::of);
            }
            case STORED_VIEW, INLINED_VIEW -> {
                if (lookup.view(source.tableName()).orElse(null) instanceof MaterializedView view) {
                    Streams.forEachPair(view.definition().columnNames().stream(), view.definition().columnTypes(typeManager).stream(), columns::put);
                    query = Optional.of(view.definition().query()).filter(_ -> source.kind() == SourceState.Kind.INLINED_VIEW);
                }
            }
            case UNTRACKED -> {}
        }
        return new MeaningScreen.Source(columns, query);
    }
}
