package io.trino.server.mv.workload;

import com.google.common.collect.Comparators;

import java.time.Instant;
import java.util.Optional;

/**
 * The finished queries that had one shape. A query with several blocks gives each a share of its cost.
 *
 * @param onTables those that no view answered
 * @param lastView that answered one
 */
public record Runs(Shape shape, Cost onTables, Cost onViews, Optional<ViewName> lastView, Instant firstSeen, Instant lastSeen)
{
    public record Cost(long count, long cpuMicros, long rows, long bytes)
    {
        static final Cost NONE = new Cost(0, 0, 0, 0);

        public Cost plus(Cost other)
        {
            return new Cost(count + other.count, cpuMicros + other.cpuMicros, rows + other.rows, bytes + other.bytes);
        }
    }

    public record ViewName(String schema, String name) {}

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
                Comparators.min(firstSeen, other.firstSeen),
                later.lastSeen);
    }
}
