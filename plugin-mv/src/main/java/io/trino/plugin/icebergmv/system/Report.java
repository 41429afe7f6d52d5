package io.trino.plugin.icebergmv.system;

import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.engine.Engine;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;

import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Locale.ENGLISH;

/**
 * One view, as one user asks about it.
 */
record Report(ConnectorSession session, ViewSurvey survey, ViewEntry entry)
{
    Optional<MaterializedView> view()
    {
        return entry instanceof MaterializedView view ? Optional.of(view) : Optional.empty();
    }

    /**
     * Counts of a table's rows are only for those who could count them themselves.
     */
    boolean mayCount(CatalogSchemaTableName table)
    {
        return survey.catalog().services().engine().readsUnrestricted(session, Optional.empty(), table, Set.of());
    }

    boolean mayCountView()
    {
        return mayCount(survey.catalog().qualified(entry.name()));
    }

    /**
     * Whether the user owns the view, or may read the whole of what its last refresh read.
     */
    boolean mayReadSources()
    {
        Engine engine = survey.catalog().services().engine();
        return view().filter(view -> view.definition().owner().equals(session.getUser())).isPresent() ||
                view().flatMap(MaterializedView::state).filter(state -> state.sources().stream().allMatch(source -> source.kind() != SourceState.Kind.UNTRACKED &&
                        engine.readsUnrestricted(session, Optional.empty(), source.qualifiedName(), columnsRead(source)))).isPresent();
    }

    private Set<String> columnsRead(SourceState source)
    {
        return source.kind() == SourceState.Kind.STORED_VIEW && survey.view(source.tableName()).orElse(null) instanceof MaterializedView view
                ? view.definition().columns().stream().map(column -> column.name().toLowerCase(ENGLISH)).collect(toImmutableSet())
                : source.fields().stream().map(SourceState.Field::name).collect(toImmutableSet());
    }
}
