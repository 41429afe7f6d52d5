package io.trino.plugin.icebergmv.schedule;

import com.google.inject.util.Modules;
import io.trino.plugin.icebergmv.ExtraCatalogs;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.testing.QueryRunner;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;

/**
 * Two catalogs of this connector, with different names, on the same tables.
 */
final class TestTwoCatalogs
{
    private static final String TOTALS = "SELECT k, sum(v) AS total FROM t GROUP BY k";
    private static final String TECHNIQUES = "SELECT array_agg(technique ORDER BY start_time) FROM system.mv_refresh_history WHERE view_name = '%s'";

    private final QueryRunner server = new Lake().server();
    private final ExtraCatalogs catalogs = new ExtraCatalogs(server);
    private final String first = catalogs.add(Modules.EMPTY_MODULE);
    private final String second = catalogs.add(Modules.EMPTY_MODULE);
    private final Lake home = new Lake(server, first).inOneTask();
    private final Lake away = home.in(second);

    @Test
    void testEitherRefreshesIncrementally()
    {
        home.run("CREATE TABLE t AS SELECT 1 AS k, 1 AS v");
        Lake.View atHome = home.createView("mv", "refresh_policy = 'INCREMENTAL'", TOTALS);
        Lake.View fromAway = away.view("mv", TOTALS);

        fromAway.assertFresh();
        fromAway.refresh(NO_OP);
        atHome.refresh(NO_OP);
        home.run("INSERT INTO t VALUES (1, 2)");
        fromAway.refresh(GROUP_AGGREGATE);
        atHome.assertFresh();
        home.run("INSERT INTO t VALUES (2, 2)");
        atHome.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testScheduleStaysWithTheCatalogThatTracksTheSources()
    {
        home.run("CREATE TABLE t AS SELECT 1 AS k, 1 AS v");
        home.createView("totals", "target_lag = '1m', refresh_policy = 'INCREMENTAL'", TOTALS);
        home.createView("above", "target_lag = '1m', refresh_policy = 'INCREMENTAL'", "SELECT total FROM totals");
        home.run("INSERT INTO t VALUES (2, 2)");

        for (int hours = 1; hours <= 2; hours++) {
            for (String catalog : List.of(second, first)) {
                catalogs.service(catalog, ViewPoller.class).poll();
                catalogs.service(catalog, Scheduler.class).tick(Instant.now().plus(Duration.ofHours(hours))).join();
            }
        }
        home.assertRows(TECHNIQUES.formatted("totals"), "[FULL_RECOMPUTE, GROUP_AGGREGATE]");
        home.assertRows(TECHNIQUES.formatted("above"), "[FULL_RECOMPUTE, ROW_BASED]");
        home.assertRows("TABLE above", "1", "2");
    }
}
