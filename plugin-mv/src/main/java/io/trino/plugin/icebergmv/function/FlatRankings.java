package io.trino.plugin.icebergmv.function;

import io.trino.plugin.icebergmv.function.Ranking.Layout;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * The short {@link Ranking}s of all groups in a few arrays, for entries with no tail. A row costs a fraction of what it does in an object for each group.
 */
final class FlatRankings
{
    static final int MAX_CAPACITY = 8;

    // A slot is in use once it has rows. An unused one has this head, which sorts last
    private static final long UNUSED = Long.MAX_VALUE;
    private static final int MAX_WAITING = 128;

    private final Layout layout;
    private final int capacity;
    // With the top bit flipped, so that they compare as signed numbers
    private long[] heads = {};
    private long[] rows = {};
    // Each group's last head again. Most rows meet only this, which is small enough to stay in the processor's cache
    private long[] bounds = {};
    private boolean[] cut = {};
    // The rows that were within their group's bound, and are not yet in its slots
    private final int[] waitingGroups = new int[MAX_WAITING];
    private final long[] waitingHeads = new long[MAX_WAITING];
    private int waiting;
    // Keeps the compiler from dropping the reads that fill the cache
    @SuppressWarnings("UnusedVariable")
    private long fetched;

    FlatRankings(Layout layout, int capacity)
    {
        this.layout = layout;
        this.capacity = capacity;
    }

    void add(int group, long unsignedHead)
    {
        if (group >= cut.length) {
            grow(group + 1);
        }
        long head = unsignedHead ^ Long.MIN_VALUE;
        if (head > bounds[group]) {
            cut[group] = true;
            return;
        }
        waitingGroups[waiting] = group;
        waitingHeads[waiting] = head;
        waiting++;
        if (waiting == MAX_WAITING) {
            admitWaiting();
        }
    }

    // Fetching a group's slots from memory takes far longer than changing them, and a loop that only reads fetches many at once
    private void admitWaiting()
    {
        long sum = 0;
        for (int i = 0; i < waiting; i++) {
            int first = waitingGroups[i] * capacity;
            int last = first + capacity - 1;
            sum += heads[first] + heads[last] + rows[first] + rows[last];
        }
        fetched = sum;
        for (int i = 0; i < waiting; i++) {
            admit(waitingGroups[i], waitingHeads[i]);
        }
        waiting = 0;
    }

    private void admit(int group, long head)
    {
        int first = group * capacity;
        int last = first + capacity - 1;
        if (head > heads[last]) {
            cut[group] = true;
            return;
        }
        // Counted without a branch, which could not be predicted
        int slot = first;
        for (int i = first; i < last; i++) {
            slot += heads[i] < head ? 1 : 0;
        }
        if (heads[slot] == head) {
            rows[slot]++;
            return;
        }
        cut[group] |= rows[last] > 0;
        for (int i = last; i > slot; i--) {
            heads[i] = heads[i - 1];
            rows[i] = rows[i - 1];
        }
        heads[slot] = head;
        rows[slot] = 1;
        bounds[group] = heads[last];
    }

    /**
     * Null for a group with no rows.
     */
    @Nullable Ranking get(int group)
    {
        admitWaiting();
        if (group >= cut.length || rows[group * capacity] == 0) {
            return null;
        }
        Ranking ranking = new Ranking(layout, capacity);
        for (int i = group * capacity; i < (group + 1) * capacity && rows[i] > 0; i++) {
            ranking.add(heads[i] ^ Long.MIN_VALUE, Ranking.NO_TAIL, rows[i]);
        }
        if (cut[group]) {
            ranking.cutTo(capacity);
        }
        return ranking;
    }

    long retainedSize()
    {
        return sizeOf(heads) + sizeOf(rows) + sizeOf(bounds) + sizeOf(cut) + sizeOf(waitingGroups) + sizeOf(waitingHeads);
    }

    private void grow(int leastGroups)
    {
        int known = cut.length;
        cut = Arrays.copyOf(cut, Math.max(leastGroups, cut.length + cut.length / 2));
        rows = Arrays.copyOf(rows, Math.multiplyExact(cut.length, capacity));
        heads = Arrays.copyOf(heads, rows.length);
        bounds = Arrays.copyOf(bounds, cut.length);
        Arrays.fill(heads, known * capacity, heads.length, UNUSED);
        Arrays.fill(bounds, known, bounds.length, UNUSED);
    }
}
