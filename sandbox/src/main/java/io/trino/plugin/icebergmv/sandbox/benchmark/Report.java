package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.TextTable;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Collection;
import java.util.List;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Figures as Markdown on one stream, and progress on another.
 */
record Report(PrintStream figures, PrintStream progress)
{
    private static final PrintStream NOWHERE = new PrintStream(OutputStream.nullOutputStream(), false, UTF_8);
    static final Report SILENT = new Report(NOWHERE, NOWHERE);

    void progress(String message)
    {
        progress.println("... " + message);
    }

    void table(String title, List<String> header, List<List<String>> rows)
    {
        figures.printf("%n## %s%n%n%s%n%n", title, TextTable.format(header, rows));
    }

    void figure(String measure, String value, String target)
    {
        figures.printf("- %s: %s (target: %s)%n", measure, value, target);
    }

    static String ratio(double value)
    {
        return value < 10 ? "%.2f×".formatted(value) : "%.1f×".formatted(value);
    }

    static double geometricMean(Collection<Double> values)
    {
        return Math.exp(values.stream().mapToDouble(Math::log).average().orElseThrow());
    }
}
