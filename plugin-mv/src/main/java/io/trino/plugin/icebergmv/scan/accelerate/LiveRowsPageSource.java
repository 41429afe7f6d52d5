package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.plugin.icebergmv.scan.NarrowedPageSource;
import io.trino.plugin.icebergmv.scan.SelectedPositionsPageSource.Positions;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import org.roaringbitmap.longlong.LongIterator;

import java.util.OptionalLong;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * The rows of a file that are not at deleted positions. It walks the positions in step with the rows. Trino's reader looks each row up
 * among them, which costs as much as decoding it, and does so before anything else can leave the row out.
 */
final class LiveRowsPageSource
        extends NarrowedPageSource
{
    private final ConnectorPageSource source;
    private final int positionChannel;
    private final Supplier<Positions> deleted;

    /**
     * @param source rows in the order of their positions
     * @param deleted in ascending order; asked only if the source has a row
     */
    LiveRowsPageSource(ConnectorPageSource source, int positionChannel, Supplier<LongIterator> deleted)
    {
        super(source);
        this.source = source;
        this.positionChannel = positionChannel;
        this.deleted = memoize(() -> Positions.of(deleted.get()));
    }

    @Override
    protected boolean narrow(SourcePage page)
    {
        Positions gone = deleted.get();
        Block positions = page.getBlock(positionChannel);
        int rows = page.getPositionCount();
        if (gone.firstFrom(BIGINT.getLong(positions, 0)) > BIGINT.getLong(positions, rows - 1)) {
            return true;
        }
        int[] live = new int[rows];
        int count = 0;
        for (int index = 0; index < rows; index++) {
            long position = BIGINT.getLong(positions, index);
            if (gone.firstFrom(position) != position) {
                live[count++] = index;
            }
        }
        if (count > 0 && count < rows) {
            page.selectPositions(live, 0, count);
        }
        return count > 0;
    }

    @Override
    public OptionalLong getCompletedPositions()
    {
        return source.getCompletedPositions();
    }
}
