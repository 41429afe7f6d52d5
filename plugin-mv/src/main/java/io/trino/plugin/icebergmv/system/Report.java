package io.trino.plugin.icebergmv.system;

import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;

import java.util.Optional;
import java.util.Set;

/**
 * One view, as one user asks about it.
 */
record Report(ConnectorSession session, ViewSurvey survey, ViewEntry entry, Lineage lineage, RootCauses causes)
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
        return survey.catalog().mayRead(session, table, Set.of());
    }

    boolean mayCountView()
    {
        return mayCount(survey.catalog().qualified(entry.name()));
    }

    /**
     * The owner may, since Trino shows what a query has read to its user.
     */
    boolean mayCountSources()
    {
        if (view().filter(view -> view.isOwnedBy(session)).isPresent()) {
            return true;
        }
        return view().flatMap(MaterializedView::state)
                .filter(state -> state.sources().stream().allMatch(source -> mayCount(source.qualifiedName())))
                .isPresent();
    }
}
