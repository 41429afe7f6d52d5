package io.trino.plugin.icebergmv.scan;

import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.PeekableLongIterator;
import org.roaringbitmap.longlong.Roaring64Bitmap;

import java.io.IOException;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * The rows of a file at given positions. Pages are lazy, so one with none of them is never decoded, and reading ends after the last.
 */
final class SelectedPositionsPageSource
        implements ConnectorPageSource
{
    private final ConnectorPageSource source;
    private final int positionChannel;
    private final PeekableLongIterator wanted;

    SelectedPositionsPageSource(ConnectorPageSource source, int positionChannel, Roaring64Bitmap positions)
    {
        this.source = source;
        this.positionChannel = positionChannel;
        this.wanted = positions.getLongIterator();
    }

    @Override
    public @Nullable SourcePage getNextSourcePage()
    {
        SourcePage page = source.getNextSourcePage();
        if (page == null) {
            return null;
        }
        Block positions = page.getBlock(positionChannel);
        int count = page.getPositionCount();
        if (count == 0 || !wanted.hasNext() || wanted.peekNext() > BIGINT.getLong(positions, count - 1)) {
            return null;
        }
        int[] selected = new int[count];
        int size = 0;
        for (int index = 0; index < count; index++) {
            long position = BIGINT.getLong(positions, index);
            while (wanted.hasNext() && wanted.peekNext() < position) {
                wanted.next();
            }
            if (wanted.hasNext() && wanted.peekNext() == position) {
                wanted.next();
                selected[size++] = index;
            }
        }
        if (size == 0) {
            return null;
        }
        page.selectPositions(selected, 0, size);
        return page;
    }

    @Override
    public boolean isFinished()
    {
        return !wanted.hasNext() || source.isFinished();
    }

    @Override
    public long getCompletedBytes()
    {
        return source.getCompletedBytes();
    }

    @Override
    public long getReadTimeNanos()
    {
        return source.getReadTimeNanos();
    }

    @Override
    public Metrics getMetrics()
    {
        return source.getMetrics();
    }

    @Override
    public void close()
            throws IOException
    {
        source.close();
    }
}
