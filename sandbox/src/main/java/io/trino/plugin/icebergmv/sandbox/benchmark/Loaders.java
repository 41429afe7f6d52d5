package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.function.IntConsumer;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/**
 * Runs many small statements side by side, since most of their time is spent waiting.
 */
final class Loaders
{
    private static final int THREADS = 4;

    private Loaders() {}

    static void inParallel(int count, Report report, IntConsumer task)
    {
        IntStream.range(0, count).boxed()
                .gather(Gatherers.mapConcurrent(THREADS, index -> {
                    task.accept(index);
                    return index + 1;
                }))
                .filter(done -> done % 100 == 0)
                .forEach(done -> report.progress("%s of %s".formatted(done, count)));
    }
}
