package io.trino.plugin.icebergmv.incremental;

import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;

/**
 * An expression means the same in a refresh, where columns stand for some of its parts.
 */
final class TestMovedExpressions
{
    @Test
    void testExpressionsKeepTheirMeaning()
    {
        new ViewSet("CREATE TABLE t AS SELECT 1 AS k, 2 AS x, ARRAY[1, 2, 3] AS a, VARCHAR '{\"p\":[1]}' AS j")
                .add(
                        GROUP_AGGREGATE,
                        """
                        SELECT JSON_OBJECT('key': JSON_ARRAY(k), 'text': max(JSON_ARRAY(k))) AS o,
                            JSON_ARRAY(JSON_OBJECT('x': x), JSON_QUERY(j, 'lax $.p'), JSON_ARRAY(k) FORMAT JSON) AS a,
                            JSON_QUERY('1', 'lax $v[0]' PASSING JSON_ARRAY(k) AS "v") AS q, JSON_VALUE(JSON_ARRAY(k), 'lax $[5]' DEFAULT count(*) ON EMPTY) AS v
                        FROM t GROUP BY JSON_ARRAY(k), JSON_OBJECT('x': x), JSON_QUERY(j, 'lax $.p')""",
                        "SELECT count(*) AS n FROM t GROUP BY k > 0 AND x > 0, k = 1 OR k = 1 " +
                                "AND x = 2 HAVING (k > 0 AND x > 0) AND (k = 1 OR k = 1 AND x = 2)",
                        "SELECT transform(ARRAY[10], x -> x + 2) AS shadowed, transform(ARRAY[10], " +
                                "e -> e + (x + 1)) AS captured, ROW(x + 1 AS y).y AS y FROM t GROUP BY x + 1",
                        "SELECT k, TRY(10 / (sum(x) - 2)) AS tried, CASE WHEN sum(x) <> 2 THEN 10 / (sum(x) - 2) END AS guarded FROM t GROUP BY k")
                .add(
                        ROW_BASED,
                        "SELECT filter(a, x -> x = t.x) AS kept, transform(a, c0 -> transform(a, k -> c0 + k + x)) AS sums, JSON_OBJECT('key': n) AS o " +
                                "FROM (SELECT *, JSON_ARRAY(k) AS n FROM t) t",
                        "SELECT CASE WHEN x <> 2 THEN (SELECT 10 / (x - 2)) END AS guarded, TRY(10 / ((SELECT x) - 2)) AS tried FROM t")
                .step("INSERT INTO t VALUES (2, 2, ARRAY[2], '{}'), (3, 3, ARRAY[3], '{\"p\":{}}')", "DELETE FROM t WHERE k = 1");
    }
}
