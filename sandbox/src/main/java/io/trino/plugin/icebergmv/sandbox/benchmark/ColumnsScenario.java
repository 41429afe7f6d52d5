package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.benchmark.Dataset.Table;
import io.trino.plugin.icebergmv.sandbox.benchmark.Turnover.Facts;

import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

import static java.util.stream.Collectors.joining;

/**
 * Views with many columns: one that keeps a table's rows, and one with an aggregate of each column.
 */
final class ColumnsScenario
{
    // The rest are measures
    static final int KEY_COLUMNS = 2;

    private record Measure(String type, String aggregate) {}

    private static final List<Measure> MEASURES = List.of(
            new Measure("bigint", "sum"),
            new Measure("decimal(12, 2)", "sum"),
            new Measure("varchar", "count"),
            new Measure("decimal(12, 2)", "avg"));

    private ColumnsScenario() {}

    static Scenario at(Scale scale, int columns)
    {
        int count = columns - KEY_COLUMNS;
        String names = measures(count, (index, _) -> "m" + index);
        Table readings = Table.of("readings", readings(count, 1, scale.times(200_000)));
        return new Scenario(
                columns + " columns",
                new Dataset("columns_" + columns, scale, List.of(readings)),
                List.of(
                        new View("many_columns", "SELECT * FROM readings WHERE device % 2 = 0"),
                        new View("many_aggregates", "SELECT device, count(*) AS readings, %s FROM readings GROUP BY device".formatted(aggregates(count)))),
                new Turnover(List.of(List.of(new Facts("readings", "id", "${key}, device, " + names)))));
    }

    static String readings(int measures, long firstId, long lastId)
    {
        String values = measures(measures, (index, measure) -> "CAST(id * %s %% 100003 AS %s) AS m%s".formatted(7919 + index * 104, measure.type(), index));
        return "SELECT id, id %% 10000 AS device, %s FROM TABLE(sequence(%s, %s)) t(id)".formatted(values, firstId, lastId);
    }

    static String aggregates(int measures)
    {
        return measures(measures, (index, measure) -> "%1$s(m%2$s) AS m%2$s".formatted(measure.aggregate(), index));
    }

    private static String measures(int count, BiFunction<Integer, Measure, String> column)
    {
        return IntStream.range(0, count).mapToObj(index -> column.apply(index, MEASURES.get(index % MEASURES.size()))).collect(joining(", "));
    }
}
