package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.ArrayList;
import java.util.List;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.geometricMean;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.ratio;

/**
 * Queries with rewrite off and on, side by side.
 */
final class RewriteTable
{
    private final List<Double> speedups = new ArrayList<>();
    private final List<List<String>> rows = new ArrayList<>();

    void add(String query, Measurement direct, Measurement rewritten)
    {
        speedups.add(direct.timesSlowerThan(rewritten));
        rows.add(List.of(
                query,
                direct.time(),
                rewritten.time(),
                ratio(speedups.getLast()),
                rewritten.planningTime(),
                direct.rows(),
                rewritten.rows(),
                rewritten.describeNotes()));
    }

    int size()
    {
        return rows.size();
    }

    String meanSpeedup()
    {
        return ratio(geometricMean(speedups));
    }

    void print(Report report, String title)
    {
        report.table(title, List.of("Query", "Rewrite off", "Rewrite on", "Speed-up", "Planning, on", "Rows read, off", "Rows read, on", "Views used"), rows);
    }
}
