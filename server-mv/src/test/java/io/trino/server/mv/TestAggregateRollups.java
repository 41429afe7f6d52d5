package io.trino.server.mv;

import io.trino.testing.MaterializedResult;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * Aggregates in other spellings, and from the state that a refresh keeps.
 */
@TestInstance(PER_CLASS)
final class TestAggregateRollups
{
    private Fixture fixture;

    @BeforeAll
    void createTables()
    {
        fixture = new Fixture("aggregate_rollups");
    }

    @AfterEach
    void report()
    {
        fixture.assertAll();
    }

    @Test
    void testCountsInEverySpelling()
    {
        String counts = """
                count_if(qty > 1), count(*) FILTER (WHERE qty > 1), count(CASE WHEN qty > 1 THEN 'x' END), count(IF(qty > 1, qty)),
                sum(CASE WHEN qty > 1 THEN 1 ELSE 0 END), sum(IF(qty > 1, 1)), sum(IF(qty > 1, 0, 1)), sum(IF(qty > 1, 2.5, -1)), avg(IF(qty > 1, 1e0, 0e0)),
                sum(1) FILTER (WHERE qty > 1 AND shop = 2), count_if(NOT coalesce(qty > 1, false)), sum(1), count(1), count(coalesce(qty, 0))""";
        String[] queries = {"SELECT shop, " + counts + " FROM sales GROUP BY ROLLUP (shop)", "SELECT " + counts + " FROM sales WHERE kind = 'none'"};
        for (String stored : List.of("count_if(qty > 1)", "sum(CASE WHEN qty > 1 THEN 1 ELSE 0 END)", "sum(IF(qty > 1, 0e0, 1e0))")) {
            fixture.view("SELECT shop, kind, %s AS n FROM sales GROUP BY 1, 2".formatted(stored)).answers(queries);
        }
        // Its zeros and ones would count the rows on which the condition is NULL too
        fixture.rejects("MISSING_AGGREGATE", "SELECT count_if(NOT qty > 1) FROM sales");
    }

    @Test
    void testCountOfAFilterOnAComputedValue()
    {
        fixture.view("SELECT shop, sum(qty * 60) FILTER (WHERE price < 2) AS minutes FROM sales GROUP BY 1")
                .answers("SELECT count_if(price < 2) FROM sales");
    }

    @Test
    void testNullAgainstZero()
    {
        String sums = """
                sum(qty), sum(coalesce(qty, 0)), sum(coalesce(qty, 7)), avg(coalesce(qty, 0)), sum(CAST(qty AS double)), avg(CAST(qty AS double)),
                count_if(qty IS NULL), sum(CAST(qty AS decimal(12, 1))), min(CAST(qty AS bigint)), min(coalesce(qty, 2))""";
        String[] queries = {"SELECT kind, shop, " + sums + " FROM sales GROUP BY CUBE (kind, shop)", "SELECT " + sums + " FROM sales WHERE shop = 7"};
        fixture.view("SELECT shop, kind, sum(qty) AS total, min(qty) AS low FROM sales GROUP BY 1, 2").answers(queries);
        fixture.view("SELECT shop, kind, avg(CAST(qty AS double)) AS mean, min(CAST(qty AS double)) AS low FROM sales GROUP BY 1, 2").answers(queries);
        fixture.view("SELECT shop, kind, sum(coalesce(qty, 0)) AS total, count(qty) AS n, min(qty) AS low FROM sales GROUP BY 1, 2").answers(queries);

        fixture.view("SELECT shop, sum(price) FILTER (WHERE id > 5) AS late, count_if(id > 5) AS n, max(IF(id > 5, price)) AS top FROM sales GROUP BY 1")
                .answers("SELECT shop % 2, sum(IF(id > 5, price)), sum(IF(id > 5, price, 0)), max(price) FILTER (WHERE id > 5) FROM sales GROUP BY 1");
        // It does not tell a group whose prices are all NULL from one that has other rows
        fixture.view("SELECT shop, sum(price) FILTER (WHERE id > 5) AS late, sum(IF(id > 6, price, 0)) AS later FROM sales GROUP BY 1")
                .rejects("MISSING_AGGREGATE", "SELECT sum(price) FILTER (WHERE id > 6) FROM sales");
        fixture.view("SELECT count_if(qty > 1) AS n FROM sales WHERE id > 100")
                .answers("SELECT sum(IF(qty > 1, 1, 0)), sum(1), count(*) FILTER (WHERE qty > 1) FROM sales WHERE id > 100");
    }

    @Test
    void testSpellingsBesideDistinctValues()
    {
        fixture.client().run("CREATE TABLE visits AS SELECT CAST(n % 2 AS integer) AS shop, n % 5 AS guest, n % 3 = 0 AS paid FROM TABLE(sequence(1, 3000)) t(n)");
        fixture.view("SELECT shop, sum(1) AS n, count(DISTINCT guest) AS guests FROM visits GROUP BY 1")
                .answers("SELECT region, count(*), count(DISTINCT guest) FROM shops LEFT JOIN visits ON id = shop GROUP BY 1")
                .view("SELECT shop, count(DISTINCT guest) FILTER (WHERE paid) AS one, count(DISTINCT IF(paid, guest)) AS other FROM visits GROUP BY 1")
                .answers("SELECT count(DISTINCT coalesce(IF(paid, guest), -1)) FROM visits");

        fixture.client().run("CREATE TABLE doors AS SELECT n AS door, n % 2 AS side FROM TABLE(sequence(0, 4)) t(n)");
        fixture.view("SELECT side, count(DISTINCT door) AS a, count(DISTINCT CAST(shop AS bigint)) AS b FROM visits LEFT JOIN doors ON shop = door GROUP BY 1")
                .answers("SELECT count(DISTINCT coalesce(door, -1)) FROM visits JOIN doors ON shop = door WHERE side = 0")
                .rejects("MISSING_AGGREGATE", "SELECT count(DISTINCT coalesce(shop, -1)) FROM visits JOIN doors ON shop = door WHERE side = 0");
    }

    @Test
    void testAverageWhoseSumPassesTheWidestDecimal()
    {
        fixture.client().run("""
                CREATE TABLE giants AS
                SELECT n, 2000000000 AS qty, IF(n < 3, CAST(9e37 AS decimal(38, 0))) AS mass FROM TABLE(sequence(1, 8)) t(n)""");
        fixture.view("SELECT n % 2 AS side, sum(qty) AS qty, count(qty) AS n, sum(mass) AS mass, count(mass) AS masses FROM giants GROUP BY 1")
                .answers("SELECT avg(CAST(qty AS decimal(38, 28))) FROM giants", "SELECT avg(mass) FROM giants");
    }

    @Test
    void testLossyCastsAndGuards()
    {
        fixture.view("SELECT shop, sum(CAST(id AS bigint) * 4503599627370497) AS big, sum(price) AS total, count_if(qty > 4) AS n FROM sales GROUP BY 1")
                .answers("SELECT sum(CASE WHEN shop = 1 THEN 0 WHEN 6 / (shop - 1) > 3 THEN price END) FROM sales")
                .rejects(
                        "MISSING_AGGREGATE",
                        "SELECT sum(CAST(CAST(id AS bigint) * 4503599627370497 AS double)) FROM sales",
                        "SELECT sum(CAST(price AS integer)) FROM sales",
                        // No row of shop 1 comes to the division
                        "SELECT count(CASE WHEN qty > 4 THEN IF(6 / (shop - 1) > 3, 1) END) FROM sales");
        assertThat(fixture.client().ask("SELECT sum(CAST(price AS double)) FROM sales").verdicts().getFirst().reason()).contains("sum(price cast to double)");
    }

    @Test
    void testCastsThatCanFail()
    {
        Client client = Client.inNewSchema("failing_casts").inOneTask().with("query_rewrite_when_stale", "ALWAYS");
        String greatest = "DECIMAL '%s'".formatted("9".repeat(38));
        client.run("""
                CREATE TABLE t AS SELECT k, CAST(ten AS decimal(10)) AS ten, CAST(wide AS decimal(38)) AS wide, CAST(doc AS varchar) AS doc
                FROM (VALUES (1, 9999999999, %s, '{"a":[1]}'), (1, 1, 1, '{"a":"x"}'), (2, 2, 2, '{"a":"x"}')) t(k, ten, wide, doc)""".formatted(greatest));
        client.createView("mv", "SELECT ten, wide, doc, count(*) AS n, sum(ten) AS total FROM t GROUP BY 1, 2, 3");
        for (String cast : List.of("TRY_CAST(ten AS integer)", "TRY_CAST(wide AS decimal(38, 2))", "TRY_CAST(json_extract(doc, '$.a') AS varchar)")) {
            client.assertUsedAs("FRESH", "SELECT %s, count(*) FROM t GROUP BY 1".formatted(cast));
        }
        assertThat(client.ask("SELECT sum(TRY_CAST(ten AS integer)) FROM t").result().getOnlyValue()).isEqualTo(3L);

        client.run("CREATE TABLE small AS SELECT k, wide FROM t WHERE k = 2");
        client.createView("cents", "SELECT k, CAST(wide AS decimal(38, 2)) AS cents, count(*) AS n FROM small GROUP BY 1, 2");
        String counts = "SELECT k, count(*) FROM small GROUP BY 1";
        client.run("INSERT INTO small VALUES (2, 3)");
        client.assertUsedAs("WITH_CHANGES", counts);
        client.run("INSERT INTO small VALUES (2, %s)".formatted(greatest));
        assertThat(client.ask(counts).result().getMaterializedRows().getFirst().getFields()).containsExactly(2, 3L);
    }

    @Test
    void testRemainderOfANewZero()
    {
        Client client = Client.inNewSchema("failing_remainder").inOneTask().with("query_rewrite_when_stale", "ALWAYS");
        client.run("CREATE TABLE t AS SELECT * FROM (VALUES (7, 2), (8, 3)) t(qty, pack)");
        client.createView("mv", "SELECT mod(qty, pack) AS loose, count(*) AS n FROM t GROUP BY 1");
        client.run("INSERT INTO t VALUES (7, 0)");
        client.assertRejected("STALE", "SELECT count(*) FROM t");
    }

    @Test
    void testSpellingsUnderHavingAndLimit()
    {
        fixture.view("SELECT shop, count_if(qty > 1) AS n FROM sales GROUP BY 1 HAVING count_if(qty > 1) > 0")
                .answers("SELECT shop FROM sales GROUP BY 1 HAVING sum(CASE WHEN qty > 1 THEN 1 ELSE 0 END) > 1");
        fixture.view("SELECT shop, count_if(qty > 1) AS n FROM sales GROUP BY 1 ORDER BY n DESC, shop LIMIT 3")
                .answers("SELECT shop, sum(IF(qty > 1, 1, 0)) FROM sales GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2");
    }

    @Test
    void testCountsKeptForOtherSpellings()
    {
        Client client = Client.inNewSchema("spelling_counts").inOneTask().with("query_rewrite_when_stale", "ALWAYS");
        client.run("""
                CREATE TABLE t AS SELECT k, c, x, TIMESTAMP '2026-01-01 00:00:00.000000' AS at
                FROM (VALUES (1, true, NULL), (2, false, 1), (3, NULL, 2), (4, true, 3), (4, false, 4)) t(k, c, x)""");
        client.createView(
                "mv",
                "WITH (refresh_policy = 'INCREMENTAL_STRICT')",
                "SELECT k, CAST(at AS date) AS day, sum(x) FILTER (WHERE c) AS total, count_if(x > 1) AS n FROM t GROUP BY 1, 2");
        String query = """
                SELECT k, sum(CASE WHEN c THEN x ELSE 0 END), count_if(NOT x > 1), sum(CAST(x > 1 AS integer)),
                    sum(CASE WHEN x > 1 THEN 1 WHEN NOT x > 1 THEN 0 END)
                FROM t GROUP BY ROLLUP (k)""";
        client.assertUsedAs("FRESH", query);
        client.run("UPDATE t SET c = true, x = NULL WHERE k = 2");
        client.assertUsedAs("WITH_CHANGES", query);
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertUsedAs("FRESH", query);
    }

    @Test
    void testListsAndFactors()
    {
        fixture.view("""
                        SELECT shop, day, count_if(kind = 'a') AS n, count_if(kind <> 'b') AS others, sum(price) FILTER (WHERE qty IN (1, 5)) AS total,
                            avg(qty) AS mean
                        FROM sales GROUP BY 1, 2""")
                .answers("""
                        SELECT shop, count_if(kind IN ('a')), sum(IF(kind NOT IN ('b'), 1, 0)), sum(IF(qty = 5 OR qty = 1, price)),
                            avg(qty * 1.0), avg(100.00 * qty), avg(1e0 * qty), sum(qty * 1e0), count(qty - 1)
                        FROM sales GROUP BY ROLLUP (shop)""")
                .rejects("MISSING_AGGREGATE", "SELECT count_if(kind IN ('a', NULL, 'b')) FROM sales", "SELECT count(qty * id) FROM sales");
    }

    @Test
    void testExtremesOfRisingValues()
    {
        String extremes = """
                min(CAST(at AS timestamp)), max(CAST(at AS date)), min(date_trunc('month', CAST(at AS timestamp))), max(year(at)),
                max(at + INTERVAL '1' HOUR) FILTER (WHERE shop = 1), max(CAST(zoned AS date)), max(zoned AT TIME ZONE 'Asia/Tokyo'), max(CAST(price AS double))""";
        fixture.view("SELECT shop, day, min(at) AS first, max(at) AS last, max(zoned) AS zoned, max(price) AS top FROM sales GROUP BY 1, 2")
                .answers("SELECT shop, %s FROM sales GROUP BY ROLLUP (shop)".formatted(extremes), "SELECT %s FROM sales WHERE shop = 7".formatted(extremes))
                .rejects(
                        "MISSING_AGGREGATE",
                        "SELECT max(hour(at)) FROM sales",
                        "SELECT max(at + INTERVAL '1' MONTH) FROM sales",
                        "SELECT max(CAST(zoned AT TIME ZONE 'Europe/Paris' AS timestamp(6))) FROM sales",
                        "SELECT min(CAST(price AS double)) FROM sales");
    }

    @Test
    void testStatistics()
    {
        fixture.view("""
                        SELECT shop, kind, stddev(qty) AS deviation, var_pop(weight) FILTER (WHERE id > 4) AS spread,
                            corr(price, qty) AS correlation, geometric_mean(id) AS mean
                        FROM sales GROUP BY 1, 2""")
                .answers(
                        """
                        SELECT shop, round(stddev_samp(qty), 9), round(var_pop(CAST(qty AS double)), 9), avg(qty), round(variance(IF(id > 4, weight)), 9),
                            round(corr(qty, price), 9), round(covar_pop(price, qty), 9), round(covar_samp(qty, price), 9), round(regr_slope(price, qty), 9),
                            round(regr_intercept(qty, price), 9), round(geometric_mean(id), 9), round(stddev_pop(qty) FILTER (WHERE kind = 'b'), 9)
                        FROM sales GROUP BY ROLLUP (shop)""",
                        "SELECT region, round(stddev(qty), 9) FROM sales JOIN shops h ON shop = h.id GROUP BY 1",
                        "SELECT stddev(qty), corr(price, qty) FROM sales WHERE kind = 'none'")
                // The sums behind the correlation leave out the prices that have no quantity
                .rejects("MISSING_AGGREGATE", "SELECT stddev(price) FROM sales", "SELECT stddev(weight) FROM sales", "SELECT skewness(qty) FROM sales");
    }

    @Test
    void testSketches()
    {
        fixture.view("""
                        SELECT shop, kind, approx_distinct(price) AS prices, approx_distinct(id, 0.1) AS ids, CAST(approx_set(qty) AS varbinary) AS sizes,
                            approx_percentile(qty, 0.9) AS many, approx_percentile(CAST(price AS double), id, 0.5) AS dear
                        FROM sales GROUP BY 1, 2""")
                .answers(
                        """
                        SELECT kind, approx_distinct(price), approx_distinct(id, 0.1), approx_distinct(IF(shop = 1, price)), cardinality(approx_set(qty)),
                            approx_percentile(qty, 0.5), approx_percentile(qty, ARRAY[1, 0.25]), approx_percentile(CAST(qty AS double), 0.1),
                            value_at_quantile(tdigest_agg(qty), 0.5), approx_percentile(CAST(price AS double), id, 1)
                        FROM sales GROUP BY ROLLUP (kind)""",
                        "SELECT label, approx_distinct(price), approx_percentile(qty, 0.5) FROM sales JOIN kinds USING (kind) GROUP BY 1",
                        "SELECT approx_distinct(price), approx_set(qty) IS NULL, approx_percentile(qty, ARRAY[0.5]) FROM sales WHERE shop = 7")
                .rejects(
                        "MISSING_AGGREGATE",
                        "SELECT approx_distinct(id) FROM sales",
                        "SELECT approx_distinct(qty) FROM sales",
                        "SELECT cardinality(approx_set(CAST(qty AS double))) FROM sales",
                        "SELECT approx_percentile(CAST(price AS double), 0.5) FROM sales");
    }

    @Test
    void testSortingByExpressions()
    {
        String totals = " FROM sales GROUP BY shop ORDER BY sum(price) / count(*) DESC, -shop";
        fixture.view("SELECT shop, sum(price) AS total, count(*) AS n" + totals + " LIMIT 4");
        assertSameOrder(
                "SELECT shop, sum(price) AS total, count(*) AS n FROM sales GROUP BY shop ORDER BY total / n DESC, -shop LIMIT 4",
                "SELECT shop + 1" + totals + " LIMIT 2",
                "SELECT round(sum(price) * 2), shop" + totals + " OFFSET 1 LIMIT 2");
        fixture.rejects("DIFFERENT_SHAPE", "SELECT shop FROM sales GROUP BY shop ORDER BY sum(price) * count(*) DESC, -shop LIMIT 2");

        String rows = " FROM sales ORDER BY upper(kind), qty * id DESC FETCH FIRST 5 ROWS WITH TIES";
        fixture.view("SELECT upper(kind) AS loud, qty, id" + rows);
        assertSameOrder("SELECT upper(kind), qty, id" + rows, "SELECT length(upper(kind)), qty + id" + rows);
        fixture.rejects("MISSING_COLUMN", "SELECT kind" + rows);

        fixture.view("SELECT shop, count(*) AS n FROM sales GROUP BY 1")
                .answers("""
                        SELECT count(*), max(bigger)
                        FROM sales JOIN (SELECT id * 2 AS twice, size + 1 AS bigger FROM shops ORDER BY size LIMIT 3) ON shop = twice""");
    }

    private void assertSameOrder(String... queries)
    {
        for (String query : queries) {
            MaterializedResult rewritten = fixture.client().assertUses(query, "mv").result();
            assertThat(rewritten.getMaterializedRows()).as("%s", query).isEqualTo(fixture.client().runOnBaseTables(query).getMaterializedRows());
        }
    }
}
