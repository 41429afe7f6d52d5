package io.trino.plugin.icebergmv.testing;

import io.trino.spi.function.ScalarFunction;
import io.trino.spi.function.SqlType;

import java.util.concurrent.atomic.AtomicReference;

/**
 * The SQL function {@code gate(bigint)}, which returns its argument. It lets a test act in the middle of a query.
 */
public final class Gate
{
    private static final AtomicReference<Runnable> NEXT = new AtomicReference<>();

    private Gate() {}

    @ScalarFunction
    @SqlType("bigint")
    public static long gate(@SqlType("bigint") long value)
    {
        Runnable action = NEXT.getAndSet(null);
        if (action != null) {
            action.run();
        }
        return value;
    }

    public static void onNextCall(Runnable action)
    {
        NEXT.set(action);
    }

    public static Pause pauseNextCall()
    {
        Pause pause = new Pause();
        onNextCall(pause);
        return pause;
    }

    public static boolean isArmed()
    {
        return NEXT.get() != null;
    }
}
