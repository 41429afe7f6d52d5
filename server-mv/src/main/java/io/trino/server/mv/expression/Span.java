package io.trino.server.mv.expression;

import java.util.function.LongUnaryOperator;

/**
 * The times from one to another, both included, in microseconds since 1970.
 */
public record Span(long low, long high)
{
    static Span at(long time)
    {
        return new Span(time, time);
    }

    boolean isPoint()
    {
        return low == high;
    }

    Span map(LongUnaryOperator increasing)
    {
        return new Span(increasing.applyAsLong(low), increasing.applyAsLong(high));
    }
}
