package io.trino.plugin.icebergmv.schedule;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * When each scheduled view is next looked at. Only what saves work is kept here: the schedule and the last refresh are in the view,
 * so a restarted coordinator carries on, and makes up once for the times that it missed.
 */
public final class Timetable
{
    private static final Logger log = Logger.get(Timetable.class);

    // Lets a REFRESH that follows its CREATE go first
    private static final Duration FILL_DELAY = Duration.ofMillis(500);
    private static final Duration FIRST_BACK_OFF = Duration.ofSeconds(1);
    private static final Duration BACK_OFF_LIMIT = Duration.ofMinutes(5);

    private final boolean isRunHere;
    private final ViewDirectory directory;
    private final Map<SchemaTableName, Slot> slots = new HashMap<>();
    private long directoryVersion = -1;

    @Inject
    public Timetable(ViewDirectory directory, SchedulerConfig config)
    {
        this.isRunHere = config.isEnabled();
        this.directory = directory;
    }

    /**
     * When the view will be refreshed if it is stale by then. It is in the past while that refresh is waiting or running.
     */
    public synchronized Optional<Instant> nextRefreshTime(SchemaTableName name)
    {
        Instant now = Instant.now();
        return slot(name).filter(Slot::hasTimes).map(slot -> isRunHere || slot.due().isAfter(now) ? slot.due() : slot.nextLook(now));
    }

    public synchronized Optional<Schedule> schedule(SchemaTableName name)
    {
        return slot(name).map(Slot::schedule);
    }

    synchronized Map<SchemaTableName, Schedule> due(Instant now)
    {
        followDirectory();
        return ImmutableMap.copyOf(Maps.transformValues(Maps.filterValues(slots, slot -> slot.hasTimes() && !slot.due().isAfter(now)), Slot::schedule));
    }

    synchronized int failingViews()
    {
        followDirectory();
        return Maps.filterValues(slots, slot -> slot.failures() > 0).size();
    }

    synchronized void looked(SchemaTableName name, Instant time)
    {
        // A view that was replaced during the look still has to be filled
        slot(name).ifPresent(slot -> {
            Instant due = slot.view().state().isEmpty() ? time.plus(FILL_DELAY) : slot.nextLook(time);
            slots.put(name, new Slot(slot.view(), slot.schedule(), due, 0, time));
        });
    }

    synchronized void failed(SchemaTableName name, Instant time)
    {
        slot(name).ifPresent(slot -> {
            Instant doubled = time.plus(FIRST_BACK_OFF.multipliedBy(1L << Math.min(slot.failures(), 30)));
            Instant limit = Comparators.max(time.plus(BACK_OFF_LIMIT), slot.nextLook(time));
            Instant due = Comparators.min(doubled, limit);
            // The views that pull it may have a shorter lag than its own
            boolean isPulled = slot.view().definition().settings().targetLag().isPresent();
            Instant retry = isPulled ? Comparators.min(doubled, time.plus(BACK_OFF_LIMIT)) : due;
            slots.put(name, new Slot(slot.view(), slot.schedule(), due, slot.failures() + 1, retry));
        });
    }

    /**
     * When a view whose last scheduled refresh failed may be tried again.
     */
    synchronized Optional<Instant> retryTime(SchemaTableName name)
    {
        return slot(name).filter(slot -> slot.failures() > 0).map(Slot::retry);
    }

    /**
     * The view is due again together with the one that failed, and at its own times, by which a user may have mended that one.
     */
    synchronized void heldBack(SchemaTableName name, SchemaTableName cause, Instant time)
    {
        boolean isSuspended = schedule(cause).filter(Schedule::isSuspended).isPresent();
        Instant retry = retryTime(cause).orElse(time.plus(isSuspended ? BACK_OFF_LIMIT : FIRST_BACK_OFF));
        slot(name).ifPresent(slot -> postpone(name, Comparators.min(retry, slot.nextLook(time))));
    }

    synchronized void postpone(SchemaTableName name, Instant due)
    {
        slot(name).ifPresent(slot -> slots.put(name, new Slot(slot.view(), slot.schedule(), due, slot.failures(), slot.retry())));
    }

    private Optional<Slot> slot(SchemaTableName name)
    {
        followDirectory();
        return Optional.ofNullable(slots.get(name));
    }

    // A new definition or a new refresh starts the view's slot afresh
    private void followDirectory()
    {
        long version = directory.version();
        if (version == directoryVersion) {
            return;
        }
        directoryVersion = version;
        Map<SchemaTableName, ViewDirectory.KnownView> views = directory.views();
        slots.entrySet().removeIf(entry -> !entry.getValue().isFor(views.get(entry.getKey())));
        views.forEach((name, view) -> slots.computeIfAbsent(name, _ -> newSlot(view).orElse(null)));
    }

    private static Optional<Slot> newSlot(ViewDirectory.KnownView view)
    {
        try {
            return Schedule.of(view.definition().settings()).map(schedule -> new Slot(
                    view,
                    schedule,
                    view.state().map(state -> schedule.nextLook(state.startTime(), state.readTime())).orElseGet(() -> Instant.now().plus(FILL_DELAY)),
                    0,
                    Instant.EPOCH));
        }
        catch (TrinoException e) {
            log.debug(e, "Ignoring the schedule of %s", view.name());
            return Optional.empty();
        }
    }

    private record Slot(ViewDirectory.KnownView view, Schedule schedule, Instant due, int failures, Instant retry)
    {
        boolean hasTimes()
        {
            return schedule.hasOwnTimes() && !schedule.isSuspended();
        }

        boolean isFor(ViewDirectory.@Nullable KnownView current)
        {
            return current != null && current.definition().equals(view.definition()) && current.state().equals(view.state());
        }

        Instant nextLook(Instant time)
        {
            return schedule.nextLook(view.state().map(RefreshState::startTime).orElse(time), time);
        }
    }
}
