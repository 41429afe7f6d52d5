package io.trino.plugin.icebergmv.changes;

import com.google.common.util.concurrent.Uninterruptibles;
import org.apache.iceberg.util.ThreadPools;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Runs one job's tasks on a pool, and waits a moment for each. Iceberg sleeps 10 ms whenever it finds a task unfinished,
 * which is several times what a cached manifest takes. While tasks prove slow they are left to run side by side.
 */
public final class PromptExecutor
        extends AbstractExecutorService
{
    private static final long WAIT_MILLIS = 4;
    private static final int FIRST_SLOW_TASKS = 2;
    // The newest manifests come first, and may be the only ones that are not cached
    private static final int TASKS_PER_FURTHER_SLOW_TASK = 16;
    // Above the data and delete manifests that a table collects before Iceberg merges them, a hundred of each
    private static final int MAX_AWAITED_TASKS = 256;

    private final Executor pool;
    private final AtomicInteger slowTasks = new AtomicInteger();
    private final AtomicInteger tasks = new AtomicInteger();

    public PromptExecutor(Executor pool)
    {
        this.pool = pool;
    }

    public static PromptExecutor onIcebergPool()
    {
        return new PromptExecutor(ThreadPools.getWorkerPool());
    }

    @Override
    public void execute(Runnable task)
    {
        int count = tasks.incrementAndGet();
        if (count > MAX_AWAITED_TASKS || slowTasks.get() >= FIRST_SLOW_TASKS + count / TASKS_PER_FURTHER_SLOW_TASK) {
            pool.execute(task);
            return;
        }
        CountDownLatch done = new CountDownLatch(1);
        pool.execute(() -> {
            try {
                task.run();
            }
            finally {
                done.countDown();
            }
        });
        if (!Uninterruptibles.awaitUninterruptibly(done, WAIT_MILLIS, MILLISECONDS)) {
            slowTasks.incrementAndGet();
        }
    }

    // The pool belongs to another
    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow()
    {
        return List.of();
    }

    @Override
    public boolean isShutdown()
    {
        return false;
    }

    @Override
    public boolean isTerminated()
    {
        return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit)
    {
        return false;
    }
}
