package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SandboxException;
import io.trino.plugin.icebergmv.sandbox.SqlClient;

import java.util.List;
import java.util.Map;

import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.joining;

/**
 * Stands for the rows of a query, in any order, without bringing them to the client.
 */
record Fingerprint(List<String> columns, String countAndChecksum, InexactValues inexactValues)
{
    // Trino refuses a call with more than 127
    private static final int ARGUMENTS_PER_CALL = 100;

    static Fingerprint of(SqlClient client, String query, Map<String, Double> tolerances)
    {
        List<String> columns = client.run("SELECT * FROM (%s) LIMIT 0".formatted(query)).columns();
        // The hash of a ROW is linear in its fields, so its checksum would miss values that moved between rows
        List<String> texts = columns.stream().filter(not(tolerances::containsKey)).map("coalesce(CAST(\"%s\" AS varchar), 'NULL')"::formatted).toList();
        String row = Lists.partition(texts, ARGUMENTS_PER_CALL).stream()
                .map(part -> "concat_ws('|', %s)".formatted(String.join(", ", part)))
                .collect(joining(" || '|' || "));
        QueryResult result = client.run("SELECT format('%%s rows with checksum %%s', count(*), to_hex(checksum(%s))) FROM (%s)".formatted(row, query));
        return new Fingerprint(columns, result.onlyValue(), InexactValues.of(client, query, row, tolerances));
    }

    static Fingerprint ofDefinition(SqlClient client, View view)
    {
        return of(client, view.queryOnTables(), view.tolerances());
    }

    void checkMatches(String what, Fingerprint expected)
    {
        checkEqual(what, columns, expected.columns);
        checkEqual(what, countAndChecksum, expected.countAndChecksum);
        inexactValues.checkCloseTo(what, expected.inexactValues);
    }

    static void checkEqual(String what, Object actual, Object expected)
    {
        if (!actual.equals(expected)) {
            throw new SandboxException("Wrong result from %s: expected %s, but got %s".formatted(what, expected, actual));
        }
    }
}
