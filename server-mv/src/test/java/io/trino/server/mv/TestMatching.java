package io.trino.server.mv;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * View, query and verdict, for select, project, join and aggregate.
 */
@TestInstance(PER_CLASS)
final class TestMatching
{
    private Fixture fixture;

    @BeforeAll
    void createTables()
    {
        fixture = new Fixture("matching");
    }

    @AfterEach
    void report()
    {
        fixture.assertAll();
    }

    @Test
    void testFiltersAndEquivalences()
    {
        fixture.view(
                "SELECT s.id, shop, qty, price * 2 AS twice, region FROM sales s JOIN shops h ON shop = h.id WHERE qty BETWEEN 1 AND 4 AND kind IN ('a', 'b')")
                .answers(
                        "SELECT h.id, 2 * price FROM shops h, sales s WHERE kind IN ('b', 'a') AND qty > 0 AND h.id = s.shop AND qty < 5",
                        "SELECT region, sum(qty) FROM shops h JOIN sales ON h.id = shop " +
                                "WHERE (kind = 'a' OR kind = 'b') AND qty IN (2, 3) AND region LIKE 'n%' GROUP BY 1",
                        "SELECT transform(ARRAY[1, 2], x -> x + qty), try(6 / (qty - 2)) FROM sales " +
                                "JOIN shops h ON shop = h.id WHERE qty >= 1.5 AND qty <= 4 AND kind IN ('a', 'b')")
                .rejects("MISSING_COLUMN", "SELECT qty FROM sales JOIN shops h ON shop = h.id WHERE qty = 2 AND kind = 'a'")
                .rejects(
                        "FILTER_NOT_IMPLIED",
                        "SELECT qty FROM sales JOIN shops h ON shop = size WHERE qty = 2 AND kind IN ('a', 'b')",
                        "SELECT qty FROM sales JOIN shops h ON shop = h.id")
                .rejects("EXTRA_TABLE", "SELECT qty FROM sales WHERE qty = 2 AND kind IN ('a', 'b')");
        fixture.view("SELECT h.id, qty FROM sales JOIN shops h ON shop = h.id WHERE CAST(qty AS bigint) <= try(8 / h.id)")
                .answers("SELECT shop FROM sales JOIN shops h ON shop = h.id WHERE CAST(qty AS bigint) <= try(8 / h.id) AND shop > 1")
                .rejects("FILTER_NOT_IMPLIED", "SELECT shop FROM sales JOIN shops h ON shop = h.id WHERE CAST(qty AS bigint) <= try(9 / h.id)");
        fixture.view("SELECT id, weight FROM sales WHERE kind = 'a' AND (qty > 2 OR weight < 1)")
                .answers("SELECT id, kind FROM sales WHERE (weight < 1 OR 2 < qty) AND 'a' = kind", "SELECT id FROM sales WHERE kind = 'a' AND weight < 0.75");
    }

    @Test
    void testSelfJoin()
    {
        fixture.view("SELECT a.kind, b.kind AS other, count(*) AS n FROM sales a JOIN sales b ON a.id = b.qty GROUP BY 1, 2")
                .answers("SELECT y.kind, count(*) FROM sales x JOIN sales y ON y.id = x.qty WHERE x.kind = 'a' GROUP BY 1")
                .rejects("EXTRA_TABLE", "SELECT kind, count(*) FROM sales GROUP BY 1");
    }

    @Test
    void testRollup()
    {
        fixture.view("""
                        SELECT shop, kind, count(*) AS n, count(qty) AS qtys, sum(qty) AS qty,
                            count(price) AS prices, sum(price) AS price, sum(weight) AS weight,
                            count(weight) AS weights, min(at) AS first, max(price) AS top, count(DISTINCT qty) AS sizes, sum(CAST(weight AS real)) AS rounded,
                            sum(qty) FILTER (WHERE price > 2) AS dear, bool_or(qty > 2) AS bulk
                        FROM sales GROUP BY shop, kind""")
                .answers(
                        "SELECT count(1), count(qty), sum(qty), sum(price), min(at), max(price), " +
                                "bool_or(qty > 2), sum(qty) FILTER (WHERE price > 2) FROM sales",
                        "SELECT kind, avg(qty), avg(price), avg(weight) FROM sales GROUP BY kind",
                        "SELECT shop, kind, avg(price), count(DISTINCT qty) FROM sales GROUP BY 1, 2",
                        "SELECT count(*), sum(qty), avg(price), count(DISTINCT qty) FROM sales WHERE shop = 3 AND kind = 'a'",
                        "SELECT count(DISTINCT shop), sum(DISTINCT shop), max(kind), sum(shop), " +
                                "count(kind), avg(shop), array_agg(DISTINCT kind ORDER BY kind) FROM sales",
                        "SELECT upper(kind), shop % 2, sum(qty) FROM sales GROUP BY 1, 2 HAVING count(*) > 1 ORDER BY 3",
                        "SELECT sum(qty) FILTER (WHERE kind = 'a'), sum(CASE kind WHEN 'b' THEN qty ELSE 0 END), " +
                                "count_if(shop > 1), max(IF(shop = 2, price)) FROM sales",
                        "SELECT shop, kind, grouping(shop, kind), count(*), avg(price), count(DISTINCT kind) FROM sales GROUP BY CUBE (shop, kind)",
                        "SELECT shop, count(*) FROM sales WHERE kind = 'none' GROUP BY GROUPING SETS ((shop), (), ())",
                        "SELECT sum(CAST(weight AS real)) FROM sales WHERE shop = 1",
                        "SELECT DISTINCT kind FROM sales")
                .rejects(
                        "MISSING_AGGREGATE",
                        "SELECT shop, count(DISTINCT price) FROM sales GROUP BY 1",
                        "SELECT min(price) FROM sales",
                        "SELECT sum(qty) FILTER (WHERE price > 3) FROM sales")
                .rejects("MISSING_COLUMN", "SELECT sum(qty) FROM sales WHERE qty > 1")
                .rejects("DIFFERENT_SHAPE", "SELECT shop, kind FROM sales");
    }

    @Test
    void testKeysStandForRowsWhereDuplicatesDoNotShow()
    {
        fixture.view("SELECT shop, kind, count(*) AS n FROM sales GROUP BY 1, 2")
                .answers(
                        "SELECT id, id IN (SELECT shop FROM sales WHERE kind = 'c') FROM shops",
                        "SELECT label FROM kinds k WHERE NOT EXISTS (SELECT * FROM sales WHERE kind = k.kind AND shop > 2)",
                        "SELECT upper(kind) FROM sales UNION SELECT label FROM kinds",
                        "SELECT max(kind) FROM (SELECT kind FROM sales UNION ALL SELECT label FROM kinds)",
                        "SELECT shop FROM sales EXCEPT SELECT id FROM shops")
                .rejects(
                        "DIFFERENT_SHAPE",
                        "SELECT count(kind) FROM (SELECT kind FROM sales UNION ALL SELECT label FROM kinds)",
                        "SELECT max(kind, 5) FROM (SELECT kind FROM sales UNION ALL SELECT label FROM kinds)",
                        "SELECT shop FROM sales EXCEPT ALL SELECT id FROM shops",
                        "SELECT id FROM shops WHERE id IN (SELECT shop FROM sales ORDER BY shop LIMIT 3)");
    }

    @Test
    void testAverageFromHiddenState()
    {
        fixture.view(
                "SELECT shop, kind, avg(qty) AS qty, avg(price) AS price, avg(CAST(weight AS real)) AS weight, " +
                        "avg(CAST(id AS bigint)) AS id, count(DISTINCT id) AS ids FROM sales GROUP BY 1, 2")
                .answers(
                        "SELECT shop, avg(qty), avg(price), avg(CAST(weight AS real)), avg(CAST(id AS bigint)) FROM sales GROUP BY 1",
                        "SELECT avg(price) FROM sales WHERE kind = 'x'")
                .rejects("MISSING_AGGREGATE", "SELECT avg(weight) FROM sales");
    }

    @Test
    void testAverageOfDoublesBesideWinners()
    {
        fixture.client().run("CREATE TABLE gauges AS SELECT n % 4 AS k, n % 8 AS j, n, IF(n % 4 > 0, n / 4e0) AS f FROM TABLE(sequence(1, 4000)) t(n)");
        fixture.view("SELECT k, j, avg(f) AS mean, min(f) AS least, bool_or(n > 3998) AS late, max_by(f, n) AS latest FROM gauges GROUP BY 1, 2")
                .answers("SELECT k, avg(f), sum(f), min(f), bool_or(n > 3998) FROM gauges GROUP BY 1", "SELECT avg(f) FROM gauges WHERE k = 0");
    }

    @Test
    void testDecimalAverageIsRoundedOnce()
    {
        // 0.0049999... to six places is 0.005
        fixture.client()
                .run(
                        "CREATE TABLE cents AS SELECT n % 2 AS half, sign, CAST(IF(n <= 50000, sign * 0.01, 0) AS decimal(9, 2)) AS amount " +
                                "FROM TABLE(sequence(1, 100001)) t(n), (VALUES -1, 1) s(sign)");
        fixture.view("SELECT half, sign, sum(amount) AS total, count(amount) AS n FROM cents GROUP BY 1, 2")
                .answers("SELECT sign, avg(amount) FROM cents GROUP BY 1");
    }

    @Test
    void testKeysThatAreEqualButNotTheSame()
    {
        fixture.client().run("CREATE TABLE readings AS SELECT * FROM (VALUES (0e0, 'UTC'), (-0e0, 'Asia/Tokyo'), (2.5e0, 'UTC')) t(x, zone)");
        String local = "at_timezone(TIMESTAMP '2026-01-01 20:00:00 UTC', zone)";
        fixture.view("SELECT x, CAST(x AS varchar) AS text, count(*) AS n FROM readings GROUP BY x")
                .answers("SELECT CAST(floor(x / 2) AS bigint), count(*) FROM readings WHERE x < 3 GROUP BY 1")
                .rejects(
                        "MISSING_COLUMN",
                        "SELECT CAST(x AS varchar), count(*) FROM readings GROUP BY 1",
                        "SELECT count(*) FROM readings WHERE 1 / x > 0 GROUP BY x");
        fixture.view("SELECT %s AS local, count(*) AS n FROM readings GROUP BY 1".formatted(local))
                .rejects("MISSING_COLUMN", "SELECT day(%s), count(*) FROM readings GROUP BY 1".formatted(local));
    }

    @Test
    void testTotalsHaveARowForNoRows()
    {
        fixture.view("SELECT count(*) AS n, sum(qty) AS total, count(qty) AS qtys FROM sales WHERE id > 100")
                .answers("SELECT avg(qty), count(*) FROM sales WHERE id > 100")
                .rejects("MISSING_AGGREGATE", "SELECT max(5), sum(1) FROM sales WHERE id > 100")
                .rejects("TOO_COARSE", "SELECT label, count(*) FROM sales, kinds WHERE id > 100 GROUP BY 1");
    }

    @Test
    void testHaving()
    {
        fixture.view("SELECT shop, sum(qty) AS total FROM sales GROUP BY shop HAVING sum(qty) >= 4")
                .answers("SELECT shop FROM sales WHERE shop < 5 GROUP BY shop HAVING sum(qty) > 4")
                .rejects("TOO_COARSE", "SELECT max(qty) FROM sales");
        fixture.view("SELECT shop, kind, sum(qty) AS total FROM sales GROUP BY 1, 2 HAVING shop < 3")
                .answers("SELECT * FROM (SELECT shop, sum(qty) FROM sales GROUP BY 1) WHERE shop = 2");
        fixture.view("SELECT shop, kind, count(*) AS n FROM sales GROUP BY 1, 2 HAVING count(*) < 3")
                .answers("SELECT shop, count(*) FROM sales WHERE kind = 'a' GROUP BY 1 HAVING count(*) <= 2")
                .rejects(
                        "TOO_COARSE",
                        "SELECT shop FROM sales WHERE kind = 'a' GROUP BY 1 HAVING count(*) <= 3",
                        "SELECT shop FROM sales WHERE kind IN ('a', 'b') GROUP BY 1 HAVING count(*) < 3",
                        "SELECT count(*) FROM sales WHERE kind = 'a' AND shop = 1 HAVING count(*) < 3",
                        "SELECT id FROM shops WHERE id IN (SELECT shop FROM sales)");
    }

    @Test
    void testPeriods()
    {
        fixture.view(
                "SELECT date_trunc('day', at) AS bucket, CAST(zoned AS date) AS utc_day, " +
                        "date_trunc('month', day) AS month, count(*) AS n FROM sales GROUP BY 1, 2, 3")
                .answers(
                        "SELECT date_trunc('month', at), date_trunc('quarter', at), year(at), date(at), day_of_week(at), week(at), count(*) " +
                                "FROM sales GROUP BY 1, 2, 3, 4, 5, 6",
                        "SELECT count(*) FROM sales WHERE at >= DATE '2026-01-01' AND at <= TIMESTAMP '2026-03-31 23:59:59.999999' OR at IS NULL",
                        "SELECT quarter(day), count(*) FROM sales WHERE day BETWEEN DATE '2026-01-01' AND DATE '2026-06-30' GROUP BY 1",
                        "SELECT date_trunc('year', zoned), count(*) FROM sales WHERE zoned < TIMESTAMP '2026-04-01 09:00:00 Asia/Tokyo' GROUP BY 1")
                .answers("SELECT count(*) FROM sales WHERE at <= TIMESTAMP '2026-03-31 23:59:59'")
                .answersInPart(
                        "SELECT count(*) FROM sales WHERE at > TIMESTAMP '2026-04-01 00:00:00'",
                        "SELECT count(*) FROM sales WHERE zoned < TIMESTAMP '2026-04-01 00:00:00 Asia/Tokyo'",
                        "SELECT date_format(at, '%Y-%m'), count(*) FROM sales GROUP BY 1")
                .rejects(
                        "MISSING_COLUMN",
                        "SELECT date_trunc('week', day), count(*) FROM sales GROUP BY 1",
                        "SELECT hour(at), count(*) FROM sales GROUP BY 1");
        fixture.view("SELECT date_trunc('week', at) AS week, count(*) AS n FROM sales WHERE at >= DATE '2026-01-01' GROUP BY 1")
                .answers("SELECT week(at), count(*) FROM sales WHERE at >= DATE '2026-03-30' GROUP BY 1")
                .rejects("MISSING_COLUMN", "SELECT year(at), count(*) FROM sales WHERE at >= DATE '2026-01-01' GROUP BY 1");
        fixture.view("SELECT year(day) AS y, year(zoned) AS z, count(*) AS n FROM sales GROUP BY 1, 2")
                .answers("SELECT date_trunc('year', zoned), count(*) FROM sales WHERE day >= DATE '2026-01-01' AND day <= DATE '2026-12-31' GROUP BY 1")
                .answersInPart("SELECT count(*) FROM sales WHERE day > DATE '2026-01-01'");
        fixture.view("SELECT kind, count(*) AS n FROM sales WHERE year(day) = 2026 GROUP BY 1")
                .answers("SELECT count(*) FROM sales WHERE day BETWEEN DATE '2026-01-01' AND DATE '2026-12-31'");
    }

    @Test
    void testFurtherJoins()
    {
        fixture.view("SELECT shop, kind, count(*) AS n, sum(price) AS total FROM sales GROUP BY 1, 2")
                .answers(
                        "SELECT region, count(*), sum(price), sum(size), sum(size * price), max(size) FROM sales JOIN shops h ON shop = h.id GROUP BY 1",
                        "SELECT label, region, count(label), sum(price) FROM sales s " +
                                "LEFT JOIN kinds k ON s.kind = k.kind AND shop > 1 JOIN shops h ON shop = h.id GROUP BY 1, 2",
                        "SELECT region, n FROM shops LEFT JOIN (SELECT shop, count(*) AS n FROM sales GROUP BY 1) ON id = shop",
                        "SELECT sum(price) FROM sales s WHERE shop IN (SELECT id FROM shops) " +
                                "AND NOT EXISTS (SELECT * FROM kinds k WHERE k.kind = s.kind AND rate = 1)",
                        "SELECT x, count(*) FROM sales, UNNEST(sequence(1, shop)) t(x) GROUP BY 1",
                        "SELECT id, (SELECT count(*) FROM sales WHERE shop = h.id) FROM shops h");
    }

    @Test
    void testOuterJoins()
    {
        fixture.view("SELECT s.id, kind, h.id AS matched, region FROM sales s LEFT JOIN shops h ON shop = h.id")
                .answers(
                        "SELECT s.id, region FROM shops h RIGHT JOIN sales s ON h.id = shop WHERE kind = 'b'",
                        "SELECT s.id FROM sales s LEFT JOIN shops h ON shop = h.id WHERE h.id IS NULL",
                        "SELECT s.id, region FROM sales s JOIN shops h ON shop = h.id",
                        "SELECT s.id, label FROM sales s JOIN kinds k USING (kind) LEFT JOIN shops h ON shop = h.id")
                .rejects(
                        "DIFFERENT_SHAPE",
                        "SELECT s.id, region FROM sales s LEFT JOIN shops h ON shop = h.id AND region = 'north'",
                        "SELECT s.id, region FROM sales s FULL JOIN shops h ON shop = h.id")
                .rejects("OUTER_JOIN", "SELECT s.id, region FROM sales s RIGHT JOIN shops h ON shop = h.id");
        fixture.view("SELECT region, count(*) AS n FROM sales LEFT JOIN shops h ON shop = h.id GROUP BY 1")
                .answers("SELECT count(*) FROM sales JOIN shops h ON shop = h.id WHERE region <> 'north'")
                .rejects("OUTER_JOIN", "SELECT count(*) FROM sales JOIN shops h ON shop = h.id");
        fixture.view(
                "SELECT region, count(*) AS n, count(shop) AS sales, sum(qty) AS total, sum(size) AS size " +
                        "FROM shops h LEFT JOIN sales ON shop = h.id GROUP BY 1")
                .answers(
                        "SELECT region, count(*), sum(qty) FROM shops h JOIN sales ON shop = h.id GROUP BY 1",
                        "SELECT count(DISTINCT region) FROM sales JOIN shops h ON shop = h.id")
                .rejects("OUTER_JOIN", "SELECT sum(size) FROM shops h JOIN sales ON shop = h.id");
        fixture.view("SELECT region, count(qty) AS sales FROM shops h LEFT JOIN sales ON shop = h.id GROUP BY 1")
                .rejects("OUTER_JOIN", "SELECT region, count(qty) FROM shops h JOIN sales ON shop = h.id GROUP BY 1");
        fixture.view("SELECT s.kind, k.kind AS other, id, label FROM sales s FULL JOIN kinds k ON s.kind = k.kind")
                .answers("SELECT id, label FROM kinds k FULL JOIN sales s ON k.kind = s.kind", "SELECT id, label FROM kinds JOIN sales USING (kind)");
    }

    @Test
    void testGroupsOnTheOptionalSideOfALeftJoin()
    {
        String join = " FROM shops h LEFT JOIN sales s ON shop = h.id AND kind = 'a' ";
        fixture.view(
                "SELECT shop, coalesce(qty, 0) AS qty, count(*) AS n, count(id) AS ids, sum(price) AS total, sum(coalesce(qty, 1)) AS units " +
                        "FROM sales WHERE kind = 'a' GROUP BY 1, 2")
                .answers(
                        "SELECT region, count(*), count(s.id), count(shop), sum(price), sum(size)" + join + "GROUP BY ROLLUP (region)",
                        "SELECT label, count(*)" + join + "LEFT JOIN kinds ON rate = shop WHERE shop IS NULL OR size > 10 GROUP BY 1")
                .rejects("MISSING_COLUMN", "SELECT kind, count(*)" + join + "GROUP BY 1", "SELECT coalesce(qty, 0), count(*)" + join + "GROUP BY 1")
                .rejects("MISSING_AGGREGATE", "SELECT sum(coalesce(qty, 1))" + join)
                .rejects("FILTER_NOT_IMPLIED", "SELECT count(*) FROM shops h LEFT JOIN sales ON shop = h.id");
    }

    @Test
    void testDistinctMattersToSeveralExtremes()
    {
        fixture.view("SELECT kind, max(shop, 3) AS shops FROM sales GROUP BY kind")
                .answers("SELECT kind, max(shop, 3) FROM sales GROUP BY kind")
                .rejects("MISSING_AGGREGATE", "SELECT kind, max(DISTINCT shop, 3) FROM sales GROUP BY kind");
    }

    @Test
    void testPartialRange()
    {
        fixture.view("SELECT kind, count(*) AS n, sum(qty) AS total, max(price) AS top FROM sales WHERE day < DATE '2026-04-01' GROUP BY kind")
                .answersInPart(
                        "SELECT kind, count(*), sum(qty), max(price) FROM sales GROUP BY 1",
                        "SELECT count(*) FROM sales WHERE day < DATE '2026-07-01'",
                        "SELECT label, sum(qty) FROM sales JOIN kinds USING (kind) GROUP BY ROLLUP (label)")
                .rejects("FILTER_NOT_IMPLIED", "SELECT count(*) FROM sales WHERE day > DATE '2026-05-01'");
        fixture.view("SELECT id, weight FROM sales WHERE weight > 1")
                .answersInPart("SELECT id FROM sales", "SELECT id FROM sales WHERE weight < 3");
    }
}
