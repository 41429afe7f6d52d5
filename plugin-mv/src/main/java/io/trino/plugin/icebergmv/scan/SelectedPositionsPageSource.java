package io.trino.plugin.icebergmv.scan;

import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import org.roaringbitmap.longlong.LongIterator;

import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * The rows of a file at given positions. Reading ends after the last.
 */
public class SelectedPositionsPageSource
        extends NarrowedPageSource
{
    private final int positionChannel;
    private final Supplier<Positions> wanted;
    private long next = -1;

    public interface Positions
    {
        long NONE = Long.MAX_VALUE;

        /**
         * The lowest that is not below this one, or {@link #NONE}. The arguments of successive calls never fall.
         */
        long firstFrom(long position);

        static Positions of(LongIterator ascending)
        {
            return new Positions()
            {
                private long next = -1;

                @Override
                public long firstFrom(long position)
                {
                    while (next < position) {
                        next = ascending.hasNext() ? ascending.next() : NONE;
                    }
                    return next;
                }
            };
        }
    }

    /**
     * @param source rows in the order of their positions
     * @param wanted asked only if the source has a row
     */
    public SelectedPositionsPageSource(ConnectorPageSource source, int positionChannel, Supplier<Positions> wanted)
    {
        super(source);
        this.positionChannel = positionChannel;
        this.wanted = memoize(wanted::get);
    }

    @Override
    protected boolean narrow(SourcePage page)
    {
        Positions selection = wanted.get();
        Block positions = page.getBlock(positionChannel);
        int rows = page.getPositionCount();
        long first = BIGINT.getLong(positions, 0);
        long last = BIGINT.getLong(positions, rows - 1);
        next = next < first ? selection.firstFrom(first) : next;
        int count = 0;
        if (next <= last) {
            // Equality deletes leave gaps
            boolean isConsecutive = last - first == rows - 1;
            int[] selected = new int[rows];
            for (int index = 0; next <= last; next = selection.firstFrom(next + 1)) {
                index = isConsecutive ? (int) (next - first) : indexFrom(positions, index, next);
                if (isConsecutive || BIGINT.getLong(positions, index) == next) {
                    selected[count++] = index;
                }
            }
            if (count > 0 && count < rows) {
                page.selectPositions(selected, 0, count);
            }
        }
        return count > 0;
    }

    private static int indexFrom(Block positions, int start, long position)
    {
        int index = start;
        while (BIGINT.getLong(positions, index) < position) {
            index++;
        }
        return index;
    }

    @Override
    public boolean isFinished()
    {
        return next == Positions.NONE || super.isFinished();
    }
}
