package io.trino.plugin.icebergmv.function;

import io.trino.metadata.InternalFunctionBundle;
import io.trino.plugin.icebergmv.IcebergMvPlugin;
import io.trino.plugin.icebergmv.common.semantics.StateFunctions;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.function.FunctionMetadata;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The functions give what Trino's own do, for each type.
 */
final class TestStateFunctions
{
    private static final List<String> ORDERED = List.of(
            "true, false",
            "TINYINT '-128', TINYINT '127', TINYINT '0'",
            "-9223372036854775808, 9223372036854775807, 0, -1",
            "1.50, -1.50, 0.00",
            "DECIMAL '-18446744073709551617', DECIMAL '18446744073709551615', DECIMAL '-1', DECIMAL '1', DECIMAL '9223372036854775808'",
            "nan(), infinity(), -infinity(), 0e0, -4.9e-324, -2e0, -1e0, 1e0",
            "CAST(nan() AS real), REAL '-1.5', REAL '-2.5', REAL '0.1'",
            "'', 'a', 'a ', U&'a\\0000', U&'a\\0001', U&'a\\0000b', 'é', 'longer than a head', 'longer than a head too'",
            "X'', X'00', X'0000', X'01', X'0100', X'02', X'FF', X'FFFFFFFFFFFFFFFFFF'",
            "DATE '1900-01-01', DATE '2024-01-01'",
            "TIME '00:00:00.000000000001', TIME '23:00:00'",
            "TIMESTAMP '1960-01-01 00:00:00.000001', TIMESTAMP '2024-01-01 00:00:00'",
            "TIMESTAMP '1960-01-01 00:00:00.000000001', TIMESTAMP '1960-01-01 00:00:00.000000002', TIMESTAMP '2024-01-01 00:00:00'",
            "TIMESTAMP '2024-01-01 01:00:00 Asia/Tokyo', TIMESTAMP '2024-01-01 00:00:00 UTC', TIMESTAMP '1960-01-01 00:00:00 -05:00'",
            "TIMESTAMP '2024-01-01 09:00:00.000001 Asia/Tokyo', TIMESTAMP '2024-01-01 00:00:00.000002 UTC', TIMESTAMP '1960-01-01 00:00:00 -05:00'",
            "INTERVAL '1' DAY, INTERVAL '-1' SECOND",
            "UUID '00000000-0000-0000-8000-000000000001', UUID 'ff000000-0000-0000-0000-000000000000', UUID '00000000-0000-0000-0000-0000000000ff'",
            "ARRAY[], ARRAY[1], ARRAY[1, NULL], ARRAY[1, 2], ARRAY[NULL], ARRAY[2]",
            "ROW('a', 2), ROW('a', NULL), ROW('ab', 1), ROW(NULL, 0)",
            "ROW(-0e0, 3), ROW(0e0, 2), ROW(-0e0, 1), ROW(nan(), 0), ROW(NULL, 0)",
            "ROW(TIMESTAMP '2024-01-01 09:00:00 Asia/Tokyo', 2), ROW(TIMESTAMP '2024-01-01 00:00:00 UTC', 1), ROW(TIMESTAMP '2024-01-01 00:00:00 UTC', 3)");
    private static final List<String> UNORDERED = List.of(
            "CAST('a' AS char(3)), CAST('b c' AS char(3))",
            "JSON '[1]', JSON 'null'",
            "IPADDRESS '10.0.0.1', IPADDRESS '::1'",
            "map(ARRAY['b', 'a'], ARRAY[NULL, -0e0]), map()");

    @Test
    void testEachIsHiddenAndClassified()
    {
        InternalFunctionBundle.InternalFunctionBundleBuilder bundle = InternalFunctionBundle.builder();
        new IcebergMvPlugin().getFunctions().stream()
                .filter(type -> type.getPackage().equals(getClass().getPackage()))
                .forEach(bundle::functions);
        Collection<FunctionMetadata> functions = bundle.build().getFunctions();
        assertThat(functions).allMatch(FunctionMetadata::isHidden);
        assertThat(functions.stream().map(FunctionMetadata::getCanonicalName).distinct()).containsExactlyInAnyOrderElementsOf(StateFunctions.names());
    }

    @Test
    void testValuesAreRankedAsByTrino()
    {
        Lake lake = new Lake().inOneTask();
        Stream.concat(ORDERED.stream(), UNORDERED.stream()).parallel().forEach(values -> {
            List<String> own = new ArrayList<>(List.of(winners("\"$mv_ranking_by\"(x, n, 20)")));
            List<String> expected = new ArrayList<>(List.of("array_agg(x ORDER BY n)"));
            if (ORDERED.contains(values)) {
                String ranking = values.startsWith("ROW") ? "\"$mv_ranking_by\"(x, x, %s)" : "\"$mv_ranking\"(x, %s)";
                own.addAll(List.of(winners(ranking.formatted(20)), winners(ranking.formatted(-20))));
                expected.addAll(List.of("min(x, 20)", "max(x, 20)"));
            }
            String query = "SELECT %s, %s FROM UNNEST(transform(ARRAY[%s, NULL], x -> ROW(x))) WITH ORDINALITY AS t (x, n)";
            List<String> results = lake.query(query.formatted(String.join(", ", own), String.join(", ", expected), values))
                    .getMaterializedRows().getFirst().getFields().stream()
                    .map(ranked -> Arrays.deepToString(((List<?>) ranked).toArray()))
                    .toList();
            assertThat(results.subList(0, own.size())).isEqualTo(results.subList(own.size(), results.size()));
        });
    }

    @Test
    void testSketchesCountAsByTrino()
    {
        Lake lake = Lake.incremental().inOneTask();
        List<String> calls = new ArrayList<>();
        for (String value : List.of(
                "n > 0",
                "CAST(n AS integer)",
                "n / 7e0",
                "CAST(n AS real)",
                "CAST(n AS decimal(30, 2))",
                "CAST(n AS varchar)",
                "CAST(CAST(n AS varchar) AS char(9))",
                "from_unixtime(n, 'UTC')",
                "ARRAY[n, NULL]",
                "ROW(n, 'a')",
                "map(ARRAY[n], ARRAY[1])")) {
            calls.add("approx_distinct(%s) AS c%s".formatted(value, calls.size()));
        }
        for (String error : List.of("0.0040625", "0.01625", "0.065", "0.26")) {
            calls.add("approx_distinct(n, %s) AS c%s".formatted(error, calls.size()));
        }
        String rows = "SELECT IF(n %% 100 = 0, 1, 2) AS k, n FROM UNNEST(sequence(%s, %s)) AS numbers (n)";
        lake.run("CREATE TABLE t AS " + rows.formatted(0, 4999));
        Lake.View view = lake.createView("SELECT k, %s, cardinality(approx_set(n)) AS of_set FROM t GROUP BY k".formatted(String.join(", ", calls)));
        lake.run("INSERT INTO t " + rows.formatted(4000, 8999));
        view.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testBadArgumentsAreNamed()
    {
        Lake lake = new Lake().inOneTask();
        lake.assertFails("SELECT \"$mv_ranking\"(1, 0)").hasMessageContaining("1 to 1000 entries");
        lake.assertFails("SELECT \"$mv_ranking\"(color('red'), 1)").hasMessageContaining("cannot be ranked");
        lake.assertFails("SELECT \"$mv_distinct_sketch\"(BIGINT '1', 1e0)").hasMessageContaining("standard error");
        lake.assertFails("SELECT \"$mv_digest\"(nan(), 1e0)").hasMessageContaining("only finite values");
        lake.assertFails("SELECT \"$mv_digest\"(9007199254740993, 1e0)").hasMessageContaining("holds exactly");
        lake.assertFails("SELECT \"$mv_percentile\"(\"$mv_digest\"(1e0, 1e0), 2e0)").hasMessageContaining("from 0 to 1");
    }

    @Test
    void testForgedStateIsRefusedBeforeItCostsMuch()
    {
        Lake lake = new Lake().inOneTask();
        lake.assertFails("SELECT \"$mv_comoment\"(1, b, b, b) FROM (VALUES lpad(X'', 4001, X'01')) AS t (b)").hasMessageContaining("at most 160 digits");
        lake.assertFails("SELECT \"$mv_merge_rankings\"(NULL, lpad(X'', 20002, X'00'), NULL, 1, 1)").hasMessageContaining("1 to 1000 entries");
        String digest = "substr(\"$mv_digest\"(1e0, 1e0), 1, 33) || X'00001000'";
        lake.assertFails("SELECT \"$mv_percentile\"(%s, 0.5e0)".formatted(digest)).hasMessageContaining("number of centroids");
        lake.assertFails("SELECT \"$mv_merge_digests\"(\"$mv_digest\"(1e0, 1e0), %s)".formatted(digest)).hasMessageContaining("number of centroids");
    }

    @Test
    void testWidestSumIsAccepted()
    {
        new Lake().inOneTask().assertRows(
                "SELECT is_infinite(\"$mv_round_sum\"(\"$mv_exact_sum\"(x, x))) FROM (VALUES 4.9e-324, 1.7e308, 1.7e308) AS t (x)",
                "true");
    }

    private static String winners(String ranking)
    {
        return "\"$mv_winners\"(%s, 20, array_agg(x))".formatted(ranking);
    }
}
