package io.trino.plugin.icebergmv.schedule;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.ViewSettings;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkArgument;
import static io.trino.spi.StandardErrorCode.INVALID_MATERIALIZED_VIEW_PROPERTY;
import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.Locale.ENGLISH;

/**
 * When to look at a view. With several of the properties set, it is looked at whenever any of them says so.
 */
public record Schedule(Optional<Duration> interval, Optional<ExecutionTime> cron, Optional<Duration> lag)
{
    public static final String REFRESH_INTERVAL = "refresh_interval";
    public static final String REFRESH_CRON = "refresh_cron";
    public static final String TARGET_LAG = "target_lag";

    private static final CronParser CRON_PARSER = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
    private static final Duration SHORTEST = Duration.ofMillis(100);
    private static final Duration LONGEST = Duration.ofDays(3650);
    private static final int MAX_LENGTH = 500;
    private static final int TIMES_SAMPLED = 32;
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
        String aDuration = "a number and a unit (ms, s, m, h or d) from 100ms to 3650d, such as '90s' or '2h'";
        return Optional.of(new Schedule(
                settings.refreshInterval().map(text -> parse(REFRESH_INTERVAL, text, Schedule::parseDuration, aDuration)),
                settings.refreshCron().map(text -> parse(
                        REFRESH_CRON,
                        text,
                        Schedule::parseCron,
                        "minute, hour, day of month, month and day of week in UTC, such as '0 3 * * *'")),
                settings.targetLag().map(text -> parse(TARGET_LAG, text, Schedule::parseDuration, aDuration))));
    }

    /**
     * The longest gap among the coming scheduled times.
     */
    public Duration longestWait()
    {
        Instant now = Instant.now();
        return Stream.iterate(nextLook(now, now), time -> nextLook(now, time))
                .limit(TIMES_SAMPLED)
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
        return Stream.concat(forLag.stream(), nextFixedTime(lastRefresh, time).stream()).min(Comparator.naturalOrder()).orElse(time.plus(LONGEST));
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
        return Stream.concat(interval.map(period -> nextMultiple(lastRefresh, period, time)).stream(), cron.flatMap(times -> nextOf(times, time)).stream())
                .min(Comparator.naturalOrder());
    }

    private static Instant nextMultiple(Instant origin, Duration period, Instant time)
    {
        long passed = Math.max(0, time.toEpochMilli() - origin.toEpochMilli()) / period.toMillis();
        return origin.plusMillis((passed + 1) * period.toMillis());
    }

    private static Optional<Instant> nextOf(ExecutionTime times, Instant time)
    {
        return times.nextExecution(time.truncatedTo(SECONDS).atZone(ZoneOffset.UTC)).map(ZonedDateTime::toInstant);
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

    private static Duration parseDuration(String text)
    {
        double millis = io.airlift.units.Duration.valueOf(text.toLowerCase(ENGLISH)).getValue(TimeUnit.MILLISECONDS);
        checkArgument(millis >= SHORTEST.toMillis() && millis <= LONGEST.toMillis(), "it is out of range");
        return Duration.ofMillis(Math.round(millis));
    }

    private static ExecutionTime parseCron(String text)
    {
        ExecutionTime times = ExecutionTime.forCron(CRON_PARSER.parse(text));
        checkArgument(nextOf(times, Instant.now()).isPresent(), "no such time ever comes");
        return times;
    }
}
