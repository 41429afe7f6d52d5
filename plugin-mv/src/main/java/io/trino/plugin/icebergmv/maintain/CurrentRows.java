package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.connector.ConnectorSession;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_CATCH_UP;

/**
 * A stale view's rows as they would be after a refresh: the stored ones, combined with the change since.
 *
 * @param query it holds tokens, so it is good for the present query only
 * @param work what running it is estimated to take, in rows read
 * @param baseWork the same for the view's own query
 */
public record CurrentRows(StoredQuery query, long work, long baseWork)
{
    /**
     * False where {@link #isCheaper} is sure to be, which this tells without analyzing the view's query.
     */
    public static boolean couldBeCheaper(ConnectorSession session, ViewCatalog catalog, MaterializedView view)
    {
        return CostModel.readingWork(session, catalog, view.intactState().map(RefreshState::sources).orElse(List.of())) > PER_CATCH_UP;
    }

    /**
     * The declared columns.
     */
    public static Optional<CurrentRows> of(ConnectorSession session, ViewCatalog catalog, PinnedScans scans, MaterializedView view)
    {
        return of(session, catalog, scans, view, IntStream.range(0, view.definition().columns().size()).boxed().toList());
    }

    /**
     * Empty where a refresh would have to recompute. The sources are read as this transaction sees them.
     *
     * @param columns positions among the declared columns and the state columns after them
     */
    public static Optional<CurrentRows> of(ConnectorSession session, ViewCatalog catalog, PinnedScans scans, MaterializedView view, List<Integer> columns)
    {
        if (view.intactState().flatMap(RefreshState::stateSignature).isEmpty()) {
            return Optional.empty();
        }
        InspectedView inspected = InspectedView.of(session, catalog, view);
        if (!(Backlog.of(inspected) instanceof Backlog.Rows backlog) ||
                !(Increment.of(inspected, scans, backlog, new Purpose.Query(Set.copyOf(columns))) instanceof Increment.Ready increment)) {
            return Optional.empty();
        }
        StoredRows stored = increment.stored().getFirst();
        RefreshSql sql = new RefreshSql(view.definition(), stored.layout().columns().size());
        String rows = sql.checkedForReading(view.name(), increment.update().sql());
        if (!increment.update().restates()) {
            String storedRows = increment.inputs().rowsOf(List.of(stored));
            rows = increment.update().technique() == Technique.APPEND_ONLY ? sql.alongside(rows, storedRows) : sql.carrying(rows, storedRows);
        }
        StoredQuery own = view.definition().query();
        return Optional.of(new CurrentRows(
                new StoredQuery(sql.visible(rows, columns), Optional.of(catalog.services().catalogName().toString()), Optional.of(PinnedScans.SCHEMA), own.path(), own.owner()),
                PER_CATCH_UP + increment.work().read() + stored.rowCount(),
                CostModel.fullWork(inspected).read()));
    }

    public boolean isCheaper()
    {
        return work < baseWork;
    }
}
