package io.trino.server.mv;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A view is used only where its values are the very ones that the query would compute.
 */
@Tag("quick")
final class TestExactRewrites
{
    @Test
    void testEqualKeysThatDiffer()
    {
        Client client = Client.inNewSchema("exact_keys");
        client.run("""
                CREATE TABLE t WITH (format_version = 3) AS
                SELECT TIMESTAMP '2024-01-01 12:00:00.000000 UTC' AS at, * FROM (VALUES
                    ('Asia/Tokyo', CAST(1 AS variant), map(ARRAY['a', 'b'], ARRAY[1, 2]), 0e0),
                    ('America/New_York', CAST(1.00 AS variant), map(ARRAY['b', 'a'], ARRAY[2, 1]), -0e0)) v(zone, doc, tags, zero)""");
        client.run("CREATE TABLE shifts AS SELECT * FROM (VALUES ('am', 0, 11), ('pm', 12, 23)) v(shift, lo, hi)");
        client.createView(
                "mv",
                "WITH (format_version = 3)",
                "SELECT at_timezone(at, zone) AS local, doc, tags, zero, count(*) AS n FROM t GROUP BY 1, 2, 3, 4");

        client.assertUses("SELECT count(DISTINCT doc), count(DISTINCT tags), count(*) FROM t WHERE zero = 0", "mv");
        client.assertRejected("MISSING_COLUMN", "SELECT CAST(doc AS varchar), count(*) FROM t GROUP BY 1");
        client.assertRejected("MISSING_COLUMN", "SELECT map_keys(tags)[1], count(*) FROM t GROUP BY 1");
        client.assertRejected("MISSING_AGGREGATE", "SELECT approx_distinct(zero) FROM t");

        String locals = "(SELECT at_timezone(at, zone) AS local, zero, tags FROM t)";
        client.assertRejected(
                "MISSING_COLUMN",
                "SELECT shift, count(*) FROM %s LEFT JOIN shifts ON hour(local) BETWEEN lo AND hi GROUP BY 1".formatted(locals));
        client.assertRejected("MISSING_COLUMN", "SELECT count(*) FROM %s WHERE EXISTS (SELECT 1 FROM shifts WHERE 1 / zero > hi)".formatted(locals));
        client.assertRejected(
                "MISSING_COLUMN",
                "SELECT name, count(*) FROM %s, UNNEST(tags) WITH ORDINALITY u(name, value, place) WHERE place = 1 GROUP BY 1".formatted(locals));
    }

    @Test
    void testCountsOfPartialGroupsAreNotCountsOfRows()
    {
        Client client = Client.inNewSchema("exact_partial_groups");
        client.run("CREATE TABLE sales AS SELECT id % 3 AS shop, CAST(id AS decimal(9, 2)) AS amount FROM UNNEST(sequence(1, 30)) t(id)");
        client.run("CREATE TABLE shops AS SELECT id AS shop, id % 2 AS region FROM UNNEST(sequence(0, 2)) t(id)");
        String byRegion = "SELECT region, %s AS x FROM sales s JOIN shops h ON s.shop = h.shop GROUP BY region";
        client.createView("mv", byRegion.formatted("sum(amount)"));
        client.assertUses(byRegion.formatted("avg(amount)"), "mv");

        // A full refresh after a change to the shops stores the sales by shop
        client.run("INSERT INTO shops VALUES (3, 1)");
        client.with("refresh_policy", "FULL").inOneTask().run("REFRESH MATERIALIZED VIEW mv");
        client.assertUses(byRegion.formatted("sum(amount)"), "mv");
        client.assertUses(byRegion.formatted("avg(amount)"));
        client.assertUses(byRegion.formatted("count(*)"));
    }

    @Test
    void testLambdasKeepTheirMeaningOnTheRestOfARange()
    {
        Client client = Client.inNewSchema("exact_lambdas");
        client.run("CREATE TABLE t AS SELECT id, ARRAY[1, 2, 3] AS a, 2 AS x FROM (VALUES 1, 2) v(id)");
        client.createView("mv", """
                SELECT id, filter(a, x -> x = t.x) AS kept, transform(a, id -> any_match(t.a, a -> a > id AND a > t.id)) AS larger
                FROM t WHERE id = 1""");
        client.assertUsedAs("PARTIAL_RANGE", "SELECT id, filter(a, e -> e = x), transform(a, e -> any_match(a, f -> f > e AND f > id)) FROM t");
    }

    @Test
    void testLambdasKeepTheirMeaningInEqualities()
    {
        Client client = Client.inNewSchema("exact_equalities");
        client.run("CREATE TABLE t AS SELECT ARRAY[1, -1] AS a, 0 AS b, BIGINT '1' AS n");
        String positive = " FROM t WHERE n = cardinality(filter(a, y -> y > 0))";
        client.createView("mv", "SELECT transform(a, x -> n) AS counts" + positive);
        client.assertUses("SELECT transform(a, x -> cardinality(filter(a, y -> y > 0)))" + positive, "mv");
        client.assertRejected("MISSING_COLUMN", "SELECT transform(a, x -> cardinality(filter(a, y -> x > 0)))" + positive);

        // The argument has the name that the plan gives to the view's first column
        client.createView("mv", "SELECT b, a FROM t WHERE n = cardinality(filter(a, stored -> stored > b))");
        client.assertUses("SELECT n FROM t WHERE n = cardinality(filter(a, e -> e > b))", "mv");
    }

    @Test
    void testPlanThatTrinoCannotOptimizeGivesWay()
    {
        Client client = Client.inNewSchema("exact_plans");
        client.run("CREATE TABLE t AS SELECT ARRAY[1, 2] AS a, 3 AS i");
        client.createView("mv", "SELECT element_at(a, 1) AS first, reduce(a, 0, (s, x) -> s + x * i, s -> s) AS total FROM t");
        // Over the view's columns, Trino 483 loses the one that this lambda captures
        String query = "SELECT transform(ARRAY[element_at(a, 1)], y -> y + reduce(a, 0, (s, x) -> s + x * i, s -> s)) FROM t";
        client.assertRejected("NOT_PLANNABLE", query).assertSameAs(client.runOnBaseTables(query), query);
        client.assertUses("SELECT filter(sequence(1, 20), y -> y > reduce(a, 0, (s, x) -> s + x * i, s -> s)) FROM t", "mv");
    }

    @Test
    void testViewWhoseQueryNoLongerRuns()
    {
        Client client = Client.inNewSchema("exact_broken");
        client.run("CREATE TABLE t AS SELECT 1 AS a, 2 AS b");
        client.createView("mv", "SELECT a, b FROM t");
        client.run("ALTER TABLE t DROP COLUMN b");
        client.assertRejected("STALE", "SELECT a FROM t");
    }

    @Test
    void testJoinConditionThatIgnoresAColumn()
    {
        Client client = Client.inNewSchema("exact_ignored");
        client.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, true), (1, false)) v(k, flag)");
        client.run("CREATE TABLE u AS SELECT 1 AS k, 5 AS n");
        client.createView("mv", "SELECT k, count(*) AS rows_in_group FROM t GROUP BY k");
        client.assertUses(
                "SELECT n, count(*) FROM t LEFT JOIN u ON t.k = u.k AND IF(flag, map(ARRAY['a'], ARRAY[1]), map(ARRAY['b'], ARRAY[2])) IS NOT NULL GROUP BY n",
                "mv");
    }

    @Test
    void testClocksThatChangeWithinAPeriod()
    {
        Client client = Client.inNewSchema("exact_zones");
        client.run("CREATE TABLE t AS SELECT TIMESTAMP '2024-09-28 14:05:00.000000 UTC' AS at");
        client.createView("mv", """
                SELECT date_trunc('hour', at AT TIME ZONE 'Pacific/Chatham') AS chatham,
                    date_trunc('hour', at AT TIME ZONE 'America/New_York') AS new_york, count(*) AS n
                FROM t GROUP BY 1, 2""");
        client.assertUses("SELECT date_trunc('hour', at AT TIME ZONE 'Pacific/Chatham'), count(*) FROM t GROUP BY 1", "mv");
        client.assertRejected("MISSING_COLUMN", "SELECT hour(at AT TIME ZONE 'Pacific/Chatham'), count(*) FROM t GROUP BY 1");
        client.assertUses(
                "SELECT hour(at AT TIME ZONE 'America/New_York'), date_trunc('month', at AT TIME ZONE 'America/New_York'), count(*) FROM t GROUP BY 1, 2",
                "mv");
    }

    @Test
    void testGroupsOverflowOnlyIfTheRowsDo()
    {
        Client client = Client.inNewSchema("exact_sums");
        client.run("""
                CREATE TABLE t AS
                SELECT place, sign, sign * 9000000000000000000 AS big, sign * DECIMAL '90000000000000000000000000000000000000' AS wide
                FROM (VALUES (1, 1), (3, -1), (2, 1), (4, -1)) v(place, sign)""");
        client.createView("mv", "SELECT big, wide, count(*) AS n FROM t GROUP BY 1, 2");
        client.assertUses("SELECT sum(big), sum(wide), avg(wide) FROM t", "mv");
        client.createView("mv", "SELECT place, sum(big) AS total FROM t GROUP BY 1");
        client.assertUses("SELECT sum(big) FROM t", "mv");
    }

    @Test
    void testAverageOfDecimalsWithManyZeros()
    {
        Client client = Client.inNewSchema("exact_average");
        client.run(
                "CREATE TABLE t AS SELECT n % 2 AS k, IF(n = 1, DECIMAL '0.0000001000', 0) AS x, IF(n = 1, -5.00, 0) AS y FROM UNNEST(sequence(1, 1000)) u(n)");
        client.createView("mv", "SELECT k, sum(x) AS x, count(x) AS xs, sum(y) AS y, count(y) AS ys FROM t GROUP BY k");
        client.assertUses("SELECT avg(x), avg(y) FROM t", "mv");
    }
}
