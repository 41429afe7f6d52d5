package io.trino.server.mv.automatic;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * All that the policy knows. Worth is the CPU time saved in a trial period, less that of the refreshes, in milliseconds.
 * A key stands for a view's query.
 *
 * @param views the automatic ones, whichever cluster made them
 * @param isBuilding whether this coordinator is computing the first rows of a view right now
 */
record Situation(Instant now, List<View> views, List<Proposal> proposals, Memory memory, boolean isBuilding)
{
    enum Stage
    {
        EMPTY,
        /**
         * It has its first rows, and its size has not yet been accepted.
         */
        BUILT,
        SCHEDULED,
    }

    /**
     * @param worth by this coordinator's counts
     * @param lastUsed on this coordinator, by a rewrite or by name
     * @param isNamed whether a materialized view or a recent query reads it by name, which saves an unknown amount
     */
    record View(String name, String key, Stage stage, long bytes, Instant created, Lease lease, long worth, Optional<Instant> lastUsed, boolean isNamed) {}

    /**
     * When some cluster last found the view worth keeping. It is stored in the view, so that the others leave it alone.
     */
    record Lease(Instant renewed, long worth) {}

    /**
     * @param worth beyond that of the views that exist
     * @param supersedes the keys of the views that it would make redundant
     */
    record Proposal(String key, long bytes, long worth, Set<String> supersedes) {}
}
