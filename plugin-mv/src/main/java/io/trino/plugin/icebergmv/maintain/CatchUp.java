package io.trino.plugin.icebergmv.maintain;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Outcome;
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
 * Combines a stale view's stored rows with the change since, for a query.
 */
public final class CatchUp
{
    private final ViewCatalog catalog;
    private final QueryInspector inspector;
    private final Increments increments;

    @Inject
    public CatchUp(ViewCatalog catalog, QueryInspector inspector, Increments increments)
    {
        this.catalog = catalog;
        this.inspector = inspector;
        this.increments = increments;
    }

    /**
     * False where {@link CurrentRows#isCheaper} is sure to be, which this tells without analyzing the view's query.
     */
    public boolean couldBeCheaper(ConnectorSession session, MaterializedView view)
    {
        return CostModel.readingWork(session, catalog, view.intactState().map(RefreshState::sources).orElse(List.of())) > PER_CATCH_UP;
    }

    /**
     * The declared columns.
     */
    public Optional<CurrentRows> of(ConnectorSession session, MaterializedView view)
    {
        return of(session, view, IntStream.range(0, view.definition().columns().size()).boxed().toList());
    }

    /**
     * Empty where a refresh would have to recompute. The sources are read as this transaction sees them.
     *
     * @param columns positions among the declared columns and the state columns after them
     */
    public Optional<CurrentRows> of(ConnectorSession session, MaterializedView view, List<Integer> columns)
    {
        if (view.intactState().flatMap(RefreshState::stateSignature).isEmpty()) {
            return Optional.empty();
        }
        InspectedView inspected = inspector.inspect(session, catalog, view);
        if (!(Backlog.of(inspected) instanceof Backlog.Rows backlog) ||
                !(increments.of(inspected, backlog, new Purpose.Query(Set.copyOf(columns))) instanceof Outcome.Possible(Increment increment))) {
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
                new StoredQuery(sql.visible(rows, columns), Optional.of(catalog.name()), Optional.of(PinnedScans.SCHEMA), own.path(), own.owner()),
                PER_CATCH_UP + increment.work().read() + stored.rowCount(),
                CostModel.fullWork(inspected).read()));
    }
}
