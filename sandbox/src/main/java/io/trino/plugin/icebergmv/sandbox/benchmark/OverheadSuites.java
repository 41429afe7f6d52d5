package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.INCREMENTAL;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.geometricMean;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.ratio;
import static java.util.Objects.requireNonNull;

/**
 * The suites that time what the connector adds: to a refresh with next to nothing to do, and to queries with no view.
 */
final class OverheadSuites
{
    private static final String EVENTS = INCREMENTAL.schema() + ".events";
    private static final View FOUR_TABLES = new View("four_tables", Views.STAR.query());

    static final List<View> SMALL_REFRESHES = List.of(
            new View("filter", "SELECT * FROM %s WHERE kind = 1".formatted(EVENTS)),
            new View("aggregate", "SELECT kind, count(*) AS events, sum(amount) AS amount FROM %s GROUP BY kind".formatted(EVENTS)),
            FOUR_TABLES);

    private static final Map<String, String> PLAIN_QUERIES = ImmutableMap.of(
            "small table", "SELECT n_name FROM nation ORDER BY 1",
            "one order", "SELECT o_totalprice FROM orders WHERE o_orderkey = 1027",
            "scan", "SELECT l_shipmode, sum(l_quantity) FROM lineitem GROUP BY 1 ORDER BY 1",
            "join", "SELECT c_mktsegment, sum(o_totalprice) FROM customer JOIN orders ON c_custkey = o_custkey GROUP BY 1 ORDER BY 1",
            "metadata table", "SELECT count(*) FROM \"orders$files\"");

    private OverheadSuites() {}

    static void fixedCost(Workload workload, Report report)
    {
        workload.sources().reset();
        try (Contender contender = new Contender(INCREMENTAL, workload.sources())) {
            SqlClient client = contender.client();
            client.run("CREATE TABLE %s AS SELECT n %% 10 AS kind, n AS amount FROM UNNEST(sequence(1, 1000)) t(n)".formatted(EVENTS));
            List<View> views = workload.views();
            views.forEach(contender::create);
            views.forEach(contender::refresh);

            // The insert that is measured is the change that the views on its table refresh
            List<Measurement> inserts = new ArrayList<>();
            Race race = workload.race().times(10);
            Results<View, Contender> results = race.run(
                    views,
                    _ -> List.of(contender),
                    round -> {
                        if (views.contains(FOUR_TABLES)) {
                            Change.D001.apply(workload.sources(), round, () -> {});
                        }
                        inserts.add(Measurement.of(client.run("INSERT INTO %s VALUES (1, %s)".formatted(EVENTS, round))));
                    },
                    (view, _) -> contender.refresh(view),
                    round -> views.stream().filter(view -> !view.equals(FOUR_TABLES) || race.isLast(round)).forEach(contender::checkAgainstDefinition));
            Measurement insert = Measurement.medianOf(inserts.subList(race.warmUpRounds(), inserts.size()));

            List<List<String>> rows = new ArrayList<>();
            for (View view : views) {
                Measurement refresh = results.of(view, contender);
                rows.add(List.of(
                        view.name(),
                        insert.time(),
                        refresh.time(),
                        ratio(refresh.timesSlowerThan(insert)),
                        view.equals(FOUR_TABLES) ? "3×" : "1.5×",
                        refresh.planningTime(),
                        refresh.cpu(),
                        refresh.describeNotes()));
            }
            report.table(
                    "Refresh after a one-row INSERT, or after change d001 for four tables",
                    List.of("View", "INSERT", "REFRESH", "Ratio", "Target", "Planning", "Task / server CPU s", "Technique"),
                    rows);
        }
    }

    static void plainQueries(Workload workload, Report report)
    {
        Sources sources = workload.sources();
        sources.reset();
        try (SqlClient stock = sources.connect("iceberg"); SqlClient ours = sources.connect("lake")) {
            List<String> names = List.copyOf(PLAIN_QUERIES.keySet());
            SameAnswers answers = new SameAnswers();
            Results<String, SqlClient> results = workload.race().times(10).run(names, List.of(stock, ours), (name, client) -> {
                QueryResult result = client.run(requireNonNull(PLAIN_QUERIES.get(name)));
                answers.check(name, result);
                return Measurement.of(result);
            });

            List<Double> ratios = new ArrayList<>();
            List<List<String>> rows = new ArrayList<>();
            for (String name : names) {
                ratios.add(results.of(name, ours).timesSlowerThan(results.of(name, stock)));
                rows.add(List.of(name, results.of(name, stock).time(), results.of(name, ours).time(), ratio(ratios.getLast()), results.of(name, ours).rows()));
            }
            report.table("Queries on plain tables, scale " + sources.scale(), List.of("Query", "Stock", "iceberg_mv", "Ratio", "Rows read"), rows);
            report.figure("Geometric mean", ratio(geometricMean(ratios)), "at most 1.03×");
        }
    }
}
