package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.math.BigDecimal;

/**
 * A TPC-H scale factor.
 */
record Scale(BigDecimal factor)
        implements Comparable<Scale>
{
    static final Scale TINY = new Scale(new BigDecimal("0.01"));

    Scale
    {
        factor = factor.stripTrailingZeros();
        if (factor.signum() <= 0 || factor.scale() > 2) {
            throw new IllegalArgumentException("a scale is a positive multiple of 0.01");
        }
    }

    String schema()
    {
        return "tpch_sf" + toString().replace('.', '_');
    }

    long orders()
    {
        return times(1_500_000);
    }

    long customers()
    {
        return times(150_000);
    }

    @Override
    public int compareTo(Scale other)
    {
        return factor.compareTo(other.factor);
    }

    @Override
    public String toString()
    {
        return factor.toPlainString();
    }

    private long times(long rows)
    {
        return factor.multiply(BigDecimal.valueOf(rows)).longValueExact();
    }
}
