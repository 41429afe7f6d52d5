package io.trino.plugin.icebergmv.scan;

import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.SortedRangeSet;
import io.trino.spi.type.Type;

import java.util.BitSet;
import java.util.OptionalLong;

/**
 * At least the rows that have one of a list of keys. Trino filters rows by such a list too,
 * but forgets the result if the scan has a further condition that it cannot evaluate by columns.
 */
final class SelectedKeysPageSource
        extends NarrowedPageSource
{
    private static final int BITS_PER_KEY = 128;
    private static final int MAX_BITS = 1 << 23;

    private final int channel;
    private final Type type;
    private final boolean wantsNull;
    private final BitSet wanted = new BitSet();
    private final int mask;
    private long rowsSeen;

    /**
     * @param keys single values, of a type that {@link KeyRanges#hasDistances}
     */
    SelectedKeysPageSource(ConnectorPageSource source, int channel, Domain keys)
    {
        super(source);
        this.channel = channel;
        this.type = keys.getType();
        this.wantsNull = keys.isNullAllowed();
        Block bounds = ((SortedRangeSet) keys.getValues()).getSortedRanges();
        this.mask = (int) Long.highestOneBit(Math.min(MAX_BITS, (long) bounds.getPositionCount() * BITS_PER_KEY)) - 1;
        for (int low = 0; low < bounds.getPositionCount(); low += 2) {
            wanted.set(bit(type.getLong(bounds, low)));
        }
    }

    @Override
    boolean narrow(SourcePage page)
    {
        Block keys = page.getBlock(channel);
        int[] selected = new int[page.getPositionCount()];
        rowsSeen += selected.length;
        int count = 0;
        for (int index = 0; index < selected.length; index++) {
            if (keys.isNull(index) ? wantsNull : wanted.get(bit(type.getLong(keys, index)))) {
                selected[count++] = index;
            }
        }
        if (count > 0 && count < selected.length) {
            page.selectPositions(selected, 0, count);
        }
        return count > 0;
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
