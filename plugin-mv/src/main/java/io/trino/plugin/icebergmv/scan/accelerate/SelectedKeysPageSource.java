package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.plugin.icebergmv.scan.NarrowedPageSource;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.SortedRangeSet;

import java.util.Arrays;
import java.util.BitSet;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/**
 * The rows that have one of a list of keys, or at least those if the list is long. Trino filters rows by such a list too,
 * but forgets the result if the scan has a further condition that it cannot evaluate by columns.
 */
final class SelectedKeysPageSource
        extends NarrowedPageSource
{
    private static final int BITS_PER_KEY = 128;
    private static final int MIN_BITS = 1 << 17;
    private static final int MAX_BITS = 1 << 23;
    // With few keys, most pages have none, and one stray row would have all their columns decoded
    private static final int MAX_CONFIRMED_KEYS = 4096;

    private final int channel;
    private final boolean wantsNull;
    private final long[] wanted;
    private final BitSet likely = new BitSet();
    private final int mask;
    private long rowsSeen;

    /**
     * @param keys single values, of a type that {@link KeyRanges#hasDistances}
     */
    SelectedKeysPageSource(ConnectorPageSource source, int channel, Domain keys)
    {
        super(source);
        this.channel = channel;
        this.wantsNull = keys.isNullAllowed();
        Block bounds = ((SortedRangeSet) keys.getValues()).getSortedRanges();
        this.wanted = IntStream.range(0, bounds.getPositionCount() / 2).mapToLong(range -> keys.getType().getLong(bounds, 2 * range)).toArray();
        this.mask = Integer.highestOneBit(Math.clamp((long) wanted.length * BITS_PER_KEY, MIN_BITS, MAX_BITS)) - 1;
        Arrays.stream(wanted).forEach(key -> likely.set(bit(key)));
    }

    @Override
    protected boolean narrow(SourcePage page)
    {
        Block keys = page.getBlock(channel);
        ValueBlock values = keys.getUnderlyingValueBlock();
        boolean mayHaveNull = values.mayHaveNull();
        int[] selected = new int[page.getPositionCount()];
        rowsSeen += selected.length;
        int count = 0;
        for (int index = 0; index < selected.length; index++) {
            int position = positionInValues(keys, index);
            if (mayHaveNull && values.isNull(position) ? wantsNull : isWanted(keyAt(values, position))) {
                selected[count++] = index;
            }
        }
        if (count > 0 && count < selected.length) {
            page.selectPositions(selected, 0, count);
        }
        return count > 0;
    }

    // Tests of class let the compiler inline what a call through Block or Type would dispatch for each row
    private static int positionInValues(Block keys, int index)
    {
        if (keys instanceof DictionaryBlock dictionary) {
            return dictionary.getId(index);
        }
        return keys instanceof RunLengthEncodedBlock ? 0 : index;
    }

    // Each type that has distances is held in one of these two
    private static long keyAt(ValueBlock values, int position)
    {
        return values instanceof IntArrayBlock ints ? ints.getInt(position) : ((LongArrayBlock) values).getLong(position);
    }

    private boolean isWanted(long key)
    {
        return likely.get(bit(key)) && (wanted.length > MAX_CONFIRMED_KEYS || Arrays.binarySearch(wanted, key) >= 0);
    }

    // Dense keys differ only in their low bits, and the timestamps of whole days only in higher ones
    private int bit(long key)
    {
        return (int) (key ^ (key >>> 16)) & mask;
    }

    @Override
    public OptionalLong getCompletedPositions()
    {
        return OptionalLong.of(rowsSeen);
    }
}
