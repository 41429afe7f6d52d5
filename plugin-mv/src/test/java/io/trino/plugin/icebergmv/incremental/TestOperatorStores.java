package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.incremental.Technique.GENERIC_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static io.trino.plugin.icebergmv.incremental.Technique.WINDOW_FUNCTION;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Each kind of store gives the query's rows, and spares the refresh a read of the sources.
 */
final class TestOperatorStores
{
    private static final int SALES = 6000;
    private static final String TOTALS = "(SELECT shop, sum(amount) AS total, count(*) AS n FROM sales GROUP BY shop)";
    private static final String LATEST = "(SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY customer ORDER BY id DESC) AS n FROM sales) WHERE n = 1)";

    // Keys are scattered text, and the accelerators are off, so that a lookup in the sales reads all of them
    private static Lake shop()
    {
        return shop(Lake.incremental().inOneTask());
    }

    private static Lake shop(Lake lake)
    {
        lake.set("scan_accelerators_enabled", "false");
        lake.setSystemProperty("enable_dynamic_row_filtering", "false");
        lake.run(
                """
                CREATE TABLE sales AS
                SELECT id, 's' || CAST(id %% 20 AS varchar) AS shop, 'c' || CAST(id %% 30 AS varchar) AS customer, id %% 997 AS amount
                FROM UNNEST(sequence(1, %s)) t(id)""".formatted(SALES),
                "CREATE TABLE shops AS SELECT 's' || CAST(id AS varchar) AS shop, id % 3 AS region FROM UNNEST(sequence(0, 24)) t(id)");
        return lake;
    }

    @Test
    void testAggregatesUnderOtherOperators()
    {
        assertReadsLittle(
                shop(),
                List.of(
                        "SELECT region, total FROM %s JOIN shops USING (shop) ORDER BY total DESC, region LIMIT 10".formatted(TOTALS),
                        "SELECT shop, total FROM %s WHERE total > (SELECT sum(amount) / 20 FROM sales)".formatted(TOTALS),
                        "SELECT shop, rank() OVER (ORDER BY total) AS r FROM (SELECT shop, total FROM %s UNION ALL SELECT shop, region FROM shops)"
                                .formatted(TOTALS),
                        "WITH t AS %s SELECT shop FROM t WHERE total = (SELECT max(total) FROM t)".formatted(TOTALS),
                        "SELECT shop, (SELECT count(*) FROM sales s WHERE s.shop = h.shop) AS n FROM shops h",
                        "SELECT shop FROM shops h WHERE NOT EXISTS (SELECT 1 FROM sales s WHERE s.shop = h.shop)",
                        "SELECT shop FROM shops WHERE shop NOT IN (SELECT shop FROM sales)",
                        "SELECT region, count(DISTINCT shop) AS n FROM (SELECT shop, amount % 3 AS region FROM sales) GROUP BY region"),
                "INSERT INTO sales VALUES (9001, 's3', 'c1', 500), (9002, 's22', 'c2', 7)",
                "UPDATE shops SET region = 7 WHERE shop IN ('s3', 's22')");
    }

    @Test
    void testSubqueryChangesBesideDistinctValues()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, 10), (1, 20), (2, 30)) AS t (k, v)", "CREATE TABLE u AS SELECT 10 AS v");
        Lake.View view = lake.createView(
                "SELECT k, count(DISTINCT v) AS kinds, count_if(listed) AS hits FROM (SELECT *, v IN (SELECT v FROM u) AS listed FROM t) GROUP BY k");
        lake.run("INSERT INTO u VALUES 30");
        view.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testEqualInstantsReachDifferentGroups()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, 'UTC'), (1, 'Asia/Tokyo')) AS t (k, zone)",
                "CREATE TABLE u AS SELECT * FROM (VALUES (1, 5)) AS t (k, v)",
                "CREATE TABLE shifts AS SELECT * FROM (VALUES (BIGINT '0', 'night'), (9, 'day')) AS t (start, name)");
        Lake.View view = lake.createView("""
                SELECT name, array_agg(most ORDER BY most) AS peaks
                FROM (SELECT from_unixtime(0, zone) AS at, most FROM t LEFT JOIN (SELECT k, array_agg(v ORDER BY v) AS most FROM u GROUP BY k) USING (k))
                JOIN shifts ON hour(at) = start
                GROUP BY name""");
        lake.run("INSERT INTO u VALUES (1, 7)");
        view.refresh(GENERIC_AGGREGATE);
    }

    @Test
    void testEqualInstantsShareAWindow()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t AS SELECT CAST('Asia/Tokyo' AS varchar) AS zone");
        Lake.View view = lake.createView("""
                SELECT hour(at) AS hour, array_agg(n ORDER BY n) AS counts
                FROM (SELECT at, count(*) OVER (PARTITION BY at) AS n FROM (SELECT from_unixtime(0, zone) AS at FROM t))
                GROUP BY 1""");
        lake.run("INSERT INTO t VALUES 'UTC'");
        view.refresh(GENERIC_AGGREGATE);
    }

    @Test
    void testNewGroupTakesItsKeyFromARealRow()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.set("operator_state_enabled", "false");
        lake.run("CREATE TABLE t AS SELECT -1 AS k, 5 AS v", "CREATE TABLE u AS SELECT k, -0e0 AS zero FROM UNNEST(sequence(1, 5)) u (k)");
        Lake.View view = lake.createView("SELECT k, zero, count(DISTINCT v) AS n FROM t JOIN u USING (k) GROUP BY k, zero");
        lake.run("INSERT INTO t SELECT k, 7 FROM UNNEST(ARRAY[1, 2, 3, 4, 5]) u (k)", "UPDATE u SET zero = 0e0");
        view.refresh(GENERIC_AGGREGATE);
    }

    @Test
    void testNotANumberIsInASubquery()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, nan()), (2, 1e0), (3, 2e0)) AS t (id, d)", "CREATE TABLE u AS SELECT nan() AS d");
        String query = "SELECT id, CAST(d AS number) IN (SELECT CAST(d AS number) FROM u) AS hit FROM t";
        lake.createView(query);
        lake.assertSameRows("SELECT * FROM mv", query);
    }

    @Test
    void testFirstRows()
    {
        assertReadsLittle(
                shop(),
                List.of(
                        "SELECT id, amount FROM " + LATEST,
                        "SELECT shop, count(*) AS n, sum(amount) AS total FROM %s GROUP BY shop".formatted(LATEST),
                        "SELECT * FROM (SELECT shop, id, rank() OVER (PARTITION BY shop ORDER BY amount DESC) AS r FROM sales) WHERE r < 4",
                        "SELECT id, amount FROM sales ORDER BY amount DESC, id OFFSET 2 LIMIT 5",
                        "SELECT id FROM (SELECT id, row_number() OVER (ORDER BY amount, id) AS n FROM sales) WHERE n BETWEEN 2 AND 4"),
                "INSERT INTO sales VALUES (9001, 's3', 'c1', 996), (9002, 's22', 'c40', 0)",
                "INSERT INTO sales VALUES (-1, 's3', 'c1', 995)");
    }

    // In stages, since the tests' plan for one task does not make a scan wait for its dynamic filter
    @Test
    void testRowsThatEqualAMaximum()
    {
        assertReadsLittle(
                shop(Lake.incremental()),
                List.of("SELECT id FROM sales WHERE amount = (SELECT max(amount) FROM sales)"),
                "INSERT INTO sales VALUES (9001, 's3', 'c1', 996), (9002, 's22', 'c40', 0)",
                "INSERT INTO sales VALUES (-1, 's3', 'c1', 995)");
    }

    @Test
    void testRunnersUpTakeTheWinnersPlace()
    {
        Lake lake = shop(Lake.incremental());
        Lake.View latest = lake.createView("latest", "", "SELECT customer, id FROM " + LATEST);
        Lake.View top = lake.createView("top", "", "SELECT id FROM sales ORDER BY id DESC LIMIT 3");

        // A full refresh that follows a delete stores runners-up in each partition
        lake.run("DELETE FROM sales WHERE id = 6000");
        recompute(lake, latest);
        lake.run("INSERT INTO sales VALUES (9001, 's3', 'c1', 1), (9002, 's3', 'c1', 1)");
        latest.refresh(WINDOW_FUNCTION);
        top.refresh(ROW_BASED);
        lake.run("DELETE FROM sales WHERE id > 9000");
        latest.refresh(WINDOW_FUNCTION);
        latest.assertHistory("rows_read < 1000, rows_inserted, rows_deleted", "true, 1, 1");
        top.refresh(ROW_BASED);
        top.assertHistory("rows_read < 1000", "true");

        // A row past the last stored one is not taken for the next
        lake.run("INSERT INTO sales VALUES (-5, 's3', 'c1', 1)", "DELETE FROM sales WHERE id > 5000");
        latest.refresh(WINDOW_FUNCTION);
        top.refresh(ROW_BASED);
        top.assertHistory("rows_read > 5000", "true");
    }

    @Test
    void testSourcesAreUnreadWhileNothingRunsOut()
    {
        Lake lake = shop(Lake.incremental());
        lake.run("CREATE TABLE rated AS SELECT id, id % 5 * 1e0 AS rate, amount FROM sales");
        List<Lake.View> views = List.of(
                lake.createView("computed_key", "", "SELECT upper(shop) AS s, max(amount) AS hi FROM sales GROUP BY 1"),
                lake.createView("double_key", "", "SELECT rate, max(amount) AS hi FROM rated GROUP BY 1"),
                lake.createView("no_key", "", "SELECT min(amount) AS lo FROM sales JOIN shops USING (shop)"));
        lake.run("DELETE FROM sales WHERE id = 500", "DELETE FROM rated WHERE id = 500");
        for (Lake.View view : views) {
            view.refresh(GROUP_AGGREGATE);
            view.assertHistory("rows_read < 1000", "true");
        }
        lake.run("DELETE FROM sales WHERE amount NOT BETWEEN 400 AND 600", "DELETE FROM rated WHERE amount > 600");
        views.forEach(view -> view.refresh(GROUP_AGGREGATE));
    }

    @Test
    void testManyGroupsUnderALimit()
    {
        Lake lake = Lake.incremental();
        lake.run("CREATE TABLE t AS SELECT n AS k, n % 1000 AS v FROM TABLE(sequence(1, 210000)) t(n)");
        Lake.View view = lake.createView("SELECT k, sum(v) AS s FROM t GROUP BY k ORDER BY s DESC, k LIMIT 3");
        recompute(lake, view);
        lake.run("INSERT INTO t VALUES (5, 2000), (999, -1)");
        view.refresh(ROW_BASED);
        view.assertHistory("rows_read < 100000, rows_inserted, rows_deleted", "true, 1, 1");
    }

    @Test
    void testShortPartitionsKeepNoRunnersUp()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t AS SELECT n / 10 AS k, n FROM TABLE(sequence(1, 110000)) t(n)");
        Lake.View view = lake.createView("SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY n) AS place FROM t) WHERE place <= 2");
        lake.run("DELETE FROM t WHERE n = 50");
        recompute(lake, view);
        assertThat(lake.table("mv").refs()).doesNotContainKey("iceberg_mv_hidden");

        lake.run("DELETE FROM t WHERE n IN (61, 75) OR k = 9", "INSERT INTO t VALUES (8, 0), (NULL, 1)");
        view.refresh(WINDOW_FUNCTION);
        view.assertHistory("rows_inserted, rows_deleted", "4, 5");
    }

    @Test
    void testOtherSideAggregatedFirst()
    {
        Lake lake = shop();
        Lake.View inner = lake.createView(
                "regions",
                "",
                "SELECT region, count(*) AS n, sum(amount) AS s, max(id) AS hi FROM sales JOIN shops USING (shop) GROUP BY region");
        Lake.View outer = lake.createView(
                "all_regions",
                "",
                "SELECT region, count(*) AS n, count(id) AS c, sum(amount) AS s FROM shops LEFT JOIN sales USING (shop) GROUP BY region");
        lake.run("UPDATE shops SET region = 5 WHERE shop = 's1'");
        for (Lake.View view : List.of(inner, outer)) {
            view.refresh(GROUP_AGGREGATE);
            view.assertHistory("rows_read > 5000", "true");
        }
        lake.run("UPDATE shops SET region = 5 WHERE shop = 's2'");
        recompute(lake, inner);
        recompute(lake, outer);

        lake.run("UPDATE shops SET region = 6 WHERE shop IN ('s3', 's23')", "INSERT INTO sales VALUES (9001, 's22', 'c1', 4)");
        for (Lake.View view : List.of(inner, outer)) {
            view.refresh(GROUP_AGGREGATE);
            view.assertHistory("rows_read < 1000", "true");
        }
    }

    @Test
    void testRecomputingIsReportedAsFull()
    {
        Lake lake = shop();
        String query = "SELECT id, amount * 1e0 / (SELECT sum(amount) FROM sales) AS share FROM sales WHERE id < 5";
        lake.assertRows(explain("incremental, technique, code", query), "false, FULL_RECOMPUTE, RECOMPUTES_QUERY");
        lake.assertFails("CREATE MATERIALIZED VIEW refused WITH (refresh_policy = 'INCREMENTAL_STRICT') AS " + query)
                .hasMessageContaining("RECOMPUTES_QUERY");

        Lake.View view = lake.createView(query);
        lake.run("INSERT INTO sales VALUES (9001, 's3', 'c1', 500)");
        view.refreshFully("RECOMPUTES_QUERY");
        lake.assertRows("SELECT state_bytes FROM system.mv_freshness WHERE schema_name = '${schema}'", "0");
        lake.assertRows("SELECT code FROM system.mv_insights WHERE schema_name = '${schema}'", "RECOMPUTES_QUERY");
    }

    @Test
    void testExplainSaysWhatIsRead()
    {
        Lake lake = shop();
        Map<String, String> reads = ImmutableMap.of(
                "SELECT * FROM " + TOTALS,
                "sales: changed rows only",
                "SELECT id FROM " + LATEST,
                "sales: changed rows, and after deletes the rows with the same keys",
                "SELECT id FROM sales WHERE amount > (SELECT avg(amount) FROM sales)",
                "sales: all rows",
                "SELECT region, total FROM shops JOIN %s USING (shop)".formatted(TOTALS),
                "shops: changed rows, and the rows with the same keys; sales: changed rows only");
        reads.forEach((query, text) -> lake.assertRows(explain("incremental, replace(reads, '${schema}.')", query), "true, " + text));
    }

    @Test
    void testStoresAreCountedAndHidden()
    {
        Lake lake = shop();
        String query = "SELECT region, total FROM shops JOIN %s USING (shop)".formatted(TOTALS);
        Lake.View view = lake.createView(query);
        String hasState = "SELECT state_bytes > 0 FROM system.mv_freshness WHERE schema_name = '${schema}'";
        lake.assertRows(hasState, "true");
        Lake stock = lake.in("stock");
        stock.assertSameRows("SELECT * FROM mv", query);
        stock.assertRows("SELECT DISTINCT * FROM mv FOR VERSION AS OF 'iceberg_mv_groups_1'", "null, null");

        // A view that was stored without them stays incremental
        lake.set("operator_state_enabled", "false");
        recompute(lake, view);
        lake.assertRows(hasState, "false");
        lake.set("operator_state_enabled", "true");
        lake.run("INSERT INTO sales VALUES (9001, 's3', 'c1', 500)");
        view.refresh(GENERIC_AGGREGATE);
    }

    @Test
    void testGroupsThatTheQueryDropsFailNothing()
    {
        Lake lake = shop();
        String query = "SELECT region, q FROM (SELECT %s AS s, q FROM (SELECT shop, sum(100 / (id %% 20)) AS q FROM sales GROUP BY shop)) "
                + "JOIN shops ON s = shop WHERE s <> 's0'";
        Lake.View pushed = lake.createView("pushed", "", query.formatted("shop"));
        Lake.View computed = lake.createView("computed", "", query.formatted("lower(shop)"));
        Lake.View listed = lake.createView(
                "listed",
                "",
                "SELECT q FROM (SELECT shop, sum(100 / (id % 20)) AS q FROM sales GROUP BY shop) JOIN (VALUES VARCHAR 's1', VARCHAR 's3') v(s) ON s = shop");
        lake.run("INSERT INTO sales VALUES (9001, 's3', 'c1', 500), (9020, 's0', 'c1', 500)");
        listed.refresh(GENERIC_AGGREGATE);
        pushed.refresh(ROW_BASED);
        computed.refresh(GENERIC_AGGREGATE);
    }

    @Test
    void testRowsPastALimitFailNothing()
    {
        Lake lake = shop();
        Lake.View view = lake.createView("SELECT id, region, 1000 / amount AS q FROM sales JOIN shops USING (shop) ORDER BY id DESC LIMIT 3");
        lake.run("INSERT INTO sales VALUES (9001, 's3', 'c1', 500), (5990, 's3', 'c1', 0)");
        view.refresh(ROW_BASED);
    }

    @Test
    void testStrictViewThatWasStoredWithoutState()
    {
        Lake lake = shop();
        lake.set("operator_state_enabled", "false");
        Lake.View view = lake.createView("SELECT region, total FROM %s JOIN shops USING (shop) ORDER BY total DESC, region LIMIT 10".formatted(TOTALS));
        lake.set("refresh_policy", "INCREMENTAL_STRICT");
        lake.run("INSERT INTO sales VALUES (9001, 's3', 'c1', 500)");
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("RECOMPUTES_QUERY");

        lake.set("operator_state_enabled", "true");
        view.refreshFully("BUILDS_STATE");
        lake.run("INSERT INTO sales VALUES (9002, 's4', 'c1', 500)");
        view.refresh(ROW_BASED);
    }

    @Test
    void testQueryRunsAsWrittenAfterStateHasFailed()
    {
        Lake lake = shop();
        lake.run(
                "CREATE MATERIALIZED VIEW mv WHEN STALE FAIL AS SELECT id, 100 / (id - 1) AS q FROM sales ORDER BY id LIMIT 2",
                "CREATE MATERIALIZED VIEW sums WHEN STALE FAIL AS SELECT region, q FROM shops "
                        + "JOIN (SELECT shop, sum(100 / (id - 1)) AS q FROM sales GROUP BY shop) USING (shop)");
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("Division by zero");
        lake.assertFails("REFRESH MATERIALIZED VIEW sums").hasMessageContaining("Division by zero");

        lake.run("DELETE FROM sales WHERE id = 1", "REFRESH MATERIALIZED VIEW mv", "REFRESH MATERIALIZED VIEW sums");
        lake.assertRows("SELECT * FROM mv", "2, 100", "3, 50");
        lake.assertRows("SELECT view_name, state_bytes FROM system.mv_freshness WHERE schema_name = '${schema}'", "mv, 0", "sums, 0");
    }

    private static void assertReadsLittle(Lake lake, List<String> queries, String... changes)
    {
        List<Lake.View> views = IntStream.range(0, queries.size()).parallel().mapToObj(i -> lake.createView("v" + i, "", queries.get(i))).toList();
        for (int step = 0; step < changes.length; step++) {
            lake.run(changes[step]);
            lake.setViewsSmall(step % 2 == 1);
            IntStream.range(0, views.size()).parallel().forEach(i -> {
                lake.run("REFRESH MATERIALIZED VIEW v" + i);
                lake.assertSameRows("SELECT * FROM v" + i, queries.get(i));
            });
        }
        lake.assertRows("""
                SELECT view_name, technique, reason, rows_read FROM system.mv_refresh_history
                WHERE schema_name = '${schema}' AND reason_code IS DISTINCT FROM 'FIRST_REFRESH' AND (technique = 'FULL_RECOMPUTE' OR rows_read > %s)"""
                .formatted(SALES / 5));
    }

    private static void recompute(Lake lake, Lake.View view)
    {
        lake.set("refresh_policy", "FULL");
        view.refreshFully("POLICY_FULL");
        lake.set("refresh_policy", "INCREMENTAL");
    }

    private static String explain(String columns, String query)
    {
        return "SELECT %s FROM TABLE(system.explain_mv(query => %s))".formatted(columns, Sql.literal(query));
    }
}
