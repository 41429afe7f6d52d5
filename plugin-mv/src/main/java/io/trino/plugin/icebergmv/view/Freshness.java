package io.trino.plugin.icebergmv.view;

import com.google.common.collect.Comparators;
import io.trino.spi.connector.MaterializedViewFreshness;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Whether a recomputation would give a view's stored rows.
 *
 * @param lastFreshTime until when the stored rows are known to have been right; empty if they are fresh, or must not be read
 */
public record Freshness(Status status, Optional<String> reason, Optional<Instant> lastFreshTime)
{
    public static final Freshness FRESH = new Freshness(Status.FRESH, Optional.empty(), Optional.empty());

    public static Freshness unreadable(String reason)
    {
        return new Freshness(Status.STALE, Optional.of(reason), Optional.empty());
    }

    public static Freshness stale(String reason, Instant since)
    {
        return new Freshness(Status.STALE, Optional.of(reason), Optional.of(since));
    }

    public static Freshness unknown(String reason, Instant lastFreshTime)
    {
        return new Freshness(Status.UNKNOWN, Optional.of(reason), Optional.of(lastFreshTime));
    }

    /**
     * Empty if fresh. A view with no readable rows counts from its last refresh, or else from its creation.
     */
    public Optional<Instant> staleSince(ViewEntry entry)
    {
        if (status == Status.FRESH || lastFreshTime.isPresent() || !(entry instanceof MaterializedView view)) {
            return lastFreshTime;
        }
        return Optional.of(view.state().map(RefreshState::startTime).orElse(view.definition().createTime()));
    }

    /**
     * Empty if the view is not fresh and it is not known since when.
     */
    public Optional<Duration> staleness(Optional<Instant> staleSince, Instant now)
    {
        return status == Status.FRESH ? Optional.of(Duration.ZERO) : staleSince.map(since -> Comparators.max(Duration.ZERO, Duration.between(since, now)));
    }

    /**
     * The latest time up to which the rows have every change to the tables beneath. Empty if there are no rows to read.
     *
     * @param checkTime no later than the first load of a source
     */
    public Optional<Instant> dataTime(Instant checkTime)
    {
        // The first change that the rows lack was made at the last fresh time itself
        return status == Status.FRESH ? Optional.of(checkTime) : lastFreshTime.map(time -> time.minusMillis(1));
    }

    /**
     * The worse status with its reason, and the earlier time.
     */
    public Freshness and(Freshness other)
    {
        Freshness worse = other.status().compareTo(status) > 0 ? other : this;
        return new Freshness(
                worse.status(),
                worse.reason(),
                Stream.concat(lastFreshTime.stream(), other.lastFreshTime().stream()).min(Comparator.naturalOrder()));
    }

    Freshness notBefore(Instant time)
    {
        return new Freshness(status, reason, lastFreshTime.map(since -> Comparators.max(since, time)));
    }

    public MaterializedViewFreshness toConnectorFreshness()
    {
        return new MaterializedViewFreshness(MaterializedViewFreshness.Freshness.valueOf(status.name()), lastFreshTime);
    }

    /**
     * From best to worst.
     */
    public enum Status
    {
        FRESH,
        UNKNOWN,
        STALE,
    }
}
