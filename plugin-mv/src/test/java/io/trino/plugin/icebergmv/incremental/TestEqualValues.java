package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.GENERIC_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static io.trino.plugin.icebergmv.incremental.Technique.WINDOW_FUNCTION;

/**
 * A value that replaces an equal one is still a change.
 */
final class TestEqualValues
{
    private final Lake lake = Lake.incremental().inOneTask();

    @Test
    void testOrderOfMapEntries()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS id, MAP(ARRAY['a', 'b'], ARRAY[1, 2]) AS m");
        Lake.View first = lake.createView("first_key", "", "SELECT id, map_keys(m)[1] AS k FROM t");
        Lake.View nested = lake.createView(
                "nested",
                "",
                "SELECT ARRAY[CAST(ROW(MAP(ARRAY[id], ARRAY[m])) AS ROW(x map(integer, map(varchar, integer))))] AS a FROM t");
        Lake.View groups = lake.createView("groups", "", "SELECT m, count(*) AS n FROM t GROUP BY m");

        lake.run("UPDATE t SET m = MAP(ARRAY['b', 'a'], ARRAY[2, 1])");
        first.refresh(ROW_BASED);
        nested.refresh(ROW_BASED);
        groups.refresh(GROUP_AGGREGATE);
        lake.assertRows("SELECT map_keys(a[1].x[1]), map_keys(m) FROM nested, groups", "[b, a], [b, a]");

        lake.run("DELETE FROM t WHERE id = 1");
        first.refresh(ROW_BASED);
        nested.refresh(ROW_BASED);
    }

    @Test
    void testVariants()
    {
        lake.run("CREATE TABLE t WITH (format_version = 3) AS SELECT 1 AS id, CAST(1 AS variant) AS v", "CREATE TABLE u AS SELECT 1 AS id, 0 AS d");
        lake.run(
                "CREATE MATERIALIZED VIEW groups WHEN STALE FAIL WITH (format_version = 3) AS SELECT v, count(*) AS n FROM t GROUP BY v",
                "REFRESH MATERIALIZED VIEW groups");
        Lake.View texts = lake.createView("texts", "", "SELECT CAST(v AS varchar) AS text FROM (SELECT DISTINCT v FROM t)");
        // The old variant and the new divisor never met
        Lake.View quotients = lake.createView("quotients", "", "SELECT 10 / (length(CAST(v AS varchar)) - d) AS q FROM t JOIN u USING (id)");

        lake.run("UPDATE t SET v = CAST(1.00 AS variant)", "UPDATE u SET d = 1");
        quotients.refresh(ROW_BASED);
        texts.refresh(GENERIC_AGGREGATE);
        lake.run("REFRESH MATERIALIZED VIEW groups");
        lake.assertRows("SELECT CAST(v AS varchar), n FROM groups", "1.00, 1");

        lake.run("UPDATE t SET v = CAST(7 AS variant)", "UPDATE u SET d = 4");
        quotients.refresh(ROW_BASED);
        lake.run("UPDATE u SET d = 1");
        lake.assertFails("REFRESH MATERIALIZED VIEW quotients").hasMessageContaining("Division by zero");
    }

    @Test
    void testBitsOfNaN()
    {
        lake.run("CREATE TABLE t WITH (format = 'ORC') AS SELECT from_ieee754_32(X'7fc00001') AS r");
        Lake.View view = lake.createView("SELECT to_hex(to_ieee754_32(r)) AS bits FROM t");
        lake.run("UPDATE t SET r = from_ieee754_32(X'7fc00002')");
        view.refreshFully("UNSUPPORTED_CONSTRUCT");
    }

    @Test
    void testExceptAllKeepsEachRow()
    {
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, VARCHAR 'UTC'), (1, 'Asia/Tokyo'), (2, 'UTC')) t(id, zone)", "CREATE TABLE u AS SELECT 2 AS id");
        Lake.View view = lake.createView("SELECT id, from_unixtime(0, zone) AS at FROM t EXCEPT ALL SELECT id, from_unixtime(0, 'UTC') FROM u");
        lake.run("INSERT INTO t VALUES (1, 'Europe/Paris')", "DELETE FROM u");
        view.refresh(WINDOW_FUNCTION);
        lake.assertRows(
                "SELECT code FROM TABLE(system.explain_mv(query => 'SELECT MAP(ARRAY[id], ARRAY[1]) AS m " +
                        "FROM t EXCEPT ALL SELECT NULL', schema_name => '${schema}'))",
                "UNSUPPORTED_TYPE");
    }
}
