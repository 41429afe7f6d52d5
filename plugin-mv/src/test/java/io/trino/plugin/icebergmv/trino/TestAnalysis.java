package io.trino.plugin.icebergmv.trino;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.RoutineStore;
import io.trino.spi.StandardErrorCode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.Map;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static io.trino.spi.StandardErrorCode.COLUMN_TYPE_UNKNOWN;
import static io.trino.spi.StandardErrorCode.DUPLICATE_COLUMN_NAME;
import static io.trino.spi.StandardErrorCode.MISSING_COLUMN_NAME;
import static io.trino.spi.StandardErrorCode.SYNTAX_ERROR;
import static io.trino.testing.assertions.TrinoExceptionAssert.assertTrinoExceptionThrownBy;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestAnalysis
{
    private static final String TABLE = "CREATE TABLE t AS SELECT 1 AS id, 'a' AS \"名前\", TIMESTAMP '2024-01-01 10:00:00.000000' AS at, " +
            "TIMESTAMP '2024-01-01 23:00:00.000000 UTC' AS zoned";

    @Test
    void testNamesAreQualifiedWhereverTheyAre()
    {
        Lake lake = new Lake();
        lake.run(TABLE, "CREATE TABLE u AS SELECT 2 AS id");
        // MATCH_RECOGNIZE makes the refresh run the query's own text
        lake.createView("""
                WITH u AS (SELECT '😀😀' AS face, id FROM t),\r
                     w AS (SELECT *, '😀' AS more FROM ${schema}.u)\r
                SELECT face, current_schema AS s, current_catalog AS c, (SELECT max(id) FROM w) AS other, n
                FROM u, TABLE(sequence(1, 2)), TABLE(exclude_columns(TABLE(t), DESCRIPTOR(id))) x,
                     t MATCH_RECOGNIZE (MEASURES count(*) AS n PATTERN (a+) DEFINE a AS true)""");
    }

    @Test
    void testReasons()
    {
        Lake lake = new Lake();
        lake.run(TABLE, "CREATE VIEW today AS SELECT id, (SELECT now()) AS n FROM t", "CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM t");
        Map<String, String> expected = ImmutableMap.<String, String>builder()
                .put("SELECT id FROM t WHERE id IN (SELECT random(3))", "NON_DETERMINISTIC_FUNCTION")
                .put("SELECT * FROM today", "CLOCK_FUNCTION")
                .put("SELECT CAST(CAST(at AS time) AS timestamp) AS today FROM t", "CLOCK_FUNCTION")
                .put("WITH FUNCTION f(x int) RETURNS bigint RETURN x + day(current_date) SELECT id FROM t WHERE f(id) > 0", "CLOCK_FUNCTION")
                .put("SELECT id FROM t TABLESAMPLE BERNOULLI (50)", "TABLE_SAMPLE")
                .put("SELECT id FROM t, TABLE(sequence(1, 2))", "TABLE_FUNCTION")
                .put("WITH RECURSIVE r(n) AS (SELECT id FROM t UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r", "RECURSIVE_QUERY")
                .put("SELECT id FROM t FOR VERSION AS OF 'main'", "VERSIONED_SOURCE")
                .put("SELECT id FROM unfilled", "STALE_SOURCE_VIEW")
                .put("SELECT \"$path\" FROM t", "HIDDEN_COLUMN")
                .put("SELECT * FROM (VALUES (SELECT id FROM t)) v(id)", "UNSUPPORTED_SUBQUERY")
                .put("SELECT ARRAY[approx_set(id)] AS sketches FROM t", "UNSUPPORTED_TYPE")
                .put("SELECT n FROM t MATCH_RECOGNIZE (MEASURES count(*) AS n PATTERN (a+) DEFINE a AS true)", "UNSUPPORTED_CONSTRUCT")
                .put("SELECT id FROM t ORDER BY id OFFSET 1", "LIMIT_WITHOUT_AGGREGATE")
                .put("SELECT rank() OVER (ORDER BY id) AS place FROM t", "WINDOW_WITHOUT_PARTITION")
                .put("SELECT id FROM today", "incremental")
                .buildOrThrow();
        assertThat(Maps.toMap(expected.keySet(), query -> lake.value(
                """
                SELECT IF(incremental, 'incremental', code) \
                FROM TABLE(system.explain_mv(query => %s, schema_name => '${schema}'))""".formatted(Sql.literal(query)))))
                .containsExactlyEntriesOf(expected);
    }

    @Test
    void testColumnsThatNoViewCanHave()
    {
        Lake lake = new Lake();
        Map<String, StandardErrorCode> refused = Map.of(
                "SELECT 1", MISSING_COLUMN_NAME,
                "SELECT 1 AS n, 2 AS n", DUPLICATE_COLUMN_NAME,
                "SELECT 1 AS n, 2 AS \"N\"", DUPLICATE_COLUMN_NAME,
                "SELECT NULL AS n", COLUMN_TYPE_UNKNOWN,
                "SELECT FROM", SYNTAX_ERROR);
        refused.forEach((query, code) -> assertTrinoExceptionThrownBy(() -> lake.query("CREATE MATERIALIZED VIEW mv AS " + query)).hasErrorCode(code));
        lake.assertRows("SELECT incremental FROM TABLE(system.explain_mv('SELECT 1, 2 AS n, 3 AS n'))", "true");
    }

    @Test
    void testTimeZoneCountsOnlyWhereItMatters()
    {
        Lake lake = Lake.incremental();
        lake.run(TABLE);
        Lake.View plain = lake.createView("plain", "", "SELECT CAST(zoned AS date) AS day, date_format(at, '%Y') AS y FROM t");
        Lake.View coerced = lake.createView("coerced", "", "SELECT zoned > at + INTERVAL '20' HOUR AS later FROM t");
        Lake.View united = lake.createView("united", "", "SELECT at FROM t UNION ALL SELECT zoned FROM t");
        lake.setTimeZone("Asia/Tokyo");
        plain.refresh(NO_OP);
        coerced.refreshFully("SESSION_CHANGED");
        united.refreshFully("SESSION_CHANGED");
    }

    @Test
    void testColumnsTakenByPositionAreRead()
    {
        Lake lake = Lake.incremental();
        lake.run("CREATE TABLE a AS SELECT 1 AS x, 1 AS y", "CREATE TABLE b AS SELECT 2 AS x, 2 AS y");
        Lake.View view = lake.createView("TABLE a UNION ALL TABLE b");
        lake.run("ALTER TABLE b DROP COLUMN y", "ALTER TABLE b ADD COLUMN y integer");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
    }

    @Test
    void testStoredRoutines()
    {
        Lake.addCatalog("routines", new RoutineStore("routine_store"));
        Lake lake = Lake.incremental();
        lake.run(
                TABLE,
                "CREATE FUNCTION routines.util.step() RETURNS int RETURN 1",
                "CREATE FUNCTION routines.util.next(x int) RETURNS int RETURN x + routines.util.step()");
        Lake.View view = lake.createView("SELECT routines.util.next(id) AS n FROM t");
        lake.run("UPDATE t SET id = 5");
        view.refresh(ROW_BASED);
        lake.run("CREATE OR REPLACE FUNCTION routines.util.step() RETURNS int RETURN 2");
        view.assertStale("step");
        view.refreshFully("ROUTINE_CHANGED");
    }

    @Test
    void testInlineFunctionsOfTwoViewsStayApart()
    {
        Lake lake = Lake.incremental();
        lake.run(TABLE);
        Lake.View inner = lake.createView(
                "doubled",
                "",
                "WITH FUNCTION f(x int) RETURNS int RETURN x * 2, " +
                        "FUNCTION g(x int) RETURNS int BEGIN DECLARE y int DEFAULT f(x); RETURN y; END SELECT g(id) AS n FROM t");
        Lake.View outer = lake.createView("WITH FUNCTION f(x int) RETURNS int RETURN x + 100 SELECT F(n) AS n FROM doubled");
        lake.run("INSERT INTO t (id) VALUES 7");
        inner.refresh(APPEND_ONLY);
        outer.refresh(APPEND_ONLY);
        lake.assertRows("SELECT * FROM mv", "102", "114");
    }
}
