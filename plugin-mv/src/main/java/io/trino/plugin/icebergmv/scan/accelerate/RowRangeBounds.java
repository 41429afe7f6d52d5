package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.collect.ImmutableList;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;

import java.util.BitSet;
import java.util.List;

import static io.trino.spi.type.BigintType.BIGINT;
import static java.lang.Math.toIntExact;

/**
 * The bounds of a key column in each range of a split's rows. A file records them only for row groups, which can hold millions of rows.
 */
record RowRangeBounds(List<RowRange> ranges)
{
    /**
     * @param least above {@code greatest} if every key is NULL
     */
    record RowRange(long firstPosition, long lastPosition, long least, long greatest, boolean hasNull)
    {
        long rows()
        {
            return lastPosition - firstPosition + 1;
        }

        boolean mayHold(Domain keys)
        {
            if (hasNull && keys.isNullAllowed()) {
                return true;
            }
            return least <= greatest && keys.getValues().overlaps(ValueSet.ofRanges(Range.range(keys.getType(), least, true, greatest, true)));
        }
    }

    /**
     * @param rows each row's key, of a type that {@link KeyRanges#hasDistances}, and its position in the file
     */
    static RowRangeBounds read(ConnectorPageSource rows, Type type)
    {
        ImmutableList.Builder<RowRange> ranges = ImmutableList.builder();
        while (!rows.isFinished()) {
            SourcePage page = rows.getNextSourcePage();
            if (page != null && page.getPositionCount() > 0) {
                ranges.add(boundsOf(type, page.getBlock(0), page.getBlock(1)));
            }
        }
        return new RowRangeBounds(ranges.build());
    }

    RowSelection select(Domain keys)
    {
        long first = ranges.isEmpty() ? 0 : ranges.getFirst().firstPosition();
        BitSet rows = new BitSet();
        ranges.stream()
                .filter(range -> range.mayHold(keys))
                .forEach(range -> rows.set(toIntExact(range.firstPosition() - first), toIntExact(range.lastPosition() + 1 - first)));
        return new RowSelection(first, rows);
    }

    /**
     * Whether a key lies within the bounds of few of the rows. It does too where several writers' ordered runs are mixed.
     */
    boolean areInOrder()
    {
        List<RowRange> withKeys = ranges.stream().filter(range -> range.least() <= range.greatest()).toList();
        double width = (double) withKeys.stream().mapToLong(RowRange::greatest).max().orElse(0) - withKeys.stream().mapToLong(RowRange::least).min().orElse(0);
        double rowsAtKey = withKeys.stream().mapToDouble(range -> range.rows() * ((double) range.greatest() - range.least())).sum() / Math.max(1, width);
        return rowsAtKey <= ranges.stream().mapToLong(RowRange::rows).sum() / 2.0;
    }

    private static RowRange boundsOf(Type type, Block keys, Block positions)
    {
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        boolean hasNull = false;
        for (int index = 0; index < keys.getPositionCount(); index++) {
            if (keys.isNull(index)) {
                hasNull = true;
            }
            else {
                long key = type.getLong(keys, index);
                least = Math.min(least, key);
                greatest = Math.max(greatest, key);
            }
        }
        return new RowRange(BIGINT.getLong(positions, 0), BIGINT.getLong(positions, positions.getPositionCount() - 1), least, greatest, hasNull);
    }
}
