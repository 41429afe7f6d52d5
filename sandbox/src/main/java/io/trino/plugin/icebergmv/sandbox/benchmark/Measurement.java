package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableSortedSet;
import io.trino.plugin.icebergmv.sandbox.QueryResult;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.ToDoubleFunction;

import static com.google.common.collect.ImmutableSortedSet.toImmutableSortedSet;
import static com.google.common.math.Quantiles.median;
import static java.util.Comparator.naturalOrder;

/**
 * One run of some work, or the median of several.
 *
 * @param serverCpuSeconds of the whole process, where a suite meters it
 * @param count of what a suite meters, such as calls to Glue or to S3
 * @param notes how the work was done: the refresh techniques, or the views used
 */
record Measurement(
        double seconds,
        double planningSeconds,
        double taskCpuSeconds,
        double serverCpuSeconds,
        long rowsRead,
        long bytesRead,
        long count,
        Set<String> notes)
{
    static final Measurement NOTHING = new Measurement(0, 0, 0, 0, 0, 0, 0, Set.of());

    static Measurement of(QueryResult result)
    {
        return new Measurement(
                result.seconds(),
                inSeconds(result.planning()),
                inSeconds(result.taskCpu()),
                0,
                result.rowsRead(),
                result.bytesRead(),
                0,
                Set.of());
    }

    static Measurement medianOf(List<Measurement> runs)
    {
        return new Measurement(
                medianOf(runs, Measurement::seconds),
                medianOf(runs, Measurement::planningSeconds),
                medianOf(runs, Measurement::taskCpuSeconds),
                medianOf(runs, Measurement::serverCpuSeconds),
                (long) medianOf(runs, Measurement::rowsRead),
                (long) medianOf(runs, Measurement::bytesRead),
                (long) medianOf(runs, Measurement::count),
                runs.stream().flatMap(run -> run.notes().stream()).collect(toImmutableSortedSet(naturalOrder())));
    }

    Measurement plus(Measurement other)
    {
        return new Measurement(
                seconds + other.seconds,
                planningSeconds + other.planningSeconds,
                taskCpuSeconds + other.taskCpuSeconds,
                serverCpuSeconds + other.serverCpuSeconds,
                rowsRead + other.rowsRead,
                bytesRead + other.bytesRead,
                count + other.count,
                notes)
                .noting(other.notes);
    }

    Measurement noting(Iterable<String> more)
    {
        Set<String> all = ImmutableSortedSet.<String>naturalOrder().addAll(notes).addAll(more).build();
        return new Measurement(seconds, planningSeconds, taskCpuSeconds, serverCpuSeconds, rowsRead, bytesRead, count, all);
    }

    Measurement withCount(long counted)
    {
        return new Measurement(seconds, planningSeconds, taskCpuSeconds, serverCpuSeconds, rowsRead, bytesRead, counted, notes);
    }

    Measurement withServerCpu(Duration cpu)
    {
        return new Measurement(seconds, planningSeconds, taskCpuSeconds, inSeconds(cpu), rowsRead, bytesRead, count, notes);
    }

    double timesSlowerThan(Measurement other)
    {
        return seconds / other.seconds;
    }

    String time()
    {
        return describeTime(seconds);
    }

    String planningTime()
    {
        return describeTime(planningSeconds);
    }

    String cpu()
    {
        return "%.2f / %.2f".formatted(taskCpuSeconds, serverCpuSeconds);
    }

    String megabytes()
    {
        return "%,.1f".formatted(bytesRead / 1e6);
    }

    String rows()
    {
        return "%,d".formatted(rowsRead);
    }

    String describeCount()
    {
        return "%,d".formatted(count);
    }

    String describeNotes()
    {
        return notes.isEmpty() ? "none" : String.join(", ", notes);
    }

    private static String describeTime(double seconds)
    {
        return seconds < 1 ? "%.1f ms".formatted(seconds * 1000) : "%.2f s".formatted(seconds);
    }

    private static double inSeconds(Duration duration)
    {
        return duration.toNanos() / 1e9;
    }

    private static double medianOf(List<Measurement> runs, ToDoubleFunction<Measurement> value)
    {
        return median().compute(runs.stream().mapToDouble(value).toArray());
    }
}
