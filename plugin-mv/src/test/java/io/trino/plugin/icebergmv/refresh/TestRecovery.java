package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.icebergmv.refresh.plan.FailedRefreshes;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

final class TestRecovery
{
    private static final String REFRESH = "REFRESH MATERIALIZED VIEW mv";
    private static final String EXPIRE = "ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '0s')";
    private static final String TOTALS = "SELECT k, sum(v) AS total FROM t GROUP BY k";

    private Lake lake = Lake.incremental().inOneTask();

    @Test
    void testPolicyIsCheckedOverAViewWithNoRows()
    {
        String strict = "CREATE MATERIALIZED VIEW mv WITH (refresh_policy = 'INCREMENTAL_STRICT') AS ";
        lake.run(
                "CREATE TABLE t AS SELECT 1 AS k, 2 AS v",
                "CREATE MATERIALIZED VIEW base AS SELECT k FROM t",
                "CREATE OR REPLACE MATERIALIZED VIEW base AS SELECT v, random() AS r FROM t");
        lake.assertFails(strict + "SELECT sum(r) OVER (ORDER BY v) AS running FROM base").hasMessageContaining("WINDOW_WITHOUT_PARTITION");

        // What the view underneath computes is no reason once it is stored
        lake.run(strict + "SELECT v FROM base", "REFRESH MATERIALIZED VIEW base", REFRESH, "INSERT INTO t VALUES (3, 4)", "REFRESH MATERIALIZED VIEW base");
        lake.view("mv", "VALUES 2, 4").refresh(ROW_BASED);
    }

    @Test
    void testMorePartitionsThanOpenFiles()
    {
        limitOpenFiles(3);
        String rows = "SELECT n % 10 AS k, n AS v FROM UNNEST(sequence(1, 30)) u(n)";
        lake.run("CREATE TABLE t AS " + rows);
        View view = lake.createView("mv", "partitioning = ARRAY['k', 'truncate(total, 1000000)']", TOTALS);
        lake.assertRows("SELECT count(*) FROM \"mv$files\"", "10");
        lake.run("INSERT INTO t " + rows);
        view.refresh(GROUP_AGGREGATE);
        lake.assertRows("SELECT count(*) FROM \"mv$files\"", "10");
    }

    @Test
    void testRowsThatWaitForAFileAreBounded()
    {
        limitOpenFiles(1);
        lake.run(
                "CREATE TABLE t AS SELECT n FROM UNNEST(sequence(1, 1600)) u(n)",
                "CREATE MATERIALIZED VIEW mv WHEN STALE FAIL WITH (partitioning = ARRAY['k']) " +
                        "AS SELECT n % 8 AS k, n, rpad('x', 100000 + n % 2, 'x') AS text FROM t",
                REFRESH);
        lake.assertRows("SELECT count(*), sum(n) FROM mv", "1600, 1280800");
        assertThat((long) lake.value("SELECT count(*) FROM \"mv$files\"")).isBetween(9L, 16L);
    }

    @Test
    void testErrorInTheDataChangesTheWayOnlyIfItRepeats()
    {
        lake.run("CREATE TABLE t AS SELECT 4 AS n");
        View view = lake.createView("SELECT 100 / n AS share FROM t");
        lake.run("INSERT INTO t VALUES 0, 5");
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("Division by zero");
        lake.run("DELETE FROM t WHERE n = 0");
        lake.run("REFRESH MATERIALIZED VIEW mv");
        view.assertHistory("state, technique = 'FULL_RECOMPUTE'", "SUCCEEDED, false");

        lake.run("INSERT INTO t VALUES 0, 10");
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("Division by zero");
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("Division by zero");
        lake.run("DELETE FROM t WHERE n = 0");
        view.refreshFully("INCREMENTAL_FAILED");
    }

    @Test
    void testEachWayStandsInForTheOther()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS k, 2 AS v");
        View view = lake.createView(TOTALS);
        lake.run("INSERT INTO t VALUES (1, 3)");
        runOutOfMemory("INCREMENTAL");
        runOutOfMemory("INCREMENTAL_STRICT");
        view.assertHistory("technique, reason_code", "GROUP_AGGREGATE, EXCEEDED_LOCAL_MEMORY_LIMIT");
        assertThat(hasUntriedWay()).isTrue();
        view.refreshFully("INCREMENTAL_FAILED");

        lake.run("INSERT INTO t VALUES (1, 4)");
        runOutOfMemory("AUTO");
        view.assertHistory("technique", "FULL_RECOMPUTE");
        assertThat(hasUntriedWay()).isTrue();
        lake.set("refresh_policy", "AUTO");
        view.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testStageLimitIsTheSessions()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS k, 2 AS v");
        View view = lake.createView(TOTALS);
        lake.run("INSERT INTO t VALUES (1, 3)");
        lake.setSystemProperty("query_max_stage_count", "4");
        view.refreshFully("TOO_COMPLEX");
    }

    @Test
    void testCommitAfterAnExpiredSnapshot()
    {
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, 1), (1, 2), (2, 3)) t(k, v)", "DELETE FROM t WHERE v = 2");
        // A join reads the table as it was, beside its change
        View view = lake.createView("SELECT a.k, sum(a.v * b.v) AS total FROM t a JOIN t b ON a.k = b.k GROUP BY a.k");
        lake.run("INSERT INTO t VALUES (1, 10), (2, 20)", EXPIRE.formatted("t"), "DELETE FROM t WHERE v IN (3, 10)");
        view.refresh(GROUP_AGGREGATE);
        lake.run("ALTER TABLE t EXECUTE optimize", EXPIRE.formatted("t"), "INSERT INTO t VALUES (1, 100)");
        view.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testPinnedSnapshotIsAConstant()
    {
        lake.run("CREATE TABLE rates AS SELECT 2 AS rate", "CREATE TABLE sales AS SELECT 5 AS amount");
        String pinned = "rates FOR VERSION AS OF " + lake.table("rates").currentSnapshot().snapshotId();
        View view = lake.createView("SELECT amount * rate AS worth FROM sales, " + pinned);
        lake.run("UPDATE rates SET rate = 3", "ALTER TABLE rates ADD COLUMN note varchar");
        view.assertFresh();
        view.refresh(NO_OP);
        lake.run("INSERT INTO sales VALUES 7");
        view.refresh(APPEND_ONLY);

        lake.assertRows(
                "SELECT code FROM TABLE(system.explain_mv('SELECT rate FROM rates UNION ALL SELECT rate FROM %s', '${schema}'))".formatted(pinned),
                "VERSIONED_SOURCE");
        lake.run(EXPIRE.formatted("rates"));
        view.assertStale("no longer has the snapshot");
    }

    private void limitOpenFiles(int files)
    {
        // A partitioned write cannot run as one task
        lake = Lake.incremental();
        lake.spareStages();
        lake.setSystemProperty("task_max_writer_count", "1");
        lake.set("max_partitions_per_writer", String.valueOf(files));
    }

    private void runOutOfMemory(String policy)
    {
        Lake starved = lake.inOneTask();
        starved.set("refresh_policy", policy);
        starved.setSystemProperty("query_max_memory_per_node", "1B");
        starved.assertFails(REFRESH).hasMessageContaining("memory limit");
    }

    private boolean hasUntriedWay()
    {
        return new FailedRefreshes(RefreshHistory.of(lake.table("mv").operations().current())).hasUntriedWay(RefreshPolicy.AUTO);
    }
}
