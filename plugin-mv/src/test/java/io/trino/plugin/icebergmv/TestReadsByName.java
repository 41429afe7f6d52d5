package io.trino.plugin.icebergmv;

import io.trino.Session;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

@Tag("quick")
final class TestReadsByName
{
    private static final String NO_VERSION = "cannot be read at a version";
    private static final String EXACT = "GRACE PERIOD INTERVAL '0' SECOND";

    private final Lake lake = Lake.incremental().inOneTask();

    @Test
    void testVersionOfAViewIsRefused()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS v", "CREATE MATERIALIZED VIEW empty AS SELECT v FROM t");
        lake.createView("SELECT v FROM t");
        for (String statement : List.of(
                "SELECT * FROM mv FOR VERSION AS OF 12345",
                "SELECT * FROM lake.${schema}.\"MV\" for version as of'main'",
                "SELECT * FROM empty FOR TIMESTAMP AS OF current_timestamp",
                "SELECT v FROM mv WHERE v IN (SELECT v FROM mv FOR VERSION AS OF 'iceberg_mv_refresh')",
                "WITH SESSION task_concurrency = 1 SELECT * FROM mv FOR VERSION AS OF 1",
                "EXPLAIN SELECT * FROM mv FOR VERSION AS OF 1",
                "EXPLAIN ANALYZE SELECT * FROM mv FOR VERSION AS OF 1",
                "SHOW STATS FOR (SELECT * FROM mv FOR VERSION AS OF 1)",
                "EXECUTE IMMEDIATE 'SELECT * FROM mv FOR VERSION AS OF ?' USING 1",
                "INSERT INTO t SELECT * FROM mv FOR VERSION AS OF 1",
                "DELETE FROM t WHERE v IN (SELECT v FROM mv FOR VERSION AS OF 1)",
                "MERGE INTO t USING mv FOR VERSION AS OF 1 AS m ON t.v = m.v WHEN MATCHED THEN DELETE",
                "CREATE TABLE copy AS SELECT * FROM mv FOR VERSION AS OF 1",
                "CREATE VIEW copy AS SELECT * FROM mv FOR VERSION AS OF 1",
                "CREATE MATERIALIZED VIEW copy AS SELECT * FROM mv FOR VERSION AS OF 1",
                "SELECT * FROM TABLE(system.explain_mv('SELECT * FROM mv FOR VERSION AS OF 1', '${schema}'))")) {
            lake.assertFails(statement).hasMessageContaining(NO_VERSION);
        }
        Session prepared = Session.builder(lake.session()).addPreparedStatement("old", "SELECT * FROM mv FOR VERSION AS OF 1").build();
        for (String statement : List.of("EXECUTE old", "EXPLAIN EXECUTE old")) {
            assertThatThrownBy(() -> lake.server().execute(prepared, statement)).hasMessageContaining(NO_VERSION);
        }
        lake.assertRows("SELECT mv.v, 'mv FOR VERSION AS OF 1' FROM mv, t FOR VERSION AS OF 'main'", "1, mv FOR VERSION AS OF 1");
    }

    @Test
    void testVersionUnderOtherViewsIsRefused()
    {
        lake.run(
                "CREATE TABLE mv AS SELECT 1 AS v",
                "CREATE VIEW old AS SELECT v FROM mv FOR VERSION AS OF 'main'",
                "CREATE VIEW older AS SELECT v FROM old",
                "CREATE VIEW present AS SELECT v FROM mv",
                "CREATE MATERIALIZED VIEW outer_view AS SELECT v FROM older",
                "DROP TABLE mv",
                "CREATE MATERIALIZED VIEW mv AS SELECT 2 AS v");
        for (String statement : List.of("SELECT * FROM mv, older", "SELECT * FROM outer_view", "REFRESH MATERIALIZED VIEW outer_view")) {
            lake.assertFails(statement).hasMessageContaining(NO_VERSION);
        }
        lake.assertRows("SELECT * FROM present", "2");
    }

    @Test
    void testExpectationsHoldWhereTheQueryRuns()
    {
        lake.run(
                "CREATE TABLE t AS SELECT * FROM (VALUES (1, 1), (2, 5), (3, -1), (4, 0)) x (id, kept)",
                "CREATE TABLE picks AS SELECT * FROM (VALUES 1, 2) x (id)",
                "CREATE MATERIALIZED VIEW checked %s WITH (expectations = ARRAY['10 / kept > 2 ON VIOLATION DROP ROW', 'kept > 0 ON VIOLATION FAIL']) AS %s"
                        .formatted(EXACT, "SELECT id, kept FROM t JOIN picks USING (id)"),
                "CREATE MATERIALIZED VIEW total AS SELECT sum(id) AS s FROM checked",
                "REFRESH MATERIALIZED VIEW total");
        lake.setSystemProperty("enable_dynamic_filtering", "false");
        // The rows that the join leaves out are not the view's
        lake.assertRows("SELECT * FROM checked", "1, 1");

        lake.run("REFRESH MATERIALIZED VIEW checked", "INSERT INTO picks VALUES 3");
        for (String statement : List.of("SELECT * FROM checked", "SELECT count(*) FROM checked", "REFRESH MATERIALIZED VIEW total")) {
            lake.assertFails(statement).hasMessageContaining("violates an expectation: kept > 0");
        }
        lake.assertRows("SELECT * FROM total", "1");
    }

    @Test
    void testExpectationsHoldWhenCatchingUp()
    {
        Lake owner = lake.as("owner");
        owner.run(
                "CREATE TABLE t AS SELECT a % 3 AS k, 1 AS v FROM UNNEST(sequence(1, 900)) x (a), UNNEST(sequence(1, 900)) y (b)",
                "CREATE MATERIALIZED VIEW checked %s WITH (expectations = ARRAY['s > 0 ON VIOLATION FAIL', 'k < 4 ON VIOLATION DROP ROW']) AS %s"
                        .formatted(EXACT, "SELECT k, sum(v) AS s FROM t WHERE current_user = 'owner' GROUP BY k"),
                "REFRESH MATERIALIZED VIEW checked",
                "INSERT INTO t VALUES (3, 7), (4, 8)");
        lake.assertRows("SELECT * FROM checked WHERE k > 1", "2, 270000", "3, 7");
        assertThat(lake.rowsRead("SELECT * FROM checked")).isLessThan(1000);

        lake.run("INSERT INTO t VALUES (3, -8)");
        assertThat((String) lake.value("EXPLAIN SELECT * FROM checked")).contains("stored rows");
        lake.assertFails("SELECT * FROM checked").hasMessageContaining("violates an expectation: s > 0");
    }

    @Test
    void testRefreshesBeneathDoNotMoveStaleness()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS v");
        lake.createView("low", "", "SELECT max(v) AS v FROM t");
        lake.createView("middle", "", "SELECT v FROM low");
        lake.createView("high", "", "SELECT v FROM middle");
        lake.run("INSERT INTO t VALUES 10");
        Object changed = lake.value("SELECT max(committed_at) FROM \"t$snapshots\"");
        String ofHigh = " FROM system.mv_freshness WHERE schema_name = '${schema}' AND view_name = 'high'";

        for (String step : List.of("middle", "low", "middle", "low")) {
            lake.run("REFRESH MATERIALIZED VIEW " + step);
            assertThat(lake.value("SELECT stale_since" + ofHigh)).as(step).isEqualTo(changed);
            lake.run("INSERT INTO t SELECT max(v) + 1 FROM t");
        }

        // With a gap in the history of low, it counts from the refresh that read the expired rows
        lake.table("low").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        lake.assertSameRows(
                "SELECT stale_since" + ofHigh,
                "SELECT min(start_time) FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND view_name = 'middle'");

        // Without the rows that it read, its own record of the table tells
        lake.table("middle").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        assertThat(lake.value("SELECT stale_since" + ofHigh)).isEqualTo(changed);
    }
}
