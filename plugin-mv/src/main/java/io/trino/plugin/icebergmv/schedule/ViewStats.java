package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.SchemaTableName;
import org.weakref.jmx.Managed;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The catalog's views as of the last listing, for JMX. {@link NamedViewMetrics} has them one by one.
 */
public final class ViewStats
{
    private final Timetable timetable;
    private final NamedViewMetrics namedViews;
    private volatile Measurement last = new Measurement(Instant.now(), List.of());

    @Inject
    public ViewStats(Timetable timetable, NamedViewMetrics namedViews)
    {
        this.timetable = timetable;
        this.namedViews = namedViews;
    }

    void measure(ViewSurvey survey, List<ViewEntry> views)
    {
        Instant now = Instant.now();
        last = new Measurement(now, views.stream().map(entry -> measure(entry, survey.freshness(entry), now)).collect(toImmutableList()));
        namedViews.publish(last.views());
    }

    private View measure(ViewEntry entry, Freshness freshness, Instant now)
    {
        Duration staleness = freshness.staleness(freshness.staleSince(entry), now).orElse(Duration.ZERO);
        boolean isDamaged = !(entry instanceof MaterializedView view) || view.damage().isPresent();
        // Parsing a history is worth it only where it shows
        boolean hasFailed = namedViews.includes(entry.name()) && entry instanceof MaterializedView usable && hasFailed(usable.history().refreshes());
        return new View(entry.name(), isDamaged, freshness.status() == Freshness.Status.STALE, hasFailed, staleness, timetable.schedule(entry.name()));
    }

    private static boolean hasFailed(List<RefreshRecord> refreshes)
    {
        return !refreshes.isEmpty() && !refreshes.getLast().hasSucceeded();
    }

    @Managed
    public long getViews()
    {
        return last.views().size();
    }

    @Managed
    public long getStaleViews()
    {
        return count(View::isStale);
    }

    @Managed
    public long getDamagedViews()
    {
        return count(View::isDamaged);
    }

    @Managed
    public long getViewsOverTargetLag()
    {
        return count(View::isOverTargetLag);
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

    record View(SchemaTableName name, boolean isDamaged, boolean isStale, boolean hasFailed, Duration staleness, Optional<Schedule> schedule)
    {
        boolean isOverTargetLag()
        {
            return schedule.flatMap(Schedule::lag).filter(lag -> staleness.compareTo(lag) > 0).isPresent();
        }
    }
}
