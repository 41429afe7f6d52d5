package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.math.BigDecimal;

/**
 * A scale factor, as in TPC-H and TPC-DS.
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

    String schemaOf(String generatorCatalog)
    {
        return "%s.\"sf%s\"".formatted(generatorCatalog, this);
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

    long times(long rows)
    {
        return factor.multiply(BigDecimal.valueOf(rows)).longValueExact();
    }
}
