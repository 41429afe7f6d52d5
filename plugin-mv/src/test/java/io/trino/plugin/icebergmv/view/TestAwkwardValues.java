package io.trino.plugin.icebergmv.view;

import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static java.util.stream.Collectors.joining;

/**
 * Values that a file format, a partition or a statistic would alter or hide. The oracle reads no file.
 */
final class TestAwkwardValues
{
    private static final String VALUES = """
            SELECT id,
                ARRAY[-0e0, 0e0, nan(), infinity(), -infinity(), -5e0][id] AS d,
                ARRAY[REAL '0', REAL '-0', REAL '1', CAST(nan() AS real), NULL, CAST(infinity() AS real)][id] AS r,
                ARRAY[TIMESTAMP '1969-12-31 23:59:59.5', TIMESTAMP '1960-01-01 00:00:00.999999', TIMESTAMP '1960-01-01 10:00:00',
                    TIMESTAMP '1500-03-01 01:02:03',
                    TIMESTAMP '1959-12-31 10:00:00', TIMESTAMP '2020-01-01 00:00:00'][id] AS ts,
                ARRAY[TIMESTAMP '1969-12-31 23:59:59.999999 UTC', TIMESTAMP '1960-05-05 10:00:00.000500 UTC', NULL, TIMESTAMP '0001-01-01 00:00:00 UTC',
                    TIMESTAMP '1970-01-01 00:00:00 UTC', TIMESTAMP '9999-12-31 23:59:59.999999 UTC'][id] AS tz,
                DATE '1582-10-01' + INTERVAL '3' DAY * id AS day,
                CAST(ROW(ARRAY[0e0, -0e0, 1e0, NULL, 0e0, -0e0][id], ARRAY[TIMESTAMP '1969-12-31 23:59:58.000001' + INTERVAL '1' SECOND * id])
                    AS row(d double, "the times" array(timestamp(6)))) AS nested,
                map(slice(ARRAY[VARCHAR 'z', 'b', 'y', 'a', 'x', 'c'], 1, id), sequence(1, id)) AS entries,
                -9223372036854775808 + id AS low
            FROM %s
            """;
    private static final String COLUMNS = "id, d, r, ts, tz, day, nested, map_keys(entries), low";
    private static final List<String> FILTERS = List.of(
            "d >= 0", "d = 0", "d <= -0e0", "d < 0", "d > 1", "d IN (0e0, -5e0)", "r = REAL '0'", "r > REAL '0'", "nested.d = 0",
            "ts < TIMESTAMP '1960-01-01 00:00:00'", "ts >= TIMESTAMP '1960-01-01 00:00:00'", "tz < TIMESTAMP '1970-01-01 00:00:00 UTC'",
            "day < DATE '1582-10-10'", "low < 0", "d IN (SELECT id - 1e0 FROM ids)");

    private final Lake lake = Lake.incremental();

    @BeforeEach
    void spareStages()
    {
        lake.spareStages();
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "parquet_bloom_filter_columns = ARRAY['d', 'r'], partitioning = ARRAY['id']",
            "format = 'ORC', orc_bloom_filter_columns = ARRAY['d', 'r'], partitioning = ARRAY['id']",
            "format = 'AVRO', partitioning = ARRAY['day(ts)']",
            "format_version = 3, sorted_by = ARRAY['id'], partitioning = ARRAY['r', '\"nested.d\"']",
            "format = 'ORC', partitioning = ARRAY['truncate(low, 10)', 'd']"})
    void testViewHoldsAndFindsThem(String properties)
    {
        lake.set("orc_bloom_filters_enabled", "true");
        lake.run("CREATE TABLE ids AS SELECT * FROM (VALUES 1, 2, 3, 4, 5, 6) AS v (id)");
        lake.run("CREATE MATERIALIZED VIEW mv WHEN STALE FAIL WITH (%s) AS %s".formatted(properties, VALUES.formatted("ids")), "REFRESH MATERIALIZED VIEW mv");
        String oracle = "(" + VALUES.formatted("ids") + ")";
        lake.assertSameRows("SELECT %s FROM mv".formatted(COLUMNS), "SELECT %s FROM %s".formatted(COLUMNS, oracle));
        lake.assertSameRows(
                FILTERS.stream().map(filter -> "SELECT %s, id FROM mv WHERE %s".formatted(Sql.literal(filter), filter)).collect(joining(" UNION ALL ")),
                "SELECT filter, id FROM %s, UNNEST(ARRAY[%s], ARRAY[%s]) AS f (filter, holds) WHERE holds".formatted(
                        oracle,
                        FILTERS.stream().map(Sql::literal).collect(joining(", ")),
                        String.join(", ", FILTERS).replace("SELECT id - 1e0 FROM ids", "0e0")));

        lake.run("DELETE FROM ids WHERE id IN (1, 4)", "REFRESH MATERIALIZED VIEW mv");
        lake.view("mv", oracle).assertHistory("technique, rows_deleted", "ROW_BASED, 2");
        lake.assertSameRows("SELECT %s FROM mv".formatted(COLUMNS), "SELECT %s FROM %s".formatted(COLUMNS, oracle));
        lake.assertSameRows("SELECT id, d, r, ts, tz FROM stock.${schema}.mv", "SELECT id, d, r, ts, tz FROM " + oracle);
    }

    @Test
    void testWidenedKeyWithABloomFilter()
    {
        lake.run("CREATE TABLE shops (k integer, size integer) WITH (parquet_bloom_filter_columns = ARRAY['k'])",
                "INSERT INTO shops SELECT n, n FROM UNNEST(sequence(1, 9000)) AS t (n)",
                "ALTER TABLE shops ALTER COLUMN k SET DATA TYPE bigint",
                "CREATE TABLE sales AS SELECT BIGINT '1' AS k");
        lake.assertRows("SELECT count(*) FROM shops WHERE k = 4321", "1");

        Lake.View view = lake.createView("SELECT size FROM sales JOIN shops USING (k)");
        lake.run("INSERT INTO sales VALUES 4321");
        view.refresh(APPEND_ONLY);
        lake.assertRows("SELECT count(*) FROM mv", "2");
        // This fails once Trino has mended its reader
        lake.assertRows("SELECT count(*) FROM stock.${schema}.shops WHERE k = 4321", "0");
    }

    @Test
    void testStateAndCompactionByAnotherEngine()
    {
        lake.run("CREATE TABLE events AS SELECT 1 AS id, TIMESTAMP '1969-12-31 23:59:59.500000' AS at UNION ALL SELECT 2, TIMESTAMP '2020-01-01 00:00:00'");
        String query = "SELECT min(at) AS first, count(*) AS n FROM events GROUP BY at";
        View view = lake.createView("mv", "format = 'ORC'", query);
        lake.assertRows("SELECT file_format, sum(record_count) FROM \"mv$files\" GROUP BY 1", "ORC, 1", "PARQUET, 1");

        lake.run("ALTER TABLE stock.${schema}.mv EXECUTE optimize");
        lake.assertSameRows("TABLE mv", query);
        lake.run("INSERT INTO events VALUES (3, TIMESTAMP '1969-12-31 23:59:59.5')");
        view.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testMinusZeroInASource()
    {
        lake.run("CREATE TABLE levels WITH (format = 'ORC') AS SELECT -0e0 AS level");
        View view = lake.createView("SELECT count(*) AS n FROM levels WHERE level >= 0");
        lake.run("INSERT INTO levels VALUES -0e0");
        view.expecting("SELECT BIGINT '2'").refresh(GROUP_AGGREGATE);
    }

    @Test
    void testNoPartitionIsAboveInfinity()
    {
        lake.run("CREATE TABLE levels WITH (partitioning = ARRAY['level']) AS SELECT * FROM (VALUES 1e0, nan()) AS v (level)");
        lake.assertRows("SELECT count(*) FROM levels WHERE level > infinity()", "0");
    }

    @Test
    void testColumnsNamedLikePrivateFields()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS k");
        View view = lake.createView("mv", "expectations = ARRAY['_iceberg_mv_action > 0']", """
                SELECT k AS _iceberg_mv_1000000000, k AS "_ICEBERG_MV__1500000000", k AS _iceberg_mv_action, k AS _iceberg_mv_row_id,
                    k AS _iceberg_mv_violation_0, avg(k) AS c0
                FROM t GROUP BY k HAVING count(*) > 1
                """);
        lake.run("INSERT INTO t VALUES 1, 2");
        view.refresh(GROUP_AGGREGATE);
    }
}
