package io.trino.plugin.icebergmv.changes;

import com.google.common.util.concurrent.UncheckedExecutionException;
import com.google.inject.Inject;
import io.airlift.concurrent.BoundedExecutor;
import io.trino.plugin.iceberg.ForIcebergMetadata;

import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

import static io.trino.plugin.base.util.ExecutorUtil.processWithAdditionalThreads;

/**
 * Overlaps calls to the catalog or the storage that do not depend on each other.
 */
public final class SideBySide
{
    private static final int PARALLELISM = 16;

    private final ExecutorService threads;

    @Inject
    public SideBySide(@ForIcebergMetadata ExecutorService threads)
    {
        this.threads = threads;
    }

    /**
     * An executor for one job's calls.
     */
    public Executor newExecutor()
    {
        return new BoundedExecutor(threads, PARALLELISM);
    }

    /**
     * Returns once all have ended, and throws what the first to fail did. Nothing goes on after that, so the caller can clean up.
     */
    public <T> void forEach(Collection<T> inputs, Consumer<T> call)
    {
        if (inputs.size() <= 1) {
            inputs.forEach(call);
            return;
        }
        Queue<RuntimeException> failures = new ConcurrentLinkedQueue<>();
        List<Callable<Object>> calls = inputs.stream()
                .map(input -> Executors.callable(() -> {
                    try {
                        call.accept(input);
                    }
                    catch (RuntimeException e) {
                        failures.add(e);
                    }
                }))
                .toList();
        try {
            processWithAdditionalThreads(calls, newExecutor());
        }
        catch (ExecutionException e) {
            throw new UncheckedExecutionException(e.getCause());
        }
        if (!failures.isEmpty()) {
            throw failures.remove();
        }
    }
}
