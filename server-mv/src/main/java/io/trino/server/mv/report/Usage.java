package io.trino.server.mv.report;

import java.time.Instant;
import java.util.Optional;

/**
 * The queries that one view could have answered, and those that it did. A query that uses several views counts in equal parts for each.
 *
 * @param measured the uses by a query whose cost on the base tables is known
 * @param saved by those
 * @param unmeasured the other uses that have finished
 * @param spent by those
 */
public record Usage(long considered, long used, Optional<Instant> lastUsed, long measured, Effort saved, double unmeasured, Effort spent)
{
    static final Usage NONE = new Usage(0, 0, Optional.empty(), 0, Effort.NONE, 0, Effort.NONE);

    Usage considered(boolean isUsed, Instant time)
    {
        return new Usage(considered + 1, used + (isUsed ? 1 : 0), isUsed ? Optional.of(time) : lastUsed, measured, saved, unmeasured, spent);
    }

    Usage finished(Effort effort, Optional<Effort> onBaseTables, double share)
    {
        return onBaseTables
                .map(base -> new Usage(considered, used, lastUsed, measured + 1, saved.plus(base.minus(effort).times(share)), unmeasured, spent))
                .orElseGet(() -> new Usage(considered, used, lastUsed, measured, saved, unmeasured + share, spent.plus(effort.times(share))));
    }
}
