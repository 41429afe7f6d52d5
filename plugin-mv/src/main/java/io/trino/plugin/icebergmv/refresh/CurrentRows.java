package io.trino.plugin.icebergmv.refresh;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.scan.PinnedScans;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.connector.ConnectorSession;

import java.util.List;
import java.util.Optional;

/**
 * A stale view's rows as they would be after a refresh: the stored ones combined with the change since.
 *
 * @param sql yields the declared columns. It holds tokens, so it is good for this query only, analyzed with {@link PinnedScans#SCHEMA} as its schema.
 * @param sqlWithState the same, with the columns of {@link StateRows}
 * @param work what running it is estimated to take, in rows read
 * @param baseWork the same for the view's own query
 */
public record CurrentRows(String sql, String sqlWithState, long work, long baseWork)
{
    // Deriving the change, and planning SQL several times the size of the view's own, before any row is read
    private static final long PLANNING_WORK = 250_000;

    /**
     * False where {@link #isCheaper} is sure to be, which this tells without analyzing the view's query.
     */
    public static boolean couldBeCheaper(ConnectorSession session, ViewCatalog catalog, MaterializedView view)
    {
        return view.intactState().stream()
                .flatMap(state -> state.sources().stream())
                .filter(SourceState::hasSnapshots)
                .flatMap(source -> catalog.lookup(session).table(source.tableName()).stream())
                .mapToLong(table -> SnapshotLineage.recordCount(table, SnapshotLineage.currentSnapshotId(table)))
                .sum() > PLANNING_WORK;
    }

    /**
     * Empty where a refresh would have to recompute. The sources are read as this transaction sees them.
     */
    public static Optional<CurrentRows> of(ConnectorSession session, ViewCatalog catalog, PinnedScans scans, MaterializedView view)
    {
        if (view.intactState().flatMap(RefreshState::stateLayout).isEmpty()) {
            return Optional.empty();
        }
        InspectedQuery query = InspectedQuery.of(session, catalog, view.definition().query());
        if (!(Backlog.of(session, catalog, view, query) instanceof Backlog.Rows backlog) ||
                !(Increment.of(session, catalog, scans, view, query, backlog) instanceof Increment.Ready increment)) {
            return Optional.empty();
        }
        StoredRows stored = increment.stored().getFirst();
        RefreshSql sql = new RefreshSql(view.definition(), stored.layout().columns().size());
        String rows = sql.checked(increment.update().sql());
        if (!increment.update().restates()) {
            String storedRows = increment.inputs().rowsOf(List.of(stored));
            rows = increment.update().technique() == Technique.APPEND_ONLY ? sql.alongside(rows, storedRows) : sql.carrying(rows, storedRows);
        }
        long baseWork = CostModel.fullWork(session, catalog, view, query).read();
        long recomputing = increment.rules().keepsExtremes() ? (long) (baseWork * CostModel.chanceOfLostExtreme(increment.inputs(), backlog)) : 0;
        return Optional.of(new CurrentRows(
                RefreshSql.visible(rows, Lists.transform(view.definition().columns(), ViewDefinition.Column::name)),
                RefreshSql.visible(rows, StateRows.names(sql.width())),
                PLANNING_WORK + increment.work().read() + stored.rowCount() + recomputing,
                baseWork));
    }

    public boolean isCheaper()
    {
        return work < baseWork;
    }
}
