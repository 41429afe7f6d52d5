package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind;
import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.AUTO;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.FULL;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.INCREMENTAL;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.STOCK;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.geometricMean;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.ratio;
import static java.lang.Math.max;
import static java.util.Locale.ENGLISH;

/**
 * The suites that time {@code REFRESH} beside Trino's own connector.
 */
final class RefreshSuites
{
    private final Kind policy;
    private final Report report;
    private final Map<String, NavigableMap<Scale, Results<View, Kind>>> fixedChangeByDataset = new HashMap<>();

    RefreshSuites(Kind policy, Report report)
    {
        this.policy = policy;
        this.report = report;
    }

    void refresh(Workload workload, Change change)
    {
        Results<View, Kind> results = RefreshRace.after(change, workload, List.of(STOCK, policy), report);
        Map<View, Double> speedups = printSpeedups(title("Refresh", workload, change), workload, results);
        if (change == Change.A) {
            printMean(Maps.filterKeys(speedups, Views.NAMED::contains), "named", "20× at scale 10, and star 100×");
            Predicate<View> isChangedQuery = view -> !Views.NAMED.contains(view) && workload.sources().readsAny(view, change.tablesLosingRows());
            printMean(Maps.filterKeys(speedups, isChangedQuery::test), "changed TPC-H", "10× at scale 10, and none under 3×");
        }
        if (change == Change.FIXED) {
            printGrowth(workload, results);
        }
    }

    void first(String name, Workload workload)
    {
        String title = "First refresh of %s, scale %s".formatted(name, workload.sources().scale());
        Map<View, Double> speedups = printSpeedups(title, workload, RefreshRace.first(workload, List.of(STOCK, policy), report));
        printSlowest(speedups, "at most 1.15×, or 1.5× with a further store");
    }

    void scenario(Scenario scenario, Workload workload)
    {
        Map<View, Double> speedups = untuned(scenario.title(), workload, scenario.change());
        scenario.target().ifPresent(target -> printMean(speedups, scenario.title(), target));
    }

    /**
     * @param change of the same size at every scale
     */
    void growth(String name, Workload workload, Mutation change)
    {
        Results<View, Kind> results = RefreshRace.after(change, workload, List.of(STOCK, policy), report);
        printSpeedups(title(name, workload, change.description()), workload, results);
        printGrowth(workload, results);
    }

    Map<View, Double> untuned(String name, Workload workload, Mutation change)
    {
        Results<View, Kind> results = RefreshRace.after(change, workload, List.of(STOCK, policy), report);
        Map<View, Double> speedups = printSpeedups(title(name, workload, change.description()), workload, results);
        printSlowest(speedups, "at most 1.15×");
        return speedups;
    }

    void policy(Workload workload, Change change)
    {
        Results<View, Kind> results = RefreshRace.after(change, workload, List.of(STOCK, AUTO, INCREMENTAL, FULL), report);
        List<List<String>> rows = new ArrayList<>();
        for (View view : workload.views()) {
            Measurement stock = results.of(view, STOCK);
            Measurement auto = results.of(view, AUTO);
            Measurement incremental = results.of(view, INCREMENTAL);
            Measurement full = results.of(view, FULL);
            rows.add(List.of(
                    view.name(), stock.time(), auto.time(), incremental.time(), full.time(),
                    ratio(max(auto.timesSlowerThan(incremental), auto.timesSlowerThan(full))),
                    ratio(auto.timesSlowerThan(stock)),
                    ratio(full.timesSlowerThan(stock)),
                    auto.describeNotes()));
        }
        report.table(
                title("Policies", workload, change),
                List.of(
                        "View",
                        "Stock",
                        "AUTO",
                        "INCREMENTAL",
                        "FULL",
                        "AUTO / better (target 1.2×)",
                        "AUTO / stock (1.15×)",
                        "FULL / stock (1.15×)",
                        "AUTO chose"),
                rows);
    }

    private Map<View, Double> printSpeedups(String title, Workload workload, Results<View, Kind> results)
    {
        List<String> header = new ArrayList<>(List.of(
                "View",
                "Stock",
                "iceberg_mv",
                "Speed-up",
                "Task / server CPU s, stock",
                "Task / server CPU s, iceberg_mv",
                "MB read, stock",
                "MB read, iceberg_mv",
                "Rows read, stock",
                "Rows read, iceberg_mv",
                "Technique"));
        workload.sources().site().meter().ifPresent(meter -> header.addAll(List.of(meter.unit() + ", stock", meter.unit() + ", iceberg_mv")));
        Map<View, Double> speedups = new LinkedHashMap<>();
        List<List<String>> rows = new ArrayList<>();
        for (View view : workload.views()) {
            Measurement stock = results.of(view, STOCK);
            Measurement ours = results.of(view, policy);
            double speedup = stock.timesSlowerThan(ours);
            speedups.put(view, speedup);
            rows.add(List.of(
                    view.name(),
                    stock.time(),
                    ours.time(),
                    ratio(speedup),
                    stock.cpu(),
                    ours.cpu(),
                    stock.megabytes(),
                    ours.megabytes(),
                    stock.rows(),
                    ours.rows(),
                    ours.describeNotes(),
                    stock.describeCount(),
                    ours.describeCount())
                    .subList(0, header.size()));
        }
        report.table(title, header, rows);
        return speedups;
    }

    private void printSlowest(Map<View, Double> speedups, String target)
    {
        report.figure("Slowest against stock", ratio(1 / Collections.min(speedups.values())), target);
    }

    private void printMean(Map<View, Double> speedups, String family, String target)
    {
        if (!speedups.isEmpty()) {
            report.figure("Geometric mean of %s %s views".formatted(speedups.size(), family), ratio(geometricMean(speedups.values())), target);
        }
    }

    private void printGrowth(Workload workload, Results<View, Kind> results)
    {
        String dataset = workload.sources().dataset().name();
        NavigableMap<Scale, Results<View, Kind>> fixedChangeByScale = fixedChangeByDataset.computeIfAbsent(dataset, _ -> new TreeMap<>());
        fixedChangeByScale.put(workload.sources().scale(), results);
        Map.Entry<Scale, Results<View, Kind>> smallest = fixedChangeByScale.firstEntry();
        Map.Entry<Scale, Results<View, Kind>> largest = fixedChangeByScale.lastEntry();
        if (fixedChangeByScale.size() == 1) {
            return;
        }
        Sets.intersection(smallest.getValue().medians().rowKeySet(), largest.getValue().medians().rowKeySet()).forEach(view -> report.figure(
                "Time of %s at scale %s against scale %s".formatted(view.name(), largest.getKey(), smallest.getKey()),
                ratio(largest.getValue().of(view, policy).timesSlowerThan(smallest.getValue().of(view, policy))),
                "at most 2× from scale 1 to 10"));
    }

    private static String title(String name, Workload workload, String change)
    {
        return "%s, scale %s: %s".formatted(name, workload.sources().scale(), change);
    }

    private static String title(String suite, Workload workload, Change change)
    {
        return "%s, scale %s, change %s: %s".formatted(suite, workload.sources().scale(), change.name().toLowerCase(ENGLISH), change.description());
    }
}
