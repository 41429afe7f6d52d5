package io.trino.server.mv.automatic;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.server.mv.automatic.Situation.View;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What keeps the policy from repeating a mistake. Each wait is twice as long as the one before.
 *
 * @param watchedSince from when the coordinator has been running with no long break
 * @param holds by key, the views that are not to be made yet
 * @param pause holds back every view after a wasted build, since advice that drifts has a new key each time
 */
public record Memory(Instant watchedSince, Instant lastRound, Map<String, Hold> holds, Optional<Hold> pause)
{
    private static final int MAX_DOUBLINGS = 16;
    private static final int MAX_RETENTIONS = 8;
    private static final Duration MAX_PAUSE = Duration.ofHours(1);

    /**
     * @param strikes how often the view was lost, or the pause has begun
     * @param failures how often the view could not be made
     * @param bytes that the view turned out to take, or at least needed
     */
    public record Hold(Instant until, int strikes, int failures, long bytes)
    {
        private static final Hold NONE = new Hold(Instant.EPOCH, 0, 0, 0);
    }

    static Memory blank(Instant now)
    {
        return new Memory(now, now, Map.of(), Optional.empty());
    }

    Memory atRound(Instant now, Limits limits)
    {
        Duration longBreak = Comparators.max(limits.trial(), limits.interval().multipliedBy(10));
        Instant forgotten = now.minus(limits.retention().multipliedBy(MAX_RETENTIONS));
        return new Memory(
                lastRound.plus(longBreak).isBefore(now) ? now : watchedSince,
                now,
                ImmutableMap.copyOf(Maps.filterValues(holds, hold -> hold.until().isAfter(forgotten))),
                pause);
    }

    boolean allows(String key, Instant now)
    {
        return Stream.concat(pause.stream(), hold(key).stream()).noneMatch(hold -> hold.until().isAfter(now));
    }

    long knownBytes(String key)
    {
        return hold(key).map(Hold::bytes).orElse(0L);
    }

    Memory after(Act act, Instant now, Limits limits)
    {
        return switch (act) {
            case Act.Create _, Act.Renew _ -> this;
            case Act.Schedule _ -> new Memory(watchedSince, lastRound, holds, Optional.empty());
            case Act.Drop(View view, Act.Cause cause) -> switch (cause) {
                // It is wanted again if the view that took its place has to go
                case MERGED -> this;
                case NOT_BUILT -> allows(view.key(), now) ? afterFailure(view.key(), now, limits) : this;
                case TOO_LARGE -> afterOverrun(view.key(), view.bytes(), now, limits);
                case OVER_BUDGET, DISPLACED, UNUSED, COSTS_MORE_THAN_IT_SAVES -> afterLoss(view.key(), view.bytes(), now, limits);
            };
        };
    }

    /**
     * The view is gone, whoever dropped it.
     */
    Memory afterLoss(String key, long bytes, Instant now, Limits limits)
    {
        Hold last = hold(key).orElse(Hold.NONE);
        Duration wait = doubled(limits.trial(), last.strikes(), limits.retention().multipliedBy(MAX_RETENTIONS));
        return with(key, new Hold(now.plus(wait), last.strikes() + 1, last.failures(), bytes));
    }

    Memory afterOverrun(String key, long bytes, Instant now, Limits limits)
    {
        return afterLoss(key, bytes, now, limits).paused(now, limits);
    }

    Memory afterFailure(String key, Instant now, Limits limits)
    {
        Hold last = hold(key).orElse(Hold.NONE);
        Duration wait = doubled(limits.interval().multipliedBy(4), last.failures(), limits.retention());
        return with(key, new Hold(now.plus(wait), last.strikes(), last.failures() + 1, last.bytes())).paused(now, limits);
    }

    private Memory paused(Instant now, Limits limits)
    {
        int strikes = pause.orElse(Hold.NONE).strikes();
        Duration wait = doubled(limits.interval(), strikes, MAX_PAUSE);
        return new Memory(watchedSince, lastRound, holds, Optional.of(new Hold(now.plus(wait), strikes + 1, 0, 0)));
    }

    private Optional<Hold> hold(String key)
    {
        return Optional.ofNullable(holds.get(key));
    }

    private Memory with(String key, Hold hold)
    {
        return new Memory(watchedSince, lastRound, ImmutableMap.<String, Hold>builder().putAll(holds).put(key, hold).buildKeepingLast(), pause);
    }

    private static Duration doubled(Duration first, int times, Duration longest)
    {
        return Comparators.min(first.multipliedBy(1L << Math.min(times, MAX_DOUBLINGS)), longest);
    }
}
