package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.GENERIC_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static io.trino.plugin.icebergmv.incremental.Technique.WINDOW_FUNCTION;
import static java.util.Collections.nCopies;

final class TestOperatorRules
{
    private static final String[] CHANGE_SALES = {
            "DELETE FROM sales WHERE id IN (2, 4, 6)",
            "INSERT INTO sales VALUES (8, 'a', 5, ARRAY[7]), (9, 'z', 50, NULL), (10, NULL, 10, ARRAY[1, 1]), (1, 'a', 10, ARRAY[1, 2])",
    };
    private static final String[] CHANGE_BOTH = {
            "UPDATE sales SET shop = 'd', amount = amount + 1 WHERE id IN (3, 7)",
            "DELETE FROM shops WHERE shop = 'b' OR shop IS NULL",
            "INSERT INTO shops VALUES ('z', 'north'), ('a', 'south')",
    };
    private static final String[] CHANGE_BOTH_AGAIN = {
            "UPDATE sales SET shop = IF(id = 9, NULL, 'a'), amount = 20 WHERE id IN (5, 9)",
            "UPDATE shops SET shop = 'y', region = 'west' WHERE shop = 'd'",
    };

    private static ViewSet shop()
    {
        return new ViewSet(
                """
                CREATE TABLE sales AS SELECT id, CAST(shop AS varchar) AS shop, amount, tags FROM (VALUES
                    (1, 'a', 10, ARRAY[1, 2]), (2, 'a', 20, ARRAY[2]), (3, 'b', 30, ARRAY[]), (4, 'c', NULL, NULL),
                    (5, NULL, 10, ARRAY[NULL]), (6, NULL, 60, ARRAY[3]), (7, 'b', 30, ARRAY[3])) t(id, shop, amount, tags)""",
                "CREATE TABLE shops AS SELECT * FROM (VALUES ('a', 'north'), ('b', 'north'), ('d', 'south'), (NULL, 'east')) t(shop, region)",
                "CREATE TABLE ballast AS SELECT * FROM UNNEST(sequence(1, 1000)) t(id)");
    }

    /**
     * Reading the tables of a query whole makes its refresh a full one, unless they are the smaller part of its sources.
     */
    private static String besideLargerTable(String query, int columns)
    {
        return "SELECT * FROM (%s) UNION ALL SELECT %s FROM ballast WHERE id = 0".formatted(query, String.join(", ", nCopies(columns, "NULL")));
    }

    private static void change(ViewSet views)
    {
        views.halfStagedStep(CHANGE_SALES);
        views.halfStagedStep(CHANGE_BOTH);
        views.plainStep(CHANGE_BOTH_AGAIN);
    }

    @Test
    void testLinearOperators()
    {
        ViewSet views = shop();
        views.lake().run("CREATE VIEW placed AS SELECT * FROM sales JOIN shops USING (shop)");
        views.add(
                ROW_BASED,
                "SELECT amount FROM sales WHERE amount > 5",
                "SELECT id, transform(tags, shop -> shop + id) AS t, 100 / amount AS q, 'it''s ?' AS text FROM sales",
                "SELECT region, amount FROM placed",
                "SELECT a.id, b.id AS other FROM sales a, sales b WHERE a.amount < b.amount",
                "SELECT id, tag, place FROM sales LEFT JOIN UNNEST(tags) WITH ORDINALITY u(tag, place) ON true",
                "WITH s AS (SELECT id, amount FROM sales) SELECT id FROM s UNION ALL SELECT amount * 1.5 FROM s UNION ALL VALUES 1",
                "SELECT id, label FROM sales JOIN (VALUES (10, 'ten'), (30, 'thirty')) v(amount, label) USING (amount)",
                "SELECT id, twice FROM sales, LATERAL (SELECT amount * 2 AS twice) ORDER BY id");
        views.appendingStep("INSERT INTO sales VALUES (11, 'd', 30, ARRAY[4])", "INSERT INTO shops VALUES ('c', 'west')");
        change(views);
    }

    @Test
    void testOuterJoins()
    {
        change(shop()
                .add(
                        ROW_BASED,
                        "SELECT id, region FROM sales s LEFT JOIN shops h ON s.shop = h.shop AND s.amount > 5",
                        "SELECT id, region FROM sales RIGHT JOIN shops USING (shop)",
                        "SELECT shop, id, region FROM sales FULL JOIN shops USING (shop)",
                        besideLargerTable("SELECT id, region FROM sales s LEFT JOIN shops h ON s.shop < h.shop", 2),
                        "SELECT h.shop, a.id, b.id AS same FROM shops h LEFT JOIN sales a ON h.shop = a.shop LEFT JOIN sales b ON a.amount = b.amount",
                        "SELECT region, total FROM shops LEFT JOIN (SELECT shop, sum(amount) AS total FROM sales GROUP BY shop) USING (shop)")
                .add(GENERIC_AGGREGATE, "SELECT region, ids FROM shops LEFT JOIN (SELECT shop, array_agg(id ORDER BY id) AS ids FROM sales GROUP BY shop) USING (shop)")
                .add(GROUP_AGGREGATE, "SELECT region, count(id) AS n FROM shops LEFT JOIN sales USING (shop) GROUP BY region"));
    }

    @Test
    void testSubqueries()
    {
        change(shop()
                .add(
                        ROW_BASED,
                        "SELECT shop FROM shops h WHERE EXISTS (SELECT 1 FROM sales s WHERE s.shop = h.shop AND amount > 5)",
                        "SELECT id FROM sales s WHERE NOT EXISTS (SELECT 1 FROM sales o WHERE o.shop = s.shop AND o.id < s.id)",
                        "SELECT region FROM shops h WHERE NOT EXISTS (SELECT * FROM sales s WHERE s.shop = h.shop AND amount > 5)",
                        "SELECT id, EXISTS (SELECT 1 FROM sales o WHERE o.shop = s.shop AND o.id = s.id + 1) AS followed FROM sales s",
                        "SELECT id, IF(EXISTS (SELECT 1 FROM sales o WHERE o.id = s.id AND o.amount = 5), 0, 100 / (amount - 5)) AS guarded FROM sales s",
                        "SELECT id FROM sales WHERE shop IN (SELECT shop FROM shops)",
                        "SELECT id, shop NOT IN (SELECT shop FROM shops) AS missing FROM sales",
                        "SELECT id FROM sales s, shops h WHERE s.shop = h.shop AND region = 'north' AND EXISTS (SELECT 1 FROM sales o WHERE o.shop = h.shop AND amount = 5)",
                        "SELECT id FROM sales s WHERE amount >= ALL (SELECT amount FROM sales WHERE shop = 'b')",
                        "SELECT region, (SELECT id FROM sales s WHERE s.shop = h.shop ORDER BY id LIMIT 1) AS first FROM shops h",
                        "SELECT region, id FROM shops h LEFT JOIN (SELECT *, row_number() OVER (PARTITION BY shop ORDER BY id DESC) AS n FROM sales) s ON h.shop = s.shop AND n = 1",
                        "SELECT region, total FROM shops JOIN (SELECT shop, sum(amount) AS total FROM sales GROUP BY shop) USING (shop)",
                        "SELECT id, amount - (SELECT min(amount) FROM sales) AS above FROM sales",
                        "SELECT region, (SELECT count(*) FROM sales s WHERE s.shop = h.shop) AS n FROM shops h")
                .add(
                        GENERIC_AGGREGATE,
                        "SELECT id FROM sales s WHERE amount >= (SELECT avg(amount * 1e0) FROM sales o WHERE o.shop = s.shop)"));
    }

    @Test
    void testCorrelatedSubqueryOverAnother()
    {
        Lake lake = Lake.incremental();
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, 2), (2, 3)) t(k, n)");
        Lake.View view = lake.createView("SELECT k, (SELECT max(m) FROM (SELECT k, (SELECT max(n) FROM t c WHERE c.k = b.n) AS m FROM t b) b WHERE b.k = a.k) AS m FROM t a");
        lake.run("INSERT INTO t VALUES (3, 1)");
        view.refresh(GENERIC_AGGREGATE);
    }

    @Test
    void testMergedAggregates()
    {
        change(shop().add(
                GROUP_AGGREGATE,
                "SELECT shop, count(*) AS n, count(amount) AS c, sum(amount) AS s, avg(amount) AS a, min(amount) AS lo, max(amount) AS hi FROM sales GROUP BY shop",
                "SELECT sum(amount) FILTER (WHERE id > 2) + 1 AS s, count_if(amount > 10) AS c, bool_and(id < 9) AS b, max(id) AS hi FROM sales",
                "SELECT upper(region) AS r, sum(amount) AS s FROM sales JOIN shops USING (shop) GROUP BY upper(region)",
                "SELECT shop, 100 / (count(*) - 1) AS q FROM sales GROUP BY shop HAVING count(*) > 1",
                "SELECT shop, amount, grouping(shop, amount) AS g, count(*) AS n, max(amount) AS hi FROM sales GROUP BY CUBE (shop, amount)",
                "SELECT DISTINCT tags FROM sales",
                "SELECT count(DISTINCT shop) AS n FROM sales",
                "SELECT shop, count(DISTINCT amount) AS n, sum(DISTINCT amount) AS s, max(id) AS hi FROM sales GROUP BY shop",
                "SELECT n, count(*) AS shops FROM (SELECT count(*) AS n FROM sales GROUP BY shop) GROUP BY n",
                "SELECT shop, sum(amount) AS s FROM sales GROUP BY shop ORDER BY s DESC, shop LIMIT 2",
                "SELECT shop FROM sales GROUP BY shop ORDER BY count(*) DESC FETCH FIRST 1 ROW WITH TIES",
                "SELECT shop, sum(sum(amount)) OVER () AS total FROM sales GROUP BY shop"));
    }

    @Test
    void testRecomputedAggregates()
    {
        change(shop().add(
                GENERIC_AGGREGATE,
                "SELECT array_agg(id ORDER BY id) AS ids, listagg(shop, ',') WITHIN GROUP (ORDER BY id) AS names FROM sales GROUP BY shop HAVING count(*) > 1",
                besideLargerTable("SELECT array_agg(amount ORDER BY amount)[1] AS least FROM sales", 1),
                "SELECT shop, max_by(amount, id ORDER BY id) AS last FROM sales GROUP BY shop ORDER BY 2 DESC, 1 LIMIT 2"));
    }

    @Test
    void testSetOperations()
    {
        change(shop()
                .add(
                        GROUP_AGGREGATE,
                        "SELECT shop FROM sales UNION SELECT shop FROM shops",
                        "SELECT shop FROM sales INTERSECT SELECT shop FROM shops",
                        "SELECT shop FROM sales EXCEPT SELECT shop FROM shops")
                .add(
                        ROW_BASED,
                        "SELECT shop FROM sales INTERSECT ALL SELECT shop FROM shops",
                        "SELECT shop FROM sales EXCEPT ALL SELECT shop FROM shops"));
    }

    @Test
    void testWindows()
    {
        change(shop().add(
                WINDOW_FUNCTION,
                "SELECT id, rank() OVER w AS r, sum(amount) OVER (w RANGE 10 PRECEDING) AS s, lag(amount) IGNORE NULLS OVER (PARTITION BY shop ORDER BY id) AS l FROM sales WINDOW w AS (PARTITION BY shop ORDER BY amount)",
                "SELECT amount FROM (SELECT *, row_number() OVER (PARTITION BY shop ORDER BY amount DESC) AS n FROM sales) WHERE n = 1",
                "SELECT count(*) OVER (PARTITION BY shop) AS a, count(*) OVER (PARTITION BY amount) AS b FROM sales",
                "SELECT region, shop, rank() OVER (PARTITION BY region ORDER BY sum(amount)) AS r FROM sales JOIN shops USING (shop) GROUP BY region, shop",
                "SELECT * FROM (SELECT shop, amount, sum(sum(id)) OVER (PARTITION BY shop) AS s, max(id) AS hi FROM sales GROUP BY shop, amount) WHERE s > 6",
                "SELECT shop, count(*) OVER (PARTITION BY shop) AS a, count(*) OVER (PARTITION BY amount) AS b FROM sales GROUP BY shop, amount",
                "SELECT shop, rank() OVER (PARTITION BY shop ORDER BY max_by(id, id ORDER BY id)) AS r FROM sales GROUP BY shop, amount"));
    }

    @Test
    void testGroupsThatTheQueryDropsFailNothing()
    {
        String failsForB = "sum(1 / (amount - 30))";
        change(shop()
                .add(
                        GROUP_AGGREGATE,
                        "SELECT * FROM (SELECT shop AS s, %s AS q FROM sales GROUP BY shop) WHERE s = 'a'".formatted(failsForB),
                        "SELECT shop, %s AS q FROM sales GROUP BY shop HAVING reverse(shop) = 'a'".formatted(failsForB),
                        "SELECT shop, count(*) AS n FROM sales GROUP BY ROLLUP (shop) HAVING shop IS NULL",
                        "SELECT * FROM (SELECT shop, count(*) AS n FROM sales GROUP BY shop ORDER BY shop LIMIT 2) WHERE shop <> 'a'")
                .add(
                        WINDOW_FUNCTION,
                        "SELECT * FROM (SELECT shop, id, rank() OVER (PARTITION BY shop ORDER BY %s) AS r FROM sales GROUP BY shop, id) WHERE shop = 'a' AND id > 1".formatted(failsForB),
                        "SELECT shop, id, nth_value(id, count(*)) OVER (PARTITION BY shop ORDER BY id) AS v FROM sales GROUP BY shop, id",
                        "SELECT shop, id, lag(id, id - 1) OVER (PARTITION BY shop ORDER BY id) AS v FROM sales GROUP BY shop, id HAVING sum(amount) > 10",
                        "SELECT shop, id, sum(id) OVER (PARTITION BY shop ORDER BY id ROWS id - 1 PRECEDING) AS v FROM sales GROUP BY shop, id HAVING sum(amount) > 10",
                        "SELECT shop, id, ntile(count(*)) OVER (ORDER BY id, shop) AS v FROM sales GROUP BY shop, id",
                        """
                        SELECT shop, id, sum(max(IF(amount = 30, 9000000000000000000, id))) OVER (PARTITION BY shop) AS v
                        FROM sales GROUP BY shop, id HAVING max(IF(amount = 30, 9000000000000000000, id)) < 100"""));
    }

    @Test
    void testAggregatesOfAggregates()
    {
        String groups = "(SELECT shop, amount, count(*) AS n, count(tags) FILTER (WHERE id > 1) AS tagged, sum(id) AS ids, max(id) AS hi FROM sales GROUP BY shop, amount)";
        change(shop().add(
                GROUP_AGGREGATE,
                "SELECT upper(shop) AS s, sum(n) AS n, sum(tagged) AS t, sum(ids) FILTER (WHERE amount > 5) AS ids, max(hi) AS hi, min(amount) AS lo FROM %s GROUP BY 1".formatted(groups),
                "SELECT shop, sum(n) AS n FROM (SELECT shop, n FROM %s WHERE amount > 5 UNION ALL SELECT shop, 2 FROM shops) GROUP BY shop".formatted(groups),
                // The inner groups matter to these
                "SELECT sum(amount) AS s FROM " + groups,
                "SELECT min(hi) AS lo FROM " + groups,
                "SELECT sum(n) AS n FROM %s WHERE ids > 3".formatted(groups)));
    }

    @Test
    void testEmptySources()
    {
        ViewSet views = shop()
                .add(
                        GROUP_AGGREGATE,
                        "SELECT count(*) AS n, sum(amount) AS s, min(amount) AS lo, avg(amount * 1e0) AS a FROM sales",
                        "SELECT shop, count(*) AS n FROM sales GROUP BY ROLLUP (shop)")
                .add(GENERIC_AGGREGATE, besideLargerTable("SELECT array_agg(id ORDER BY id) AS ids FROM sales", 1));
        views.step("DELETE FROM sales");
        views.step(CHANGE_SALES);
    }
}
