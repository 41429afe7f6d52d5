package io.trino.plugin.icebergmv.schedule;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.ViewSettings;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkArgument;
import static io.trino.spi.StandardErrorCode.INVALID_MATERIALIZED_VIEW_PROPERTY;
import static java.time.temporal.ChronoUnit.HOURS;

/**
 * When to look at a view. With several of the properties set, it is looked at whenever any of them says so.
 *
 * @param lag empty for {@code DOWNSTREAM}
 * @param isDownstream whether the view is refreshed when a view that reads it needs that
 * @param isSuspended whether the scheduler must leave the view alone. The methods here give the times that would apply otherwise
 */
public record Schedule(Optional<Duration> interval, Optional<CronTimes> cron, Optional<Duration> lag, boolean isDownstream, boolean isSuspended)
{
    public static final String REFRESH_INTERVAL = "refresh_interval";
    public static final String REFRESH_CRON = "refresh_cron";
    public static final String TARGET_LAG = "target_lag";
    public static final String REFRESH_SUSPENDED = "refresh_suspended";

    private static final String DOWNSTREAM = "DOWNSTREAM";
    private static final String A_DURATION = "a duration from 100ms to 3650 days, such as '90s', '5 minutes' or '1 hour 30 min'";
    private static final String A_CRON = "minute, hour, day of month, month, day of week and a time zone unless it is UTC, such as '0 3 * * * Europe/Paris'";
    private static final int MAX_LENGTH = 500;
    private static final int TIMES_SAMPLED = 32;
    private static final int HOURS_SAMPLED = 7 * 24;
    // A change waits for a quarter of the lag at most, which leaves the rest for refreshing
    private static final int LOOKS_PER_LAG = 4;

    /**
     * Empty for a view that is refreshed only on request.
     *
     * @throws TrinoException if a property is invalid
     */
    public static Optional<Schedule> of(ViewSettings settings)
    {
        if (!settings.isScheduled()) {
            return Optional.empty();
        }
        boolean isDownstream = settings.targetLag().map(CharMatcher.whitespace()::trimFrom).filter(DOWNSTREAM::equalsIgnoreCase).isPresent();
        return Optional.of(new Schedule(
                settings.refreshInterval().map(text -> parse(REFRESH_INTERVAL, text, Durations::parse, A_DURATION)),
                settings.refreshCron().map(text -> parse(REFRESH_CRON, text, CronTimes::parse, A_CRON)),
                settings.targetLag().filter(_ -> !isDownstream).map(text -> parse(TARGET_LAG, text, Durations::parse, "'DOWNSTREAM' or " + A_DURATION)),
                isDownstream,
                settings.refreshSuspended()));
    }

    /**
     * False for a view whose only schedule is {@code DOWNSTREAM}.
     */
    public boolean hasOwnTimes()
    {
        return interval.isPresent() || cron.isPresent() || lag.isPresent();
    }

    /**
     * The longest gap among the coming scheduled times, to within an hour.
     */
    public Duration longestWait()
    {
        Instant now = Instant.now();
        Stream<Instant> coming = Stream.iterate(nextLook(now, now), time -> nextLook(now, time)).limit(TIMES_SAMPLED);
        // A frequent cron can still rest for the night or the weekend
        Stream<Instant> hours = Stream.iterate(now.truncatedTo(HOURS), time -> time.plus(1, HOURS)).limit(cron.isPresent() ? HOURS_SAMPLED : 0);
        return Stream.concat(coming, hours)
                .map(time -> Duration.between(time, nextLook(now, time)))
                .reduce(Duration.ZERO, Comparators::max);
    }

    /**
     * The first scheduled time after {@code time}.
     */
    Instant nextLook(Instant lastRefresh, Instant time)
    {
        // Counting from the epoch makes views share their looks at the catalog
        Optional<Instant> forLag = lag.map(target -> nextMultiple(Instant.EPOCH, target.dividedBy(LOOKS_PER_LAG), time));
        return Stream.concat(forLag.stream(), nextFixedTime(lastRefresh, time).stream()).min(Comparator.naturalOrder()).orElse(time.plus(Durations.LONGEST));
    }

    /**
     * Whether a look at this time calls for a refresh.
     */
    boolean callsForRefresh(Freshness freshness, Instant lastRefresh, Instant now)
    {
        if (freshness.lastFreshTime().isEmpty()) {
            return freshness.status() != Freshness.Status.FRESH;
        }
        // Nothing tells when a view of unknown freshness changes, so it is refreshed by its age
        boolean isStale = freshness.status() == Freshness.Status.STALE;
        boolean forLag = lag.filter(target -> isStale || !lastRefresh.plus(target.dividedBy(LOOKS_PER_LAG)).isAfter(now)).isPresent();
        return forLag || nextFixedTime(lastRefresh, freshness.lastFreshTime().get()).filter(time -> !time.isAfter(now)).isPresent();
    }

    private Optional<Instant> nextFixedTime(Instant lastRefresh, Instant time)
    {
        return Stream.concat(interval.map(period -> nextMultiple(lastRefresh, period, time)).stream(), cron.flatMap(times -> times.nextAfter(time)).stream())
                .min(Comparator.naturalOrder());
    }

    private static Instant nextMultiple(Instant origin, Duration period, Instant time)
    {
        long passed = Math.max(0, time.toEpochMilli() - origin.toEpochMilli()) / period.toMillis();
        return origin.plusMillis((passed + 1) * period.toMillis());
    }

    private static <T> T parse(String property, String text, Function<String, T> parser, String expected)
    {
        try {
            checkArgument(text.length() <= MAX_LENGTH, "it is longer than %s characters", MAX_LENGTH);
            return parser.apply(CharMatcher.whitespace().trimAndCollapseFrom(text, ' '));
        }
        catch (RuntimeException e) {
            throw new TrinoException(
                    INVALID_MATERIALIZED_VIEW_PROPERTY,
                    "Invalid %s '%s': %s. Write %s".formatted(property, Ascii.truncate(text, 60, "..."), e.getMessage(), expected),
                    e);
        }
    }
}
