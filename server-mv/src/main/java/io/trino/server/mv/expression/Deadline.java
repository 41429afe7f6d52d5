package io.trino.server.mv.expression;

import com.google.common.base.Ticker;
import io.airlift.units.Duration;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

/**
 * Bounds the time that matching adds to the planning of one query.
 */
public final class Deadline
{
    private final Ticker ticker;
    private final long end;

    public Deadline(Ticker ticker, Duration limit)
    {
        this.ticker = ticker;
        this.end = ticker.read() + limit.roundTo(NANOSECONDS);
    }

    public void check()
    {
        if (ticker.read() - end >= 0) {
            throw new ExpiredException();
        }
    }

    public static final class ExpiredException
            extends RuntimeException {}
}
