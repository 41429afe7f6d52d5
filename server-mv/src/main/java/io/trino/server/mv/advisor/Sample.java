package io.trino.server.mv.advisor;

import io.trino.server.mv.workload.Term;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;

import java.util.Arrays;
import java.util.Collection;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/**
 * Hashes of some values for a random part of a star's rows. It tells the number of groups for any of them together, however they correlate.
 *
 * @param fraction the chance of each row to be in it
 */
record Sample(Map<Term, IntArrayList> hashes, int rows, double fraction)
{
    private static final long ODD_MULTIPLIER = 0x9E3779B97F4A7C15L;

    double population()
    {
        return rows / fraction;
    }

    /**
     * It is exact for a whole table. The groups that a sample missed are estimated from those that it met once and twice, after Chao and Lin.
     * That is close for groups of like sizes, and low where very many are rare.
     */
    double distinct(Collection<Term> terms)
    {
        long[] combined = new long[rows];
        for (Term term : terms) {
            IntArrayList column = requireNonNull(hashes.get(term));
            Arrays.setAll(combined, row -> Long.rotateLeft((combined[row] + column.getInt(row)) * ODD_MULTIPLIER, Integer.SIZE - 1));
        }
        Long2IntOpenHashMap counts = new Long2IntOpenHashMap();
        for (long group : combined) {
            counts.addTo(group, 1);
        }
        double once = counts.values().intStream().filter(count -> count == 1).count();
        double twice = counts.values().intStream().filter(count -> count == 2).count();
        if (fraction >= 1 || once == 0) {
            return counts.size();
        }
        return counts.size() + once * once / (2 * twice + once * fraction / (1 - fraction));
    }

    int bytes()
    {
        return hashes.size() * rows * Integer.BYTES;
    }
}
