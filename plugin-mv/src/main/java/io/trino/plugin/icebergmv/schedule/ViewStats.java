package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewEntry;
import org.weakref.jmx.Managed;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The catalog's views as of the last listing, for JMX. It names no view, since JMX has no access control by table.
 */
public final class ViewStats
{
    private final Timetable timetable;
    private volatile Measurement last = new Measurement(Instant.now(), List.of());

    @Inject
    public ViewStats(Timetable timetable)
    {
        this.timetable = timetable;
    }

    void measure(ViewSurvey survey, List<ViewEntry> views)
    {
        Instant now = Instant.now();
        last = new Measurement(now, views.stream().map(entry -> measure(entry, survey.freshness(entry), now)).collect(toImmutableList()));
    }

    private View measure(ViewEntry entry, Freshness freshness, Instant now)
    {
        Duration staleness = freshness.staleness(freshness.staleSince(entry), now).orElse(Duration.ZERO);
        boolean isDamaged = !(entry instanceof MaterializedView view) || view.damage().isPresent();
        return new View(isDamaged, freshness.status(), staleness, timetable.schedule(entry.name()));
    }

    @Managed
    public long getViews()
    {
        return last.views().size();
    }

    @Managed
    public long getStaleViews()
    {
        return count(view -> view.status() == Freshness.Status.STALE);
    }

    @Managed
    public long getDamagedViews()
    {
        return count(View::isDamaged);
    }

    @Managed
    public long getViewsOverTargetLag()
    {
        return count(view -> view.schedule().flatMap(Schedule::lag).filter(lag -> view.staleness().compareTo(lag) > 0).isPresent());
    }

    @Managed
    public long getFailingSchedules()
    {
        return timetable.failingViews();
    }

    @Managed
    public long getMaxStalenessSeconds()
    {
        return maxStalenessSeconds(_ -> true);
    }

    @Managed
    public long getMaxScheduledStalenessSeconds()
    {
        return maxStalenessSeconds(view -> view.schedule().isPresent());
    }

    @Managed
    public long getSecondsSinceListing()
    {
        return Duration.between(last.time(), Instant.now()).toSeconds();
    }

    private long count(Predicate<View> filter)
    {
        return last.views().stream().filter(filter).count();
    }

    private long maxStalenessSeconds(Predicate<View> filter)
    {
        return last.views().stream().filter(filter).mapToLong(view -> view.staleness().toSeconds()).max().orElse(0);
    }

    private record Measurement(Instant time, List<View> views) {}

    private record View(boolean isDamaged, Freshness.Status status, Duration staleness, Optional<Schedule> schedule) {}
}
