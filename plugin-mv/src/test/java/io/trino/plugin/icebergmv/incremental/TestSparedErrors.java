package io.trino.plugin.icebergmv.incremental;

import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.FULL_RECOMPUTE;
import static io.trino.plugin.icebergmv.incremental.Technique.GENERIC_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static io.trino.plugin.icebergmv.incremental.Technique.WINDOW_FUNCTION;

/**
 * A refresh raises no error that its query does not.
 */
final class TestSparedErrors
{
    @Test
    void testRowsThatTrinoRulesOutEarly()
    {
        new ViewSet("CREATE TABLE t (id integer, d double, k varchar, x integer, big bigint)", """
                INSERT INTO t VALUES (1, 0, 's', 0, 9223372036854775807), (2, 0, 's', 0, 9223372036854775807), (3, 1, 'n', 1, 1), (4, 1, 'n', 2, 2)""")
                .add(
                        GROUP_AGGREGATE,
                        "SELECT d, sum(10 / x) AS s FROM t GROUP BY d HAVING d > 0",
                        "SELECT sum(10 / x) FILTER (WHERE x <> 0) AS s FROM t",
                        "SELECT * FROM (SELECT k, sum(x) AS s, 10 / sum(x) AS q FROM t GROUP BY k) WHERE s % 100 <> 0 AND q > 0",
                        "SELECT s, count(*) AS n FROM (SELECT sum(10 / x) AS s FROM t GROUP BY d HAVING d > 0) GROUP BY s",
                        "SELECT k, sum(10 / x) AS s, max(CAST('a' AS integer)) AS m FROM t GROUP BY k HAVING 1 = 0",
                        // Nothing in a hidden group can fail
                        "SELECT k, sum(x) AS s FROM t GROUP BY k HAVING k = 'n' OR (k = 'm' AND count(*) > 1)")
                .add(
                        GENERIC_AGGREGATE,
                        "SELECT k, sum(10 / x) AS s FROM t GROUP BY k HAVING k = 'n' OR (k = 'm' AND count(*) > 1)",
                        "SELECT k, sum(big) AS s FROM t GROUP BY k HAVING k = 'n' OR (k = 'm' AND count(*) > 1)",
                        "SELECT * FROM (SELECT upper(k) AS u, sum(10 / x) AS s FROM t GROUP BY k) WHERE u = 'N'",
                        "SELECT d, sum(10 / x) AS s FROM t GROUP BY d HAVING abs(d) > 0",
                        "SELECT x, sum(10 / x) AS s FROM t GROUP BY x HAVING x = min(id) AND min(id) > 0",
                        "SELECT 10 / x AS q FROM t GROUP BY 1 HAVING count(*) FILTER (WHERE x <> 0) > 0",
                        "SELECT s, max_by(s, s ORDER BY s) AS m FROM (SELECT sum(10 / x) AS s FROM t GROUP BY k HAVING k = 'n') GROUP BY s")
                .add(FULL_RECOMPUTE, "SELECT sum(10 / x) AS s FROM t HAVING 1 = 0")
                .add(
                        WINDOW_FUNCTION,
                        "SELECT * FROM (SELECT k, sum(x) AS s, max(10 / sum(x)) OVER (PARTITION BY sum(x)) AS m FROM t GROUP BY k) WHERE s > 0")
                .step("INSERT INTO t VALUES (5, 0, 's', 0, 1), (6, 2, 'n', 6, 3)", "DELETE FROM t WHERE id = 3");
    }

    @Test
    void testOperandsThatTrinoCannotRepeatInsideTry()
    {
        new ViewSet("CREATE TABLE t AS SELECT * FROM (VALUES (VARCHAR '5', 1), ('0', 3)) t(s, i)")
                .add(
                        GENERIC_AGGREGATE,
                        "SELECT 6 / nullif(try_cast(s AS integer), 0) AS k, array_sort(array_agg(i)) AS a FROM t GROUP BY 1",
                        "SELECT IF(i + 1 NOT BETWEEN 1.5 AND 3, 6 / i) AS k, array_sort(array_agg(i)) AS a FROM t GROUP BY 1",
                        "SELECT nullif(any_match(ARRAY[i], x -> x BETWEEN 1 AND 6 / i), false) AS k, array_sort(array_agg(i)) AS a FROM t GROUP BY 1")
                .step("INSERT INTO t VALUES ('12', 2)", "DELETE FROM t WHERE i = 3");
    }

    @Test
    void testConditionsAcrossJoinsAndUnions()
    {
        new ViewSet(
                "CREATE TABLE l AS SELECT * FROM (VALUES (1, 1), (2, 1)) t(k, y)",
                "CREATE TABLE r AS SELECT * FROM (VALUES (1, 1), (1, 2), (2, 0)) t(k, x)")
                .add(
                        ROW_BASED,
                        "SELECT y, q FROM l LEFT JOIN (SELECT k, 10 / x AS q FROM r) r ON l.k = r.k WHERE l.k < 2",
                        "SELECT y FROM l JOIN (SELECT k, 10 / x AS q FROM r) r ON l.k = r.k AND l.y + 4 = r.q WHERE l.k < 2")
                .add(
                        GENERIC_AGGREGATE,
                        "SELECT y, (SELECT max(q) FROM (SELECT k, 10 / x AS q FROM r) r WHERE r.k = l.k) AS q FROM l WHERE k < 2",
                        "SELECT * FROM (SELECT k, sum(10 / x) AS s FROM r GROUP BY k UNION ALL SELECT k, y FROM l) WHERE k % 2 = 1")
                .step("UPDATE l SET y = 6", "INSERT INTO r VALUES (2, 0), (1, 5)", "DELETE FROM r WHERE x = 2");
    }

    @Test
    void testConditionsAcrossJoinsOnDoubles()
    {
        new ViewSet(
                "CREATE TABLE l AS SELECT * FROM (VALUES (-0e0, 1), (2, 1)) t(k, y)",
                "CREATE TABLE r AS SELECT * FROM (VALUES (0e0, 1), (0, 2), (2, 0)) t(k, x)")
                .add(
                        ROW_BASED,
                        "SELECT y, q FROM l LEFT JOIN (SELECT k, 10 / x AS q FROM r) r ON l.k = r.k WHERE l.k < 2",
                        "SELECT y FROM l JOIN (SELECT k, 10 / x AS q FROM r) r ON l.k = r.k AND l.y + 4 = r.q WHERE l.k < 2")
                .step("UPDATE l SET y = 6", "INSERT INTO r VALUES (2, 0), (0, 5)", "DELETE FROM r WHERE x = 2");
    }

    @Test
    void testChangeGreaterThanEitherSum()
    {
        ViewSet views = new ViewSet("CREATE TABLE t (id integer, w decimal(38, 0), f decimal(38, 38), big bigint)", """
                INSERT INTO t VALUES
                    (1, DECIMAL '90000000000000000000000000000000000000', DECIMAL '0.9', -9223372036854775807 - 1),
                    (2, 7, DECIMAL '0.00000000000000000000000000000000000001', 0)""")
                .add(GROUP_AGGREGATE, "SELECT sum(w) AS w, sum(f) AS f, sum(f) FILTER (WHERE id > 1) AS small, sum(big) AS big FROM t")
                .add(GENERIC_AGGREGATE, "SELECT id % 2 AS k, sum(DISTINCT w) AS w, avg(w) AS a FROM t GROUP BY 1")
                .add(GROUP_AGGREGATE, "SELECT sum(DISTINCT w) AS w FROM t");
        views.step("UPDATE t SET w = -w, f = -f, big = IF(id = 1, 9223372036854775807, 0)");
        views.step("UPDATE t SET w = -w, f = -f WHERE id = 1");
    }

    @Test
    void testSumOfSums()
    {
        // The rows of a group cancel out, but those that come together do not
        new ViewSet(
                "CREATE TABLE t AS SELECT * FROM (VALUES (1, 9223372036854775807), (2, " +
                        "9223372036854775807), (1, -9223372036854775807), (2, -9223372036854775806)) t(g, x)")
                .add(GROUP_AGGREGATE, "SELECT sum(s) AS s FROM (SELECT g, sum(x) AS s FROM t GROUP BY g)")
                .step("INSERT INTO t VALUES (3, 5)", "DELETE FROM t WHERE g = 1");
    }
}
