package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.sandbox.SqlClient;

import java.util.List;
import java.util.Map;

import static java.lang.Math.abs;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * The values of a small result that two right answers need not share to the last bit, such as sums of doubles.
 *
 * @param tolerances the relative difference that each column is allowed
 * @param valuesByRow under the text of the row's other columns, which must tell the rows apart. NaN stands for NULL
 */
record InexactValues(Map<String, Double> tolerances, Map<String, List<Double>> valuesByRow)
{
    static InexactValues of(SqlClient client, String query, String rowText, Map<String, Double> tolerances)
    {
        if (tolerances.isEmpty()) {
            return new InexactValues(tolerances, Map.of());
        }
        String columns = tolerances.keySet().stream().map("coalesce(CAST(\"%s\" AS double), nan())"::formatted).collect(joining(", "));
        ImmutableMap.Builder<String, List<Double>> values = ImmutableMap.builder();
        client.run("SELECT %s, %s FROM (%s)".formatted(rowText, columns, query)).rows()
                .forEach(row -> values.put(String.valueOf(row.getFirst()), row.stream().skip(1).map(Double.class::cast).toList()));
        return new InexactValues(tolerances, values.buildOrThrow());
    }

    void checkCloseTo(String what, InexactValues expected)
    {
        Fingerprint.checkEqual(what, valuesByRow.keySet(), expected.valuesByRow.keySet());
        List<Double> allowed = List.copyOf(tolerances.values());
        valuesByRow.forEach((row, actual) -> {
            List<Double> wanted = requireNonNull(expected.valuesByRow.get(row));
            for (int column = 0; column < allowed.size(); column++) {
                double margin = allowed.get(column) * abs(wanted.get(column));
                boolean isClose = Double.isFinite(margin) && abs(actual.get(column) - wanted.get(column)) <= margin;
                if (!isClose) {
                    Fingerprint.checkEqual("%s, in row %s".formatted(what, row), actual.get(column), wanted.get(column));
                }
            }
        });
    }
}
