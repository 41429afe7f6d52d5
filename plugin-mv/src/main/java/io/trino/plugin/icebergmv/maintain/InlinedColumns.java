package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Streams;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * Fits an inlined view's query to its declared columns as a refresh does. The engine would cast them, which rounds numbers and pairs a row's fields
 * by position.
 */
public final class InlinedColumns
{
    private final ViewCatalog catalog;
    private final QueryInspector inspector;
    // By query and view, so that each view of a chain is analyzed once
    private final Map<List<Object>, Optional<Fit>> fits = new ConcurrentHashMap<>();

    private record Fit(List<String> values, int queryWidth) {}

    @Inject
    public InlinedColumns(ViewCatalog catalog, QueryInspector inspector)
    {
        this.catalog = catalog;
        this.inspector = inspector;
    }

    /**
     * @param sql the view's query
     */
    public String fit(ConnectorSession session, MaterializedView view, String sql)
    {
        List<Object> key = List.of(session.getQueryId(), view.name());
        // Renames can close a circle of views, which the engine reports
        if (fits.putIfAbsent(key, Optional.empty()) == null) {
            try {
                fits.put(key, find(session, view));
            }
            catch (RuntimeException e) {
                fits.remove(key);
                throw e;
            }
        }
        return requireNonNull(fits.get(key))
                .map(fit -> "SELECT %s FROM (\n%s\n) AS q (%s)".formatted(
                        Streams.zip(
                                fit.values().stream(),
                                view.definition().columns().stream(),
                                (value, column) -> value + " AS " + Sql.identifier(column.name()))
                                .collect(joining(", ")),
                        sql,
                        IntStream.range(0, fit.queryWidth()).mapToObj(index -> "q" + index).collect(joining(", "))))
                .orElse(sql);
    }

    private Optional<Fit> find(ConnectorSession session, MaterializedView view)
    {
        if (view.state().filter(state -> hasSameColumns(session, view, state)).isPresent()) {
            return Optional.empty();
        }
        InspectedView inspected;
        try {
            inspected = inspector.inspect(session, catalog, view);
        }
        catch (TrinoException _) {
            // The engine's own analysis fails too, with the error that the user should see
            return Optional.empty();
        }
        return OutputColumns.areDeclared(inspected)
                ? Optional.empty()
                : Optional.of(new Fit(OutputColumns.values(inspected, "read"), inspected.query().columnTypes().size()));
    }

    // A refresh stores store signatures only if the query's columns are the declared ones
    private boolean hasSameColumns(ConnectorSession session, MaterializedView view, RefreshState state)
    {
        SourceLookup lookup = catalog.lookup(session);
        if (!state.contents().canBeMergedInto() || !state.context().routines().isEmpty()) {
            return false;
        }
        return state.sources().stream().allMatch(source -> switch (source.kind()) {
            case TABLE -> lookup.table(source.tableName()).filter(source::hasSchemaOf).isPresent();
            case STORED_VIEW, INLINED_VIEW -> lookup.view(source.tableName()).orElse(null) instanceof MaterializedView inner && source.hasDefinitionOf(inner);
            case LOGICAL_VIEW, UNTRACKED -> new FreshnessCheck(lookup).ofSource(view, state, source).status() == Freshness.Status.FRESH;
        });
    }
}
