package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.spi.block.Block;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.SortedRangeSet;

import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The fingerprints of the keys that a join looks for.
 */
final class WantedKeys
{
    private static final int FILTER_BITS_PER_KEY = 64;
    private static final int MIN_FILTER_WORDS = 1 << 8;
    private static final int MAX_FILTER_WORDS = 1 << 19;

    private final long[] sorted;
    private final int droppedBits;
    // A Bloom filter with two bits of one word for each key, which turns nearly all rows away in one read of the processor's cache
    private final long[] filter;
    private final int wordShift;
    private final int prefixMask;

    /**
     * @param sorted fingerprints, each shifted right by {@code droppedBits}
     */
    WantedKeys(long[] sorted, int droppedBits)
    {
        this.sorted = sorted;
        this.droppedBits = droppedBits;
        this.filter = new long[Integer.highestOneBit(Math.clamp((long) sorted.length * FILTER_BITS_PER_KEY / Long.SIZE, MIN_FILTER_WORDS, MAX_FILTER_WORDS))];
        this.wordShift = Integer.numberOfLeadingZeros(filter.length) + 1;
        this.prefixMask = prefix(-1L << droppedBits);
        for (long key : sorted) {
            int prefix = prefix(key << droppedBits);
            filter[prefix >>> wordShift] |= bitsOf(prefix);
        }
    }

    /**
     * @param keys single values, or NULL
     */
    static WantedKeys of(Domain keys)
    {
        Block bounds = ((SortedRangeSet) keys.getValues()).getSortedRanges();
        LongStream hashes = IntStream.range(0, bounds.getPositionCount() / 2)
                .mapToLong(range -> Fingerprints.add(0, bounds.getUnderlyingValueBlock(), bounds.getUnderlyingValuePosition(2 * range)));
        if (keys.isNullAllowed()) {
            hashes = LongStream.concat(hashes, LongStream.of(Fingerprints.add(0, keys.getType().createNullBlock(), 0)));
        }
        return new WantedKeys(hashes.map(Fingerprints::of).sorted().toArray(), 0);
    }

    /**
     * The highest 32 bits.
     */
    static int prefix(long fingerprint)
    {
        return (int) (fingerprint >>> (Fingerprints.BITS - Integer.SIZE));
    }

    boolean mayHavePrefix(int prefix)
    {
        long bits = bitsOf(prefix & prefixMask);
        return (filter[(prefix & prefixMask) >>> wordShift] & bits) == bits;
    }

    boolean has(long fingerprint)
    {
        return Arrays.binarySearch(sorted, fingerprint >>> droppedBits) >= 0;
    }

    // A shift takes only the lowest six bits of its distance
    private static long bitsOf(int prefix)
    {
        return (1L << prefix) | (1L << (prefix >>> 6));
    }
}
