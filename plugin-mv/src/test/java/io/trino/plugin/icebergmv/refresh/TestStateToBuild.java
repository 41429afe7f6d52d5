package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.icebergmv.testing.Lake;
import org.apache.iceberg.BaseTable;
import org.junit.jupiter.api.Test;

import java.util.List;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

final class TestStateToBuild
{
    // A sketch cannot take a delete, so each one makes its group be read again
    private static final String VISITORS = """
            SELECT page, visitors FROM (VALUES BIGINT '0', BIGINT '1') pages(page)
            JOIN (SELECT page, approx_distinct(visitor) AS visitors FROM visits GROUP BY page) USING (page)""";

    @Test
    void testStoresOutlastOneLargeChangeAndGoIfTheyDoNotPay()
    {
        Lake lake = new Lake();
        lake.run("CREATE TABLE visits AS SELECT n % 2 AS page, n % 7 AS visitor, n FROM TABLE(sequence(1, 1200000)) t(n)");
        Lake.View view = lake.createView(VISITORS);

        lake.run("DELETE FROM visits WHERE n <= 70000");
        view.refreshFully("FULL_IS_CHEAPER");
        assertHasStore(lake, true);
        lake.run("DELETE FROM visits WHERE n <= 140000");
        view.refreshFully("FULL_IS_CHEAPER");
        assertHasStore(lake, false);

        lake.run("DELETE FROM visits WHERE n <= 140010");
        view.refreshFully("BUILDS_STATE");
        assertHasStore(lake, true);
        for (int removed : List.of(140020, 140030)) {
            lake.run("DELETE FROM visits WHERE n <= " + removed);
            view.refreshFully("FULL_IS_CHEAPER");
            assertHasStore(lake, false);
        }
    }

    @Test
    void testRefreshThatRanOutOfRunnersUpIsFull()
    {
        Lake lake = Lake.incremental();
        lake.run("CREATE TABLE t AS SELECT n FROM TABLE(sequence(1, 20000)) t(n)");
        Lake.View first = lake.createView("first", "", "SELECT n FROM t ORDER BY n LIMIT 3");
        Lake.View least = lake.createView("least", "", "SELECT n % 2 AS parity, min(n) AS n FROM t GROUP BY 1");

        lake.run("DELETE FROM t WHERE n <= 200");
        first.refreshFully("RUNNERS_UP_RAN_OUT");
        least.refreshFully("RUNNERS_UP_RAN_OUT");

        lake.run("DELETE FROM t WHERE n <= 202");
        first.refresh(ROW_BASED);
        least.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testJoinThatRanOutOfRunnersUpIsFull()
    {
        Lake lake = Lake.incremental();
        lake.run("CREATE TABLE t AS SELECT n, n % 50 AS k FROM TABLE(sequence(1, 20000)) t(n)");
        lake.run("CREATE TABLE d AS SELECT k, k % 2 AS parity FROM TABLE(sequence(0, 49)) t(k)");
        Lake.View first = lake.createView("first", "", "SELECT n, parity FROM t JOIN d USING (k) ORDER BY n LIMIT 3");
        Lake.View least = lake.createView("least", "", "SELECT parity, min(n) AS n FROM t JOIN d USING (k) GROUP BY 1");

        lake.run("DELETE FROM t WHERE n <= 200");
        lake.run("UPDATE d SET parity = 0 WHERE k = 25");
        first.refreshFully("RUNNERS_UP_RAN_OUT");
        least.refreshFully("RUNNERS_UP_RAN_OUT");

        // Looking up a key reads all of t too, and yet recomputes nothing
        lake.run("DELETE FROM t WHERE n <= 202");
        lake.run("UPDATE d SET parity = 1 WHERE k = 25");
        first.refresh(ROW_BASED);
        least.refresh(GROUP_AGGREGATE);
    }

    private static void assertHasStore(Lake lake, boolean expected)
    {
        BaseTable view = lake.table("mv");
        String state = view.snapshot("iceberg_mv_refresh").summary().get("iceberg-mv.refresh");
        assertThat(state.contains("groups_1")).as(state).isEqualTo(expected);
    }
}
