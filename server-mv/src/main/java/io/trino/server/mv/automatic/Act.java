package io.trino.server.mv.automatic;

import io.trino.server.mv.automatic.Situation.Lease;
import io.trino.server.mv.automatic.Situation.Proposal;
import io.trino.server.mv.automatic.Situation.View;

/**
 * A decision of the policy.
 */
sealed interface Act
{
    /**
     * @param room the bytes that its first refresh may write
     */
    record Create(Proposal proposal, Lease lease, long room)
            implements Act {}

    record Schedule(View view)
            implements Act {}

    record Renew(View view, Lease lease)
            implements Act {}

    record Drop(View view, Cause cause)
            implements Act {}

    enum Cause
    {
        TOO_LARGE,
        OVER_BUDGET,
        DISPLACED,
        MERGED,
        UNUSED,
        COSTS_MORE_THAN_IT_SAVES,
        NOT_BUILT,
    }
}
