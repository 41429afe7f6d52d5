package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.incremental.state.StoredGroups;
import io.trino.plugin.icebergmv.incremental.state.StoredGroups.ValueStore;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A view's groups with the state that is stored beside their declared columns, and the stores of their distinct values.
 *
 * @param definition the query on the base tables that says what they hold
 */
public record StateRows(String definition, List<Type> stateTypes, List<ValueStore> valueStores)
{
    /**
     * Empty unless the last refresh stored such state, and every group is visible.
     */
    public static Optional<StateRows> of(MaterializedView view, InspectedQuery query)
    {
        if (!(query.maintenance() instanceof Outcome.Possible(Maintenance rules))
                || view.intactState().filter(state -> state.contents().signatures().equals(rules.signatures())).isEmpty()) {
            return Optional.empty();
        }
        return of(rules);
    }

    /**
     * What a refresh by these rules stores.
     */
    public static Optional<StateRows> of(Maintenance rules)
    {
        List<ValueStore> valueStores = rules.storedGroups().map(StoredGroups::valueStores).orElse(List.of());
        return rules.storedGroups()
                .filter(_ -> !rules.stateTypes().isEmpty() || !valueStores.isEmpty())
                .flatMap(groups -> rules.hasOperatorStores() ? withoutStores(rules) : Optional.of(groups))
                .map(groups -> new StateRows(groups.describe(valueStores), rules.stateTypes(), valueStores));
    }

    /**
     * How many columns the definition has after the declared ones.
     */
    public int furtherColumns()
    {
        return stateTypes.size() + 2 * valueStores.size();
    }

    // Stores restate the operators under the groups, which a user's query would then not match.
    // The signatures differ where that gives the state another meaning
    private static Optional<StoredGroups> withoutStores(Maintenance rules)
    {
        StateChoice choice = StateChoice.asRecorded(Sets.intersection(StateChoice.NO_FURTHER_STORES.kept(), rules.keptState()));
        return rules.with(choice) instanceof Outcome.Possible(Maintenance plain)
                && Objects.equals(plain.signatures().get(Store.ROWS), rules.signatures().get(Store.ROWS))
                ? plain.storedGroups()
                : Optional.empty();
    }
}
