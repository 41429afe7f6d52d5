package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.algebra.SqlPrinter;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.view.MaterializedView;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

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
        if (!(query.maintenance() instanceof Outcome.Possible(Maintenance rules))
                || !rules.mergesGroups()
                || rules.stateTypes().isEmpty()
                || rules.hidesRows()
                || view.intactState().filter(state -> state.contents().signatures().equals(rules.signatures())).isEmpty()) {
            return Optional.empty();
        }
        if (!rules.hasOperatorStores()) {
            return Optional.of(new StateRows(view, rules));
        }
        // Stores restate the operators under the groups, which a user's query would then not match.
        // The signatures differ where that gives the state another meaning
        return rules.with(StateChoice.asRecorded(Sets.intersection(StateChoice.NO_FURTHER_STORES.kept(), rules.keptState()))) instanceof Outcome.Possible(Maintenance plain)
                && Objects.equals(plain.signatures().get(Store.ROWS), rules.signatures().get(Store.ROWS))
                ? Optional.of(new StateRows(view, plain))
                : Optional.empty();
    }

    /**
     * The query on the base tables that gives these rows.
     */
    public String definition()
    {
        Program program = rules.describe(Sql::name);
        List<Column> values = program.columns().values();
        return SqlPrinter.print(program.writes(), values, IntStream.range(0, values.size()).mapToObj(Inputs::column).toList());
    }
}
