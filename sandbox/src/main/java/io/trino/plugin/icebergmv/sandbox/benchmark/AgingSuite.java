package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.FULL;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.INCREMENTAL;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.ratio;
import static java.util.stream.Collectors.joining;

/**
 * Reading a view after many incremental refreshes, against one just built.
 */
final class AgingSuite
{
    private AgingSuite() {}

    static void run(Workload workload, int rounds, Report report)
    {
        workload.sources().reset();
        try (Contender aged = new Contender(INCREMENTAL, workload.sources()); Contender fresh = new Contender(FULL, workload.sources())) {
            Map<View, Measurement> refreshes = age(workload, rounds, report, aged);
            Map<View, String> columns = new HashMap<>();
            for (View view : workload.views()) {
                fresh.create(view);
                fresh.refresh(view);
                Fingerprint expected = Fingerprint.ofDefinition(workload.sources().client(), view);
                aged.check(view, expected);
                fresh.check(view, expected);
                columns.put(view, expected.columns().stream().map("checksum(\"%s\")"::formatted).collect(joining(", ")));
            }

            Results<View, Contender> results = workload.race().times(5).run(workload.views(), List.of(fresh, aged), (view, contender) ->
                    Measurement.of(contender.client().run("SELECT %s FROM %s".formatted(columns.get(view), contender.name(view)))));

            List<List<String>> rows = new ArrayList<>();
            for (View view : workload.views()) {
                Measurement before = results.of(view, fresh);
                Measurement after = results.of(view, aged);
                Measurement total = refreshes.getOrDefault(view, Measurement.NOTHING);
                rows.add(List.of(view.name(), before.time(), after.time(), ratio(after.timesSlowerThan(before)), total.time(), total.describeNotes()));
            }
            report.table(
                    "Reading every column after %s refreshes of change a, scale %s".formatted(rounds, workload.sources().scale()),
                    List.of("View", "Newly built", "Aged", "Aged / new (target 1.2×)", "All refreshes", "Techniques"),
                    rows);
        }
    }

    private static Map<View, Measurement> age(Workload workload, int rounds, Report report, Contender contender)
    {
        workload.views().forEach(contender::create);
        workload.views().forEach(contender::refresh);
        Map<View, Measurement> totals = new HashMap<>();
        for (int round = 0; round < rounds; round++) {
            if (round % 10 == 0) {
                report.progress("Refresh %s of %s".formatted(round + 1, rounds));
            }
            Change.A.apply(workload.sources(), round, () -> {});
            workload.views().forEach(view -> totals.merge(view, contender.refresh(view), Measurement::plus));
        }
        return totals;
    }
}
