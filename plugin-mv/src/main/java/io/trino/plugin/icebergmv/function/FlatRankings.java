package io.trino.plugin.icebergmv.function;

import io.trino.plugin.icebergmv.function.Ranking.Layout;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * The short {@link Ranking}s of all groups in two arrays, for entries with no tail. A row costs a fraction of what it does in an object for each group.
 */
final class FlatRankings
{
    static final int MAX_CAPACITY = 8;

    // A slot is in use once it has rows. An unused one has this head, which sorts last
    private static final long UNUSED = Long.MAX_VALUE;

    private final Layout layout;
    private final int capacity;
    // With the top bit flipped, so that they compare as signed numbers
    private long[] heads = {};
    private long[] rows = {};
    private boolean[] cut = {};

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
    }

    /**
     * Null for a group with no rows.
     */
    @Nullable Ranking get(int group)
    {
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
        return sizeOf(heads) + sizeOf(rows) + sizeOf(cut);
    }

    private void grow(int leastGroups)
    {
        int known = heads.length;
        cut = Arrays.copyOf(cut, Math.max(leastGroups, cut.length + cut.length / 2));
        rows = Arrays.copyOf(rows, Math.multiplyExact(cut.length, capacity));
        heads = Arrays.copyOf(heads, rows.length);
        Arrays.fill(heads, known, heads.length, UNUSED);
    }
}
