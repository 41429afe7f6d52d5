package io.trino.server.mv.workload;

import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * The finished queries that had one shape. A query with several blocks gives each a share of its cost.
 *
 * @param onTables those that no view answered
 * @param lastView that answered one
 * @param misses empty until a view has answered one
 */
public record Runs(Shape shape, Cost onTables, Cost onViews, Optional<ViewName> lastView, Optional<Misses> misses, Instant firstSeen, Instant lastSeen)
{
    private static final int MAX_VIEWS = 10;

    public record Cost(long count, long cpuMicros, long rows, long bytes)
    {
        static final Cost NONE = new Cost(0, 0, 0, 0);

        public Cost plus(Cost other)
        {
            return new Cost(count + other.count, cpuMicros + other.cpuMicros, rows + other.rows, bytes + other.bytes);
        }
    }

    public record ViewName(String schema, String name) {}

    /**
     * The queries that ran on the tables in spite of the views. A new view starts the count again, since it may answer those before it.
     *
     * @param views that have answered one
     * @param since when the newest of them first did
     */
    public record Misses(Set<ViewName> views, Instant since, long count)
    {
        private boolean prevailsOver(Misses other)
        {
            if (views.equals(other.views)) {
                return since.isBefore(other.since);
            }
            return views.containsAll(other.views) || (!other.views.containsAll(views) && since.isAfter(other.since));
        }
    }

    static Runs ofTables(Shape shape, Cost cost, Instant time)
    {
        return new Runs(shape, cost, Cost.NONE, Optional.empty(), Optional.empty(), time, time);
    }

    static Runs ofView(Shape shape, Cost cost, ViewName view, Instant time)
    {
        return new Runs(shape, Cost.NONE, cost, Optional.of(view), Optional.of(new Misses(Set.of(view), time, 0)), time, time);
    }

    /**
     * All that ran on the tables, if no view is known to have answered one.
     */
    public Misses missed()
    {
        return misses.orElseGet(() -> new Misses(Set.of(), firstSeen, onTables.count()));
    }

    public Cost total()
    {
        return onTables.plus(onViews);
    }

    public Runs plus(Runs other)
    {
        Runs later = other.lastSeen.isBefore(lastSeen) ? this : other;
        Runs earlier = other.lastSeen.isBefore(lastSeen) ? other : this;
        return new Runs(
                later.shape.meet(earlier.shape),
                onTables.plus(other.onTables),
                onViews.plus(other.onViews),
                later.lastView.or(earlier::lastView),
                missed().prevailsOver(other.missed()) ? missesWith(other) : other.missesWith(this),
                Comparators.min(firstSeen, other.firstSeen),
                later.lastSeen);
    }

    private Optional<Misses> missesWith(Runs other)
    {
        return misses.map(own -> new Misses(
                Sets.union(own.views(), other.missed().views()).stream().limit(MAX_VIEWS).collect(toImmutableSet()),
                own.since(),
                own.count() + other.missedAfter(own.since())));
    }

    // Their times are not kept, so they are taken to be evenly spread
    private long missedAfter(Instant time)
    {
        Misses all = missed();
        if (!all.since().isBefore(time)) {
            return all.count();
        }
        if (!lastSeen.isAfter(time)) {
            return 0;
        }
        double share = (double) Duration.between(time, lastSeen).toMillis() / Math.max(1, Duration.between(all.since(), lastSeen).toMillis());
        return (long) Math.ceil(all.count() * share);
    }
}
