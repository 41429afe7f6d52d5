package io.trino.server.mv.advisor;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.trino.server.mv.workload.Term;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;

import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

import static io.trino.cache.CacheUtils.uncheckedCacheGet;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static java.util.Objects.requireNonNull;

/**
 * Hashes of some values for a random part of a star's rows. It tells the number of groups for any of them together, however they correlate.
 */
final class Sample
{
    static final int NULL_HASH = 0;

    private static final long ODD_MULTIPLIER = 0x9E3779B97F4A7C15L;
    private static final int MAX_COUNTS = 5_000;
    private static final int BYTES_PER_COUNT = 200;

    private final Map<Term, IntArrayList> hashes;
    private final int rows;
    private final double fraction;
    private final Set<Term> notNull;
    // Each round of advice asks much the same
    private final Cache<Question, Groups> counts;

    private record Question(Set<Term> terms, Set<Term> notNull) {}

    private record Groups(int rows, double estimate) {}

    /**
     * @param fraction the chance of each row to be in it
     */
    Sample(Map<Term, IntArrayList> hashes, int rows, double fraction)
    {
        this(hashes, rows, fraction, Set.of(), buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_COUNTS)));
    }

    private Sample(Map<Term, IntArrayList> hashes, int rows, double fraction, Set<Term> notNull, Cache<Question, Groups> counts)
    {
        this.hashes = hashes;
        this.rows = rows;
        this.fraction = fraction;
        this.notNull = notNull;
        this.counts = counts;
    }

    /**
     * Only the rows in which none of these is NULL.
     */
    Sample withValues(Set<Term> terms)
    {
        return new Sample(hashes, rows, fraction, terms, counts);
    }

    double population()
    {
        return groups(Set.of()).rows() / fraction;
    }

    /**
     * It is exact for a whole table. The groups that a sample missed are estimated from those that it met once and twice, after Chao and Lin.
     * That is close for groups of like sizes, and low where very many are rare.
     */
    double distinct(Collection<Term> terms)
    {
        return groups(Set.copyOf(terms)).estimate();
    }

    int bytes()
    {
        return hashes.size() * rows * Integer.BYTES + MAX_COUNTS * BYTES_PER_COUNT;
    }

    private Groups groups(Set<Term> terms)
    {
        return uncheckedCacheGet(counts, new Question(terms, notNull), () -> count(terms));
    }

    private Groups count(Set<Term> terms)
    {
        int[] kept = IntStream.range(0, rows).toArray();
        for (Term term : notNull) {
            IntArrayList column = requireNonNull(hashes.get(term));
            kept = Arrays.stream(kept).filter(row -> column.getInt(row) != NULL_HASH).toArray();
        }
        long[] combined = new long[kept.length];
        for (Term term : terms) {
            IntArrayList column = requireNonNull(hashes.get(term));
            for (int index = 0; index < kept.length; index++) {
                combined[index] = Long.rotateLeft((combined[index] + column.getInt(kept[index])) * ODD_MULTIPLIER, Integer.SIZE - 1);
            }
        }
        Long2IntOpenHashMap sizes = new Long2IntOpenHashMap();
        for (long group : combined) {
            sizes.addTo(group, 1);
        }
        double once = sizes.values().intStream().filter(size -> size == 1).count();
        double twice = sizes.values().intStream().filter(size -> size == 2).count();
        double missed = fraction >= 1 || once == 0 ? 0 : once * once / (2 * twice + once * fraction / (1 - fraction));
        return new Groups(kept.length, sizes.size() + missed);
    }
}
