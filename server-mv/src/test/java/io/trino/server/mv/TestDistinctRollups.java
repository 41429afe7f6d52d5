package io.trino.server.mv;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * Aggregates that ignore repeated values, from the stores of a view's distinct values.
 */
@TestInstance(PER_CLASS)
final class TestDistinctRollups
{
    private Fixture fixture;

    @BeforeAll
    void createTables()
    {
        fixture = new Fixture("distinct_rollups");
        Shop.addRepeats(fixture.client());
    }

    @AfterEach
    void report()
    {
        fixture.assertAll();
    }

    @Test
    void testCoarserGroups()
    {
        fixture.view("""
                        SELECT shop, upper(kind) AS loud, count(DISTINCT qty) AS sizes, sum(price) AS total,
                            count(DISTINCT IF(id > 2, price)) AS prices, count(DISTINCT day) FILTER (WHERE qty > 1) AS days
                        FROM sales GROUP BY shop, kind""")
                .answers(
                        "SELECT count(DISTINCT qty) FROM sales",
                        "SELECT shop, count(DISTINCT day) FILTER (WHERE qty > 1) FROM sales GROUP BY 1",
                        """
                        SELECT upper(kind), count(*), sum(price), count(DISTINCT qty), count(DISTINCT price) FILTER (WHERE id > 2),
                            count(DISTINCT IF(qty > 1, day)), count(DISTINCT shop)
                        FROM sales WHERE shop < 9 GROUP BY 1""",
                        """
                        SELECT shop, kind, sum(DISTINCT qty), avg(DISTINCT qty), max(qty), approx_distinct(qty), array_agg(DISTINCT qty ORDER BY qty),
                            count(DISTINCT coalesce(qty, 0)), count(DISTINCT (shop, qty)), count(DISTINCT IF(kind = 'a' AND qty < 3, qty % 2))
                        FROM sales GROUP BY CUBE (shop, kind)""",
                        "SELECT shop, kind, sum(price), count(*), sum(DISTINCT qty) FROM sales GROUP BY 1, 2",
                        "SELECT region, count(DISTINCT qty), count(*) FROM sales JOIN shops h ON shop = h.id GROUP BY 1",
                        "SELECT region, count(DISTINCT qty), count(*), sum(size), sum(price) FROM shops h LEFT JOIN sales ON shop = h.id GROUP BY 1",
                        "SELECT count(DISTINCT qty), array_agg(DISTINCT qty) FROM sales WHERE kind = 'none'")
                .rejects(
                        "MISSING_AGGREGATE",
                        "SELECT count(DISTINCT price) FROM sales",
                        "SELECT count(DISTINCT day) FROM sales",
                        "SELECT sum(qty) FROM sales",
                        "SELECT count(DISTINCT qty + id) FROM sales",
                        "SELECT count(DISTINCT coalesce(qty, 0)) FROM shops h LEFT JOIN sales ON shop = h.id");
    }

    @Test
    void testSelectDistinct()
    {
        fixture.view("""
                        SELECT shop, upper(kind) AS loud, count(DISTINCT qty) AS sizes, count(DISTINCT id) FILTER (WHERE qty > 1) AS large
                        FROM sales GROUP BY shop, kind""")
                .answers(
                        "SELECT DISTINCT qty FROM sales",
                        "SELECT qty FROM sales WHERE shop = 1 AND qty > 1 GROUP BY 1 ORDER BY 1 LIMIT 1000",
                        "SELECT DISTINCT upper(kind), coalesce(qty, -1) FROM sales",
                        "SELECT kind, qty FROM sales GROUP BY ROLLUP (kind, qty)",
                        "SELECT DISTINCT region, qty FROM sales JOIN shops h ON shop = h.id")
                .rejects("MISSING_COLUMN", "SELECT DISTINCT id FROM sales", "SELECT qty, count(*) FROM sales GROUP BY 1");
        fixture.view("SELECT count(DISTINCT qty) AS sizes FROM sales WHERE day < DATE '2026-04-01'")
                .answers("SELECT DISTINCT qty FROM sales WHERE day < DATE '2026-04-01'")
                .answersInPart("SELECT DISTINCT qty FROM sales");
    }

    @Test
    void testValuesOfRowsThatTheQueryLacks()
    {
        fixture.view("SELECT kind, count(h.id) AS matched, count(DISTINCT qty) AS sizes FROM sales LEFT JOIN shops h ON shop = h.id GROUP BY 1")
                .rejects("OUTER_JOIN", "SELECT count(DISTINCT qty) FROM sales JOIN shops h ON shop = h.id");
    }

    @Test
    void testRestOfTheRange()
    {
        fixture.view("SELECT kind, count(DISTINCT qty) AS sizes, stddev(id) AS deviation FROM sales WHERE day < DATE '2026-04-01' GROUP BY 1")
                .answersInPart("SELECT kind, count(DISTINCT qty), count(DISTINCT coalesce(qty, 0)), count(*), round(stddev(id), 9) FROM sales GROUP BY 1");
    }

    @Test
    void testValuesThatAreEqualButNotTheSame()
    {
        fixture.client().run("CREATE TABLE zeros AS SELECT k, x FROM (VALUES (1, 0e0), (1, -0e0), (2, nan()), (2, 0e0)) t(k, x), UNNEST(sequence(1, 20))");
        fixture.view("SELECT k, count(DISTINCT x) AS n FROM zeros GROUP BY 1")
                .answers("SELECT count(DISTINCT x) FROM zeros")
                .rejects("MISSING_AGGREGATE", "SELECT count(DISTINCT CAST(x AS varchar)) FROM zeros");
    }

    @Test
    void testStaleViewAndLaterRefreshes()
    {
        Client client = fixture.client().with("query_rewrite_when_stale", "ALWAYS");
        client.run("""
                CREATE TABLE visits AS
                SELECT n % 3 AS page, n % 2 AS side, n % 7 AS visitor, IF(n < 30, CAST(n AS integer)) AS seconds FROM TABLE(sequence(1, 200)) t(n)""");
        client.createView("visitors", "WITH (refresh_policy = 'INCREMENTAL')", """
                SELECT page, side, count(DISTINCT visitor) AS n, approx_distinct(seconds) AS about, stddev(seconds) AS deviation,
                    approx_percentile(seconds, 0.9) AS slow
                FROM visits GROUP BY 1, 2""");
        String query = """
                SELECT side, count(DISTINCT visitor), approx_distinct(seconds), round(stddev(seconds), 9), approx_percentile(seconds, 0.5)
                FROM visits GROUP BY ROLLUP (side)""";

        client.run("INSERT INTO visits VALUES (0, 0, 1, 5), (5, 2, 9, 100)");
        client.assertUsedAs("WITH_CHANGES", query);
        client.run("DELETE FROM visits WHERE visitor = 3 OR page = 1");
        client.assertUsedAs("WITH_CHANGES", query);
        client.assertUsedAs("WITH_CHANGES", "SELECT DISTINCT visitor FROM visits");
        // Only rows that are gone would fail
        client.assertUsedAs("WITH_CHANGES", "SELECT count(DISTINCT visitor) FROM visits WHERE 10 / (page - 1) <> 0");
        client.run("REFRESH MATERIALIZED VIEW visitors");
        client.assertUsedAs("FRESH", query);
    }

    @Test
    void testStalePercentileOfDoubles()
    {
        Client client = fixture.client().with("query_rewrite_when_stale", "ALWAYS");
        client.run("CREATE TABLE gauges AS SELECT n % 3 AS site, n % 5 AS sensor, IF(n < 20, n / 4e0) AS level FROM TABLE(sequence(1, 200)) t(n)");
        client.createView("levels", "SELECT site, count(DISTINCT sensor) AS sensors, approx_percentile(level, 0.9) AS high FROM gauges GROUP BY 1");

        client.run("INSERT INTO gauges VALUES (0, 7, 100e0)");
        client.assertUsedAs("WITH_CHANGES", "SELECT approx_percentile(level, 0.5) FROM gauges");
        client.run("INSERT INTO gauges VALUES (1, 8, nan())");
        client.run("DELETE FROM gauges WHERE sensor = 2");
        client.assertUsedAs("WITH_CHANGES", "SELECT count(*), count(DISTINCT sensor) FROM gauges");
        client.assertUsedAs("WITH_CHANGES", "SELECT site, count(DISTINCT sensor) FROM gauges GROUP BY 1");
        client.assertRejected("STALE", "SELECT approx_percentile(level, 0.5) FROM gauges WHERE site <> 1");
        client.assertRejected("STALE", "SELECT approx_percentile(IF(site = 0, level), 0.5) FROM gauges");
    }

    @Test
    void testGroupsUnderAWindowAndPartsOfPeriods()
    {
        fixture.view("SELECT shop, kind, rank() OVER (ORDER BY count(DISTINCT qty)) AS place FROM sales GROUP BY 1, 2")
                .answers("SELECT kind, count(*), count(DISTINCT qty) FROM sales GROUP BY 1");
        fixture.view("SELECT date_trunc('day', at) AS bucket, count(DISTINCT qty) AS sizes, stddev(id) AS deviation FROM sales GROUP BY 1")
                .answersInPart("""
                        SELECT date_trunc('day', at), count(*), sum(DISTINCT qty), round(stddev(id), 9)
                        FROM sales WHERE at > TIMESTAMP '2025-12-31 12:00:00' AND at < TIMESTAMP '2026-07-02 12:00:00' GROUP BY 1""");
    }

    @Test
    void testValuesAreStoredThoughARefreshWouldNotNeedThem()
    {
        Client client = fixture.client();
        client.run("CREATE TABLE clicks AS SELECT n % 4 AS page, n % 50001 AS visitor FROM TABLE(sequence(1, 110000)) t(n)");
        client.createView("clickers", "WITH (query_rewrite = false)", "SELECT page, count(DISTINCT visitor) AS n FROM clicks GROUP BY 1");
        client.run("ALTER MATERIALIZED VIEW clickers SET PROPERTIES query_rewrite = true");
        client.assertRejected("MISSING_AGGREGATE", "SELECT count(DISTINCT visitor) FROM clicks");

        client.with("refresh_policy", "FULL").run("REFRESH MATERIALIZED VIEW clickers");
        client.assertUsedAs("FRESH", "SELECT count(DISTINCT visitor) FROM clicks");
    }

    @Test
    void testValuesThatSaveNothingAreNotRead()
    {
        fixture.view("SELECT kind, count(DISTINCT rate) AS n FROM kinds GROUP BY 1")
                .answers("SELECT kind, count(DISTINCT rate) FROM kinds GROUP BY 1")
                .rejects("BASE_TABLES_CHEAPER", "SELECT count(DISTINCT rate) FROM kinds");
    }

    @Test
    void testNoViewCanPassAColumnOffAsItsValues()
    {
        assertThatThrownBy(() -> fixture.client().createView("forged", "SELECT rate, \"$mv_each_value\"(label) AS label FROM kinds GROUP BY 1"))
                .hasMessageContaining("only describes what a materialized view stores");
        fixture.client().run("DROP MATERIALIZED VIEW forged");
    }
}
