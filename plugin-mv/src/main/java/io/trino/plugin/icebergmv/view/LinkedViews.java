package io.trino.plugin.icebergmv.view;

import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition.WhenStaleBehavior;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A view as it is seen through a resource link: its stored rows alone. The names in its query, its owner and its schedule belong to
 * the catalog that holds it, and here they would mean other tables and another user.
 */
public final class LinkedViews
{
    private static final String UNCERTAINTY = "The view is reached through a resource link, so its sources cannot be checked";
    private static final String SQL = "SELECT fail(%s) AS definition"
            .formatted(Sql.literal("This view is reached through a resource link, and its query is not run here."));

    private LinkedViews() {}

    public static ViewEntry of(ViewEntry target)
    {
        if (!(target instanceof MaterializedView view)) {
            return target;
        }
        return new MaterializedView(
                view.name(),
                view.table(),
                withoutQuery(view.definition()),
                view.state().map(LinkedViews::withoutSources),
                view.stateError());
    }

    private static ViewDefinition withoutQuery(ViewDefinition view)
    {
        return new ViewDefinition(
                view.creation(),
                new ViewDefinition.Text(SQL, Optional.empty(), Optional.empty(), List.of()),
                view.owner(),
                view.columns(),
                new ViewDefinition.Clauses(view.clauses().gracePeriodMillis(), Optional.of(WhenStaleBehavior.FAIL), view.clauses().comment()),
                new ViewSettings(RefreshPolicy.AUTO, Optional.empty(), Optional.empty(), Optional.empty(), false, false, view.settings().expectations()),
                view.pendingClustering());
    }

    private static RefreshState withoutSources(RefreshState state)
    {
        RefreshState.Context known = state.context();
        RefreshState.Context context = new RefreshState.Context(
                Map.of(),
                known.sessionValues(),
                Optional.of(UNCERTAINTY),
                known.restricted(),
                known.expectations());
        return new RefreshState(state.formatVersion(), state.viewVersionId(), state.start(), List.of(), context, state.contents(), state.basis());
    }
}
