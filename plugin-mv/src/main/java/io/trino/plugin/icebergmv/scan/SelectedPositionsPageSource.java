package io.trino.plugin.icebergmv.scan;

import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.util.function.Supplier;
import java.util.stream.IntStream;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * The rows of a file at given positions. Reading ends after the last.
 */
public final class SelectedPositionsPageSource
        extends NarrowedPageSource
{
    private final int positionChannel;
    private final Supplier<Roaring64NavigableMap> wanted;
    private boolean pastLast;

    /**
     * @param wanted asked only if the source has a row
     */
    public SelectedPositionsPageSource(ConnectorPageSource source, int positionChannel, Supplier<Roaring64NavigableMap> wanted)
    {
        super(source);
        this.positionChannel = positionChannel;
        this.wanted = memoize(wanted::get);
    }

    @Override
    protected boolean narrow(SourcePage page)
    {
        Roaring64NavigableMap selection = wanted.get();
        Block positions = page.getBlock(positionChannel);
        long first = BIGINT.getLong(positions, 0);
        long last = BIGINT.getLong(positions, page.getPositionCount() - 1);
        long wantedThroughLast = selection.rankLong(last);
        long wantedInPage = wantedThroughLast - (first == 0 ? 0 : selection.rankLong(first - 1));
        pastLast = wantedThroughLast == selection.getLongCardinality();
        if (wantedInPage == 0) {
            return false;
        }
        if (wantedInPage <= last - first) {
            int[] selected = IntStream.range(0, page.getPositionCount()).filter(index -> selection.contains(BIGINT.getLong(positions, index))).toArray();
            page.selectPositions(selected, 0, selected.length);
        }
        return true;
    }

    @Override
    public boolean isFinished()
    {
        return pastLast || super.isFinished();
    }
}
