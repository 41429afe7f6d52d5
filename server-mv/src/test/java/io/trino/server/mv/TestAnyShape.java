package io.trino.server.mv;

import io.trino.server.mv.Client.Answer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * View, query and verdict, for operators that match only as a whole.
 */
@TestInstance(PER_CLASS)
final class TestAnyShape
{
    private static final String DIFFERENT = "DIFFERENT_SHAPE";

    private Fixture fixture;

    @BeforeAll
    void createTables()
    {
        fixture = new Fixture("any_shape");
    }

    @AfterEach
    void report()
    {
        fixture.assertAll();
    }

    @Test
    void testWindows()
    {
        fixture.view("""
                        SELECT * FROM (
                            SELECT s.id, region, rank() OVER (PARTITION BY region ORDER BY qty) AS place,
                                sum(qty) OVER (PARTITION BY region ORDER BY s.id ROWS 1 PRECEDING) AS pair
                            FROM sales s JOIN shops h ON shop = h.id WHERE qty > 0 AND size > 0)
                        WHERE place <= 3""")
                .answers("""
                        SELECT p, r FROM (
                            SELECT sum(qty) OVER (PARTITION BY region ORDER BY b.id ROWS 1 PRECEDING) p, rank() OVER (PARTITION BY region ORDER BY qty) r
                            FROM shops a, sales b WHERE size > 0 AND region = 'north' AND a.id = shop AND qty > 0)
                        WHERE r < 3""")
                .rejects(
                        "FILTER_NOT_IMPLIED",
                        "SELECT * FROM (SELECT rank() OVER (PARTITION BY region ORDER BY qty DESC) r " +
                                "FROM sales JOIN shops h ON shop = h.id WHERE qty > 0 AND size > 0) WHERE r < 3")
                .rejects(
                        DIFFERENT,
                        "SELECT * FROM (SELECT rank() OVER (PARTITION BY region ORDER BY qty) r " +
                                "FROM sales JOIN shops h ON shop = h.id WHERE qty > 1 AND size > 0) WHERE r < 3");
    }

    @Test
    void testSetOperations()
    {
        fixture.view("SELECT kind, 1 AS side FROM sales UNION ALL SELECT kind, 2 FROM kinds")
                .answers(
                        "SELECT count(*) FROM (SELECT kind, 2 AS n FROM kinds UNION ALL SELECT kind, 1 FROM sales) WHERE n = 2",
                        "SELECT kind FROM sales UNION SELECT kind FROM kinds")
                .rejects("MISSING_COLUMN", "SELECT kind, 2 FROM sales UNION ALL SELECT kind, 1 FROM kinds");
        fixture.view("SELECT kind FROM sales WHERE qty IN (1, 2) AND id > 1 UNION ALL SELECT kind FROM kinds UNION ALL SELECT region FROM shops")
                .answers(
                        "SELECT region FROM shops UNION ALL SELECT kind FROM sales WHERE NOT id <= 1 AND (qty = 2 OR qty = 1) UNION ALL SELECT kind FROM kinds")
                .rejects(
                        DIFFERENT,
                        "SELECT kind FROM sales WHERE qty IN (1, 2) AND id >= 1 UNION ALL SELECT kind FROM kinds UNION ALL SELECT region FROM shops");
        fixture.view("SELECT kind FROM sales EXCEPT SELECT kind FROM kinds")
                .answers("SELECT s.kind AS k FROM sales s EXCEPT SELECT kind FROM kinds")
                .rejects(
                        DIFFERENT,
                        "SELECT kind FROM kinds EXCEPT SELECT kind FROM sales",
                        "SELECT kind FROM sales EXCEPT ALL SELECT kind FROM kinds",
                        "SELECT kind FROM sales INTERSECT SELECT kind FROM kinds",
                        "SELECT kind FROM sales EXCEPT SELECT label FROM kinds");
    }

    @Test
    void testSubqueries()
    {
        fixture.view("""
                        SELECT id, (SELECT max(size) FROM shops WHERE id = s.shop) AS size FROM sales s
                        WHERE EXISTS (SELECT 1 FROM kinds k WHERE k.kind = s.kind AND rate <= qty) AND shop NOT IN (SELECT rate FROM kinds WHERE rate > 2)""")
                .answers("""
                        SELECT (SELECT max(h.size) FROM shops h WHERE x.shop = h.id) FROM sales x
                        WHERE shop NOT IN (SELECT rate FROM kinds WHERE 2 < rate) AND id > 1
                            AND EXISTS (SELECT * FROM kinds WHERE x.qty >= rate AND x.kind = kind)""")
                .rejects(DIFFERENT, """
                        SELECT id, (SELECT max(size) FROM shops WHERE id = s.shop) FROM sales s
                        WHERE EXISTS (SELECT 1 FROM kinds k WHERE k.kind = s.kind AND rate <= id) AND shop NOT IN (SELECT rate FROM kinds WHERE rate > 2)""");
    }

    @Test
    void testOrderAndLimit()
    {
        String query = "SELECT shop, sum(id) AS total FROM sales GROUP BY shop ORDER BY total DESC OFFSET 1 LIMIT 3";
        fixture.view(query).rejects(DIFFERENT, query.replace("DESC", ""), query.replace("3", "4"), query.replace("OFFSET 1", ""));
        assertThat(Answer.rows(fixture.client().assertUses(query, "mv").result())).containsExactly("[2, 15]", "[null, 9]", "[9, 8]");

        assertThat(Answer.rows(fixture.client().assertUses(query.replace("3", "2"), "mv").result())).containsExactly("[2, 15]", "[null, 9]");

        String top = "SELECT id, kind FROM sales ORDER BY id DESC ";
        fixture.view(top + "LIMIT 5")
                .answers(top + "LIMIT 2", top + "OFFSET 2 LIMIT 3")
                .rejects(DIFFERENT, top + "OFFSET 3 LIMIT 3", top + "FETCH FIRST 2 ROWS WITH TIES", top.replace("sales", "sales WHERE kind = 'b'") + "LIMIT 2");

        String hiddenOrder = "SELECT kind FROM sales ORDER BY id DESC LIMIT 3";
        fixture.view(hiddenOrder).rejects("MISSING_COLUMN", hiddenOrder).answers("SELECT count(DISTINCT kind) FROM (%s)".formatted(hiddenOrder));
    }

    @Test
    void testViewsOwnQuery()
    {
        for (String query : new String[] {
                "SELECT shop, kind, grouping(kind) AS level, array_agg(id ORDER BY id) AS ids FROM sales GROUP BY ROLLUP (shop, kind)",
                "SELECT id, x, place, nullif(x + 1, 2) AS y FROM sales " +
                        "LEFT JOIN UNNEST(filter(ARRAY[qty, shop], e -> e > 1)) WITH ORDINALITY t(x, place) ON true",
                "SELECT id, n, tag FROM shops h, LATERAL (SELECT count(*) AS n FROM sales " +
                        "WHERE shop = h.id), (VALUES 'x', 'y') t(tag) WHERE size > ALL (SELECT rate FROM kinds WHERE rate > 0)",
                "SELECT n, count(id) AS sold FROM TABLE(sequence(1, 4)) t(n) LEFT JOIN sales ON qty = n GROUP BY n",
                "WITH RECURSIVE up(n) AS (SELECT max(rate) FROM kinds UNION ALL SELECT n + 1 FROM up WHERE n < 5) SELECT * FROM up",
                "SELECT CAST(kind AS char(3)) AS padded, zoned AT TIME ZONE 'Asia/Tokyo' AS local, " +
                        "CAST(at AS timestamp(9)) AS fine, CAST(qty AS tinyint) AS small, regexp_like(kind, 'a+') AS is_a FROM sales"}) {
            fixture.view(query).answers(query);
        }
    }

    @Test
    void testRowPatterns()
    {
        String query = """
                SELECT * FROM sales MATCH_RECOGNIZE (
                    PARTITION BY shop ORDER BY id MEASURES last(up.id) AS peak, count(*) AS length PATTERN (start up+) DEFINE up AS qty >= prev(qty))""";
        fixture.view(query)
                .answers(query)
                .rejects(DIFFERENT, query.replace("up+", "up+?"), query.replace(">=", ">"))
                .rejects("MISSING_COLUMN", query.replace("last(", "first("));
    }
}
