package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.stream.IntStream;

import static java.util.stream.Collectors.joining;

/**
 * A view's groups with the sums and counts that are stored beside their declared columns.
 */
public record StateRows(MaterializedView view, Maintenance rules)
{
    /**
     * Empty unless the last refresh stored such state, and every group is visible.
     */
    public static Optional<StateRows> of(MaterializedView view, InspectedQuery query)
    {
        if (query.maintenance() instanceof Outcome.Possible(Maintenance rules)
                && rules.mergesGroups()
                && !rules.stateTypes().isEmpty()
                && !rules.hidesRows()
                && view.intactState().flatMap(RefreshState::stateSignature).equals(Optional.of(rules.stateSignature()))) {
            return Optional.of(new StateRows(view, rules));
        }
        return Optional.empty();
    }

    /**
     * The query on the base tables that gives these rows.
     */
    public String definition()
    {
        int width = view.definition().columns().size() + rules.stateTypes().size();
        return "SELECT %s FROM (%s)".formatted(IntStream.range(0, width).mapToObj(Inputs::column).collect(joining(", ")), rules.recompute(new BaseTables()));
    }

    private static final class BaseTables
            implements Inputs
    {
        @Override
        public String current(CatalogSchemaTableName table)
        {
            return Sql.name(table.getCatalogName(), table.getSchemaTableName().getSchemaName(), table.getSchemaTableName().getTableName());
        }

        @Override
        public Optional<Change> change(CatalogSchemaTableName table)
        {
            return Optional.empty();
        }

        @Override
        public String stored()
        {
            throw new UnsupportedOperationException("A recomputation reads no stored rows");
        }

        @Override
        public boolean storesFewRows()
        {
            return false;
        }

        @Override
        public boolean storesManyRows()
        {
            return false;
        }

        @Override
        public int maxStages()
        {
            throw new UnsupportedOperationException("A recomputation has the stages of its query");
        }

        @Override
        public boolean needsColumn(int position)
        {
            return true;
        }

        @Override
        public ZonedDateTime previousClock()
        {
            throw new UnsupportedOperationException("A recomputation has no previous refresh");
        }
    }
}
