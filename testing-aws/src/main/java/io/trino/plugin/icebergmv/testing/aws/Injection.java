package io.trino.plugin.icebergmv.testing.aws;

import java.util.function.Predicate;

/**
 * A fault that awaits its calls. Closing disarms it.
 */
public final class Injection
        implements AutoCloseable
{
    private final Predicate<GlueCall> target;
    private final GlueFault fault;
    private int remaining;
    private int hits;

    Injection(Predicate<GlueCall> target, int times, GlueFault fault)
    {
        this.target = target;
        this.remaining = times;
        this.fault = fault;
    }

    public synchronized int hits()
    {
        return hits;
    }

    @Override
    public synchronized void close()
    {
        remaining = 0;
    }

    synchronized boolean claim(GlueCall call)
    {
        if (remaining == 0 || !target.test(call)) {
            return false;
        }
        remaining--;
        hits++;
        return true;
    }

    GlueFault fault()
    {
        return fault;
    }
}
