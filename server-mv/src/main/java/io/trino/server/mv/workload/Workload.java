package io.trino.server.mv.workload;

import com.google.common.collect.Maps;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

/**
 * The runs of each shape, for each user. It is bounded, and makes room by forgetting what ran once, and then what ran longest ago.
 */
public final class Workload
{
    static final int MAX_ENTRIES = 5_000;
    static final int MAX_TOTAL_LENGTH = 2_000_000;
    private static final int MAX_SQL_LENGTH = 10_000;
    private static final int MAX_SHAPE_LENGTH = 100_000;
    // Sorting is paid for by freeing much at once
    private static final double FILL_AFTER_EVICTION = 0.9;
    private static final Duration RETENTION = Duration.ofDays(30);

    private final Map<Id, Sized> entries = new HashMap<>();
    private long totalLength;

    public record Entry(String user, Runs runs) {}

    /**
     * The stored form. Raise its version with any change to what a member means.
     */
    public record Saved(List<Entry> entries)
    {
        static final int VERSION = 1;
    }

    private record Id(String user, String shape) {}

    private record Sized(Entry entry, long length) {}

    /**
     * Returns false if the shape is too large to keep.
     */
    synchronized boolean add(String user, Runs runs)
    {
        if (runs.shape().describe().length() > MAX_SQL_LENGTH || user.length() + runs.shape().length() > MAX_SHAPE_LENGTH) {
            return false;
        }
        Id id = new Id(user, runs.shape().id());
        Sized known = entries.get(id);
        Runs all = known == null ? runs : known.entry().runs().plus(runs);
        long length = user.length() + all.shape().length();
        entries.put(id, new Sized(new Entry(user, all), length));
        // A column's type can change while the shape's id stays
        totalLength += length - (known == null ? 0 : known.length());
        if (exceeds(1)) {
            evict();
        }
        return true;
    }

    synchronized List<Entry> entries(Instant now)
    {
        Instant oldest = now.minus(RETENTION);
        List.copyOf(Maps.filterValues(entries, known -> known.entry().runs().lastSeen().isBefore(oldest)).keySet()).forEach(this::remove);
        return entries.values().stream().map(Sized::entry).toList();
    }

    private void evict()
    {
        Iterator<Id> victims = entries.keySet().stream()
                .sorted(comparing(
                        id -> requireNonNull(entries.get(id)).entry().runs(),
                        comparing((Runs runs) -> runs.total().count() > 1).thenComparing(Runs::lastSeen)))
                .toList()
                .iterator();
        while (exceeds(FILL_AFTER_EVICTION)) {
            remove(victims.next());
        }
    }

    private boolean exceeds(double fill)
    {
        return entries.size() > MAX_ENTRIES * fill || totalLength > MAX_TOTAL_LENGTH * fill;
    }

    private void remove(Id id)
    {
        totalLength -= requireNonNull(entries.remove(id)).length();
    }
}
