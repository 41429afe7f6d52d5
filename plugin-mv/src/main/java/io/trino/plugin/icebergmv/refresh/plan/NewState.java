package io.trino.plugin.icebergmv.refresh.plan;

import com.google.common.collect.ImmutableSet;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.view.RefreshState;

import java.util.Optional;
import java.util.Set;

/**
 * The state that a full refresh stores.
 *
 * @param rules empty for a view that has no use for state
 * @param givesUpStores whether stores were tried, and recomputing the view was still cheaper
 */
record NewState(Optional<Maintenance> rules, boolean givesUpStores)
{
    private static final String STORES_DID_NOT_PAY = "stores_did_not_pay";

    static NewState of(Optional<Maintenance> rules)
    {
        return new NewState(rules, false);
    }

    static boolean hasGivenUpStores(RefreshState state)
    {
        return state.contents().keptState().contains(STORES_DID_NOT_PAY);
    }

    /**
     * What the refresh records of this choice.
     */
    Set<String> names()
    {
        Set<String> kept = rules.map(Maintenance::keptState).orElse(Set.of());
        return givesUpStores ? ImmutableSet.<String>builder().addAll(kept).add(STORES_DID_NOT_PAY).build() : kept;
    }
}
