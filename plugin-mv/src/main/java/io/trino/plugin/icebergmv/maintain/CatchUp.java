package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.algebra.SqlPrinter;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.connector.ConnectorSession;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_CATCH_UP;
import static io.trino.plugin.icebergmv.incremental.RowAction.DELETE;
import static io.trino.plugin.icebergmv.trino.Phases.Phase.PRINT;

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
        return of(session, view, IntStream.range(0, view.definition().columns().size()).boxed().toList(), Optional::of);
    }

    /**
     * Empty where a refresh would have to recompute. The sources are read as this transaction sees them.
     *
     * @param columns positions among the declared columns and the state columns after them
     * @param variant gives the query to bring up to date, which had the same rows as the view's own at the last refresh
     */
    public Optional<CurrentRows> of(
            ConnectorSession session,
            MaterializedView view,
            List<Integer> columns,
            Function<InspectedView, Optional<InspectedView>> variant)
    {
        if (view.intactState().filter(state -> state.contents().canBeMergedInto()).isEmpty()) {
            return Optional.empty();
        }
        return variant.apply(inspector.inspect(session, catalog, view)).flatMap(inspected -> of(inspected, columns));
    }

    private Optional<CurrentRows> of(InspectedView inspected, List<Integer> columns)
    {
        MaterializedView view = inspected.view();
        if (!(Backlog.of(inspected) instanceof Backlog.Rows backlog)
                || !(increments.of(inspected, backlog, new Purpose.Query(Set.copyOf(columns))) instanceof Outcome.Possible(Increment increment))) {
            return Optional.empty();
        }
        Maintenance.Update update = increment.update();
        Program program = Expectations.enforce(update.program(), view);
        if (!update.restates()) {
            program = CarriedRows.add(program, update.technique(), increment.inputs().rowsOf(List.of(increment.rows())));
        }
        StoredQuery own = view.definition().query();
        Program complete = increment.inputs().withKeySummaries(program);
        boolean allVisible = writesOnlyVisibleRows(increment, view);
        String sql = inspected.trace(PRINT, () -> visibleRows(complete, allVisible, view.definition(), columns));
        return Optional.of(new CurrentRows(
                new StoredQuery(sql, Optional.of(catalog.name()), Optional.of(PinnedScans.SCHEMA), own.path(), own.owner()),
                PER_CATCH_UP + increment.work().read() + increment.rows().rowCount(),
                CostModel.fullWork(inspected).read()));
    }

    // Asking for each row's store and action would have the query compare every group with its stored row
    private static boolean writesOnlyVisibleRows(Increment increment, MaterializedView view)
    {
        return increment.update().restates()
                && !increment.rules().hidesRows()
                && view.definition().settings().expectations().isEmpty()
                && increment.update().program().stores().stream().allMatch(store -> !store.isPrivate() || store.name().equals(Store.HIDDEN));
    }

    /**
     * Some columns of the rows that readers would see once the program had run. The declared ones have their names.
     */
    private static String visibleRows(Program program, boolean allVisible, ViewDefinition definition, List<Integer> positions)
    {
        WriteColumns columns = program.columns();
        Scalar isVisible = and(new Scalar.Equal(columns.store(), columns.rows().tag()), not(new Scalar.Equal(columns.action(), DELETE.tag())));
        List<ViewDefinition.Column> declared = definition.columns();
        return SqlPrinter.print(
                allVisible ? program.writes() : Filter.of(program.writes(), isVisible),
                Lists.transform(positions, columns.values()::get),
                Lists.transform(positions, position -> position < declared.size() ? Sql.identifier(declared.get(position).name()) : Inputs.column(position)));
    }
}
