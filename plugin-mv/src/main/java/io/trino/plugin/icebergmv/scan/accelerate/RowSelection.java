package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.plugin.icebergmv.scan.SelectedPositionsPageSource;

import java.util.BitSet;
import java.util.function.LongPredicate;

import static com.google.common.base.Verify.verify;
import static java.lang.Math.toIntExact;

/**
 * Some of a split's rows.
 *
 * @param rows counted from {@code firstPosition}
 */
record RowSelection(long firstPosition, BitSet rows)
        implements SelectedPositionsPageSource.Positions
{
    @Override
    public long firstFrom(long position)
    {
        int row = rows.nextSetBit(toIntExact(Math.max(0, position - firstPosition)));
        return row < 0 ? NONE : firstPosition + row;
    }

    boolean isOnly(LongPredicate positions)
    {
        return rows.stream().allMatch(row -> positions.test(firstPosition + row));
    }

    /**
     * Drops the rows that another selection from the same split lacks.
     */
    RowSelection retain(RowSelection other)
    {
        verify(firstPosition == other.firstPosition, "The selections are from different splits");
        rows.and(other.rows);
        return this;
    }
}
