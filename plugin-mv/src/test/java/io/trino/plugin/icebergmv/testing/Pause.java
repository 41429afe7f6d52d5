package io.trino.plugin.icebergmv.testing;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

import static com.google.common.util.concurrent.Uninterruptibles.awaitUninterruptibly;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Holds the thread that runs it until it is closed.
 */
public final class Pause
        implements Runnable, AutoCloseable
{
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
    private final CountDownLatch released = new CountDownLatch(1);

    @Override
    public void run()
    {
        reached.complete(true);
        awaitUninterruptibly(released, PATIENCE);
    }

    public void awaitReached()
    {
        assertThat(reached).succeedsWithin(PATIENCE);
    }

    /**
     * @return false if the work ended without coming here
     */
    public boolean isReachedBy(CompletableFuture<?> work)
    {
        assertThat(CompletableFuture.anyOf(reached, work)).succeedsWithin(PATIENCE);
        return reached.isDone();
    }

    @Override
    public void close()
    {
        released.countDown();
    }
}
