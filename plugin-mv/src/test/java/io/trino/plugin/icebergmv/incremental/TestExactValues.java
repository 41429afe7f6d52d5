package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.GENERIC_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static io.trino.plugin.icebergmv.incremental.Technique.WINDOW_FUNCTION;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Values that an incremental refresh could easily get slightly wrong, and errors that only it could raise.
 */
final class TestExactValues
{
    @Test
    void testValuesThatAreEqualButDiffer()
    {
        ViewSet views = new ViewSet("CREATE TABLE t AS SELECT * FROM (VALUES (1, 0e0, 'UTC'), (2, nan(), 'UTC'), (3, NULL, NULL)) t(id, x, zone)")
                .add(
                        ROW_BASED,
                        "SELECT x, ARRAY[x] AS a, MAP(ARRAY['k'], ARRAY[x]) AS m, CAST(ROW(x, zone) AS ROW(x double, zone varchar)) AS r FROM t",
                        "SELECT at_timezone(TIMESTAMP '2024-01-01 00:00:00 UTC', zone) AS at FROM t")
                .add(
                        GROUP_AGGREGATE,
                        "SELECT x, count(*) AS n FROM t GROUP BY x",
                        "SELECT ARRAY[x] AS a, MAP(ARRAY['k'], ARRAY[x]) AS m, count(*) AS n FROM t GROUP BY 1, 2",
                        "SELECT min(x) AS lo, max(x) AS hi FROM t",
                        "SELECT at_timezone(TIMESTAMP '2024-01-01 00:00:00 UTC', zone) AS at, count(*) AS n FROM t GROUP BY 1");
        views.step("INSERT INTO t VALUES (4, -0e0, 'Asia/Tokyo'), (5, nan(), 'Asia/Tokyo'), (6, NULL, NULL)", "DELETE FROM t WHERE id <= 2");
        views.step("DELETE FROM t WHERE id IN (3, 4)");
    }

    @Test
    @Tag("quick")
    void testSumsAndAverages()
    {
        ViewSet views = new ViewSet(
                "CREATE TABLE t (id int, g int, money decimal(10, 2), fine decimal(20, 10), whole decimal(5, 0), big bigint, x double, r real)",
                """
                INSERT INTO t VALUES (1, 1, 0.01, 1e-10, 1, 9223372036854775807, 1e30, 1.5), (2, 1, 0.02, 2e-10, 2, 9223372036854775807, 0.25, 2.25),
                    (3, 2, -0.01, -1e-10, -1, -9223372036854775808, nan(), NULL), (4, 2, -0.02, -2e-10, -2, 4, 0.5, 1), (5, 2, 7, 7, 7, NULL, infinity(), 3)""")
                .add(
                        GROUP_AGGREGATE,
                        "SELECT g, avg(money) AS m, avg(fine) AS f, avg(whole) AS w, sum(money) AS s, avg(big) AS b FROM t GROUP BY g",
                        "SELECT g, sum(x) AS s, avg(x) AS a, sum(r) AS sr, avg(r) AS ar FROM t GROUP BY g",
                        "SELECT sum(big) AS s FROM t WHERE g = 2")
                .add(GENERIC_AGGREGATE, "SELECT g, avg(CAST(money AS decimal(38, 2))) AS m FROM t GROUP BY g")
                .add(
                        ROW_BASED,
                        "SELECT id, total FROM t JOIN (SELECT g, sum(x) AS total FROM t GROUP BY g) USING (g)",
                        "SELECT * FROM (SELECT g, sum(x) AS a FROM t WHERE id > 2 GROUP BY g) FULL " +
                                "JOIN (SELECT g, sum(r) AS b FROM t WHERE id < 3 GROUP BY g) USING (g)");
        views.step("DELETE FROM t WHERE id = 5", "INSERT INTO t VALUES (6, 3, NULL, NULL, NULL, NULL, NULL, NULL)");
        views.step("DELETE FROM t WHERE id IN (1, 3)");
    }

    @Test
    void testDecimalAverageIsRoundedOnce()
    {
        // The average is 0.000004999..., which is 0.000005 at the scale of a quotient
        new ViewSet("CREATE TABLE t AS SELECT CAST(IF(n <= 50, 0.00001, 0) AS decimal(10, 5)) AS x FROM UNNEST(sequence(1, 100)) t(n)")
                .add(GROUP_AGGREGATE, "SELECT avg(x) AS a, avg(-x) AS b FROM t")
                .step("INSERT INTO t VALUES 0");
    }

    @Test
    void testRowsThatNeverMetRaiseNoError()
    {
        ViewSet views = new ViewSet("CREATE TABLE l AS SELECT 1 AS k, 1 AS x", "CREATE TABLE r AS SELECT 1 AS k, 2 AS y")
                .add(
                        ROW_BASED,
                        "SELECT 10 / (x - y) AS q FROM l JOIN r USING (k)",
                        "SELECT x FROM l JOIN r ON l.k = r.k AND 10 / (x - y) <> 0",
                        "SELECT x, y FROM l LEFT JOIN r ON l.k = r.k AND 10 / (x - y) <> 0",
                        "SELECT x FROM l WHERE EXISTS (SELECT 1 FROM r WHERE r.k = l.k AND 10 / (l.x - r.y) <> 0)")
                .add(GROUP_AGGREGATE, "SELECT sum(10 / (x - y)) AS q FROM l JOIN r USING (k)")
                .add(GENERIC_AGGREGATE, "SELECT 10 / (x - y) AS q, max_by(x, y ORDER BY x) AS x FROM l JOIN r USING (k) GROUP BY 1");
        views.step("UPDATE l SET x = 2", "UPDATE r SET y = 1");
        views.step("INSERT INTO l VALUES (1, 1)", "ALTER TABLE l EXECUTE optimize", "DELETE FROM l WHERE x = 1", "UPDATE l SET x = 3");
    }

    @Test
    void testErrorOfTheQueryIsRaised()
    {
        Lake lake = Lake.incremental();
        lake.run("CREATE TABLE t AS SELECT 1 AS k, 1 AS x");
        lake.createView("plain", "", "SELECT 1 / x AS q FROM t");
        lake.createView("sliced", "", "SELECT k, max_by(x, x ORDER BY x) AS x FROM t WHERE 1 / x > 0 GROUP BY k");
        lake.run("INSERT INTO t VALUES (2, 0)", "DELETE FROM t WHERE x = 1");
        lake.assertFails("REFRESH MATERIALIZED VIEW plain").hasMessageContaining("Division by zero");
        lake.assertFails("REFRESH MATERIALIZED VIEW sliced").hasMessageContaining("Division by zero");
    }

    @Test
    @Tag("quick")
    void testTiesAreBrokenOnce()
    {
        Lake lake = Lake.incremental();
        lake.run(
                "CREATE TABLE t AS SELECT n AS id, n % 2 AS g, 1 AS score FROM UNNEST(sequence(1, 20)) t(n)",
                "CREATE MATERIALIZED VIEW mv WHEN STALE FAIL AS SELECT id, g, row_number() OVER (PARTITION BY g ORDER BY score) AS n FROM t",
                "REFRESH MATERIALIZED VIEW mv",
                "UPDATE t SET id = id + 100 WHERE id IN (2, 4)",
                "REFRESH MATERIALIZED VIEW mv");
        assertThat(ViewSet.lastTechniques(lake)).containsEntry("mv", WINDOW_FUNCTION.name());
        lake.assertSameRows("SELECT id FROM mv", "SELECT id FROM t");
        lake.assertSameRows("SELECT g, n FROM mv", "SELECT g, row_number() OVER (PARTITION BY g) FROM t");
    }

    @Test
    void testValuesThatCannotBeCompared()
    {
        Lake lake = Lake.incremental();
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, 1), (1, 2), (2, 3)) t(g, x)");
        lake.run(
                "CREATE MATERIALIZED VIEW mv WHEN STALE FAIL AS " +
                        "SELECT g, approx_set(DISTINCT x) AS s, CAST(approx_set(DISTINCT x) AS P4HyperLogLog) AS dense FROM t GROUP BY g",
                "REFRESH MATERIALIZED VIEW mv");
        lake.run("DELETE FROM t WHERE x = 1", "INSERT INTO t VALUES (2, 4)", "REFRESH MATERIALIZED VIEW mv");
        assertThat(ViewSet.lastTechniques(lake)).containsEntry("mv", GENERIC_AGGREGATE.name());
        lake.assertRows("SELECT g, cardinality(s) FROM mv", "1, 1", "2, 2");

        // A dropped row is stored apart, and read in a union with the others
        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES expectations = ARRAY['cardinality(s) > 1 ON VIOLATION DROP ROW']", "REFRESH MATERIALIZED VIEW mv");
        lake.run("DELETE FROM t WHERE x = 4", "INSERT INTO t VALUES (1, 5), (1, 6)", "REFRESH MATERIALIZED VIEW mv");
        assertThat(ViewSet.lastTechniques(lake)).containsEntry("mv", GENERIC_AGGREGATE.name());
        lake.assertRows("SELECT g, cardinality(s), cardinality(dense) FROM mv", "1, 3, 3");
    }

    @Test
    void testManyEqualRows()
    {
        ViewSet views = new ViewSet("CREATE TABLE t AS SELECT 0 AS id, 'x' AS v").add(ROW_BASED, "SELECT v FROM t");
        views.step("INSERT INTO t SELECT a * 5000 + b, 'y' FROM UNNEST(sequence(0, 4)) x(a), UNNEST(sequence(1, 5000)) y(b)", "DELETE FROM t WHERE id = 0");
        views.step("DELETE FROM t WHERE id > 2");
    }
}
