package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SqlClient;

import java.util.ArrayList;
import java.util.List;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.geometricMean;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.ratio;

/**
 * Queries with rewrite off and on, side by side.
 */
final class RewriteTable
{
    private static final String LEAST_QUERY = "SELECT r_name FROM region";
    private static final int LEAST_QUERY_ROUNDS = 10;

    private final List<Double> directSeconds = new ArrayList<>();
    private final List<Double> speedups = new ArrayList<>();
    private final List<List<String>> rows = new ArrayList<>();

    void add(String query, Measurement direct, Measurement rewritten)
    {
        directSeconds.add(direct.seconds());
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

    /**
     * Times about the least that a query on any table can cost, which bounds the speed-up.
     *
     * @param direct a session with rewrite off, in a schema of TPC-H
     */
    void printFloor(Report report, Race race, SqlClient direct)
    {
        Measurement least = race.times(LEAST_QUERY_ROUNDS)
                .run(List.of(LEAST_QUERY), List.of(direct), (sql, client) -> Measurement.of(client.run(sql)))
                .of(LEAST_QUERY, direct);
        report.figures().printf(
                "- Reading a table of five rows takes %s. Were every query that quick, the mean would be %s%n",
                least.time(),
                ratio(geometricMean(directSeconds) / least.seconds()));
    }

    void print(Report report, String title)
    {
        report.table(title, List.of("Query", "Rewrite off", "Rewrite on", "Speed-up", "Planning, on", "Rows read, off", "Rows read, on", "Views used"), rows);
    }
}
