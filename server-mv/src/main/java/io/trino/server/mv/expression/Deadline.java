package io.trino.server.mv.expression;

import com.google.common.base.Ticker;
import io.airlift.units.Duration;

import java.util.function.Supplier;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

/**
 * Bounds the time that a rewrite adds to the planning of one query.
 */
public final class Deadline
{
    private final Ticker ticker;
    private final long startNanos;
    private final double limitNanos;
    private final Supplier<String> reason;

    /**
     * @param reason tells the user which limit was met
     */
    public Deadline(Ticker ticker, long startNanos, Duration limit, Supplier<String> reason)
    {
        this.ticker = ticker;
        this.startNanos = startNanos;
        this.limitNanos = limit.getValue(NANOSECONDS);
        this.reason = reason;
    }

    public void check()
    {
        if (ticker.read() - startNanos >= limitNanos) {
            throw new ExpiredException(reason.get());
        }
    }

    public static final class ExpiredException
            extends RuntimeException
    {
        private ExpiredException(String reason)
        {
            super(reason);
        }
    }
}
