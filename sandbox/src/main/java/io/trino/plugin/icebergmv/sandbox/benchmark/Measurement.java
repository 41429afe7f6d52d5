package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableSortedSet;
import io.trino.plugin.icebergmv.sandbox.QueryResult;

import java.util.List;
import java.util.Set;
import java.util.function.ToDoubleFunction;

import static com.google.common.collect.ImmutableSortedSet.toImmutableSortedSet;
import static com.google.common.math.Quantiles.median;
import static java.util.Comparator.naturalOrder;

/**
 * One run of some work, or the median of several.
 *
 * @param count of what a suite meters, such as calls to Glue or to S3
 * @param notes how the work was done: the refresh techniques, or the views used
 */
record Measurement(double seconds, long rowsRead, long count, Set<String> notes)
{
    static final Measurement NOTHING = new Measurement(0, 0, 0, Set.of());

    static Measurement of(QueryResult result)
    {
        return new Measurement(result.seconds(), result.rowsRead(), 0, Set.of());
    }

    static Measurement medianOf(List<Measurement> runs)
    {
        return new Measurement(
                medianOf(runs, Measurement::seconds),
                (long) medianOf(runs, Measurement::rowsRead),
                (long) medianOf(runs, Measurement::count),
                runs.stream().flatMap(run -> run.notes().stream()).collect(toImmutableSortedSet(naturalOrder())));
    }

    Measurement plus(Measurement other)
    {
        return new Measurement(seconds + other.seconds, rowsRead + other.rowsRead, count + other.count, notes).noting(other.notes);
    }

    Measurement noting(Iterable<String> more)
    {
        return new Measurement(seconds, rowsRead, count, ImmutableSortedSet.<String>naturalOrder().addAll(notes).addAll(more).build());
    }

    Measurement withCount(long counted)
    {
        return new Measurement(seconds, rowsRead, counted, notes);
    }

    double timesSlowerThan(Measurement other)
    {
        return seconds / other.seconds;
    }

    String time()
    {
        return seconds < 1 ? "%.1f ms".formatted(seconds * 1000) : "%.2f s".formatted(seconds);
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

    private static double medianOf(List<Measurement> runs, ToDoubleFunction<Measurement> value)
    {
        return median().compute(runs.stream().mapToDouble(value).toArray());
    }
}
