package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.INCREMENTAL;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.ratio;

/**
 * How the planning of a refresh grows with the number of the view's aggregates.
 */
final class AggregatesSuite
{
    static final int GROWTH = 10;

    private AggregatesSuite() {}

    static void run(Workload workload, int aggregates, Report report)
    {
        try (Contender contender = new Contender(INCREMENTAL, workload.sources())) {
            SqlClient client = contender.client();
            String table = INCREMENTAL.schema() + ".readings";
            client.run("CREATE TABLE %s AS %s".formatted(table, ColumnsScenario.readings(aggregates, 1, 1000)));
            List<View> views = IntStream.of(aggregates / GROWTH, aggregates)
                    .mapToObj(count -> new View(
                            "aggregates_" + count,
                            "SELECT device %% 10 AS kind, %s FROM %s GROUP BY 1".formatted(ColumnsScenario.aggregates(count), table)))
                    .toList();
            views.forEach(contender::create);
            views.forEach(contender::refresh);

            Results<View, Contender> results = workload.race().run(
                    views,
                    _ -> List.of(contender),
                    round -> {
                        client.run("INSERT INTO %s %s".formatted(table, ColumnsScenario.readings(aggregates, 1001 + round, 1001 + round)));
                        client.run("DELETE FROM %s WHERE id = %s".formatted(table, round + 1));
                    },
                    (view, _) -> contender.refresh(view),
                    _ -> {});
            views.forEach(contender::checkAgainstDefinition);

            List<List<String>> rows = new ArrayList<>();
            for (View view : views) {
                Measurement refresh = results.of(view, contender);
                rows.add(List.of(view.name(), refresh.time(), refresh.planningTime(), refresh.cpu(), refresh.describeNotes()));
            }
            report.table("Refresh of many aggregates after one row replaced", List.of("View", "REFRESH", "Planning", "Task / server CPU s", "Technique"), rows);
            report.figure(
                    "Planning of %s aggregates against %s".formatted(aggregates, aggregates / GROWTH),
                    ratio(results.of(views.getLast(), contender).planningSeconds() / results.of(views.getFirst(), contender).planningSeconds()),
                    "at most 10×");
        }
    }
}
