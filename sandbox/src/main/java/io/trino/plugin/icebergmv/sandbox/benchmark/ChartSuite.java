package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind;
import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.AUTO;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.INCREMENTAL;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.STOCK;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * Refresh time against the size of the change, as a table and a Mermaid chart for each view.
 */
final class ChartSuite
{
    private static final Map<Change, String> SIZES = ImmutableMap.of(
            Change.D001, "0.01%",
            Change.A, "0.1%",
            Change.D1, "1%",
            Change.D10, "10%",
            Change.D50, "50%");
    // AUTO is drawn last, on top of the line that it follows
    private static final List<Kind> LINES = List.of(STOCK, INCREMENTAL, AUTO);

    private ChartSuite() {}

    static void run(Workload workload, List<Change> chosen, Report report)
    {
        Map<String, Results<View, Kind>> bySize = new LinkedHashMap<>();
        for (Change change : Options.narrow(List.copyOf(SIZES.keySet()), chosen::contains)) {
            bySize.put(requireNonNull(SIZES.get(change)), RefreshRace.after(change, workload, LINES, report));
        }
        for (View view : workload.views()) {
            List<List<String>> rows = new ArrayList<>();
            bySize.forEach((size, results) -> rows.add(List.of(
                    size,
                    results.of(view, STOCK).time(),
                    results.of(view, INCREMENTAL).time(),
                    results.of(view, AUTO).time(),
                    results.of(view, AUTO).describeNotes())));
            report.table(
                    "Refresh time of %s against change size, scale %s".formatted(view.name(), workload.sources().scale()),
                    List.of("Orders replaced", "Stock", "INCREMENTAL", "AUTO", "AUTO chose"),
                    rows);
            report.figures().print(chart(view, bySize));
        }
    }

    private static String chart(View view, Map<String, Results<View, Kind>> bySize)
    {
        String sizes = bySize.keySet().stream().map("\"%s\""::formatted).collect(joining(", "));
        double slowest = bySize.values().stream()
                .flatMap(results -> LINES.stream().map(kind -> results.of(view, kind)))
                .mapToDouble(Measurement::seconds)
                .max().orElseThrow();
        String lines = LINES.stream()
                .map(kind -> bySize.values().stream().map(results -> number(results.of(view, kind).seconds())).collect(joining(", ", "    line [", "]")))
                .collect(joining("\n"));
        return """
               ```mermaid
               %%%%{init: {"themeVariables": {"xyChart": {"plotColorPalette": "#888888, #ff7f0e, #1f77b4"}}}}%%%%
               xychart-beta
                   title "%s: stock (grey), INCREMENTAL (orange), AUTO (blue)"
                   x-axis "Orders replaced" [%s]
                   y-axis "Seconds" 0 --> %s
               %s
               ```
               """.formatted(view.name(), sizes, number(slowest * 1.05), lines);
    }

    private static String number(double value)
    {
        return String.format(ENGLISH, "%.2f", value);
    }
}
