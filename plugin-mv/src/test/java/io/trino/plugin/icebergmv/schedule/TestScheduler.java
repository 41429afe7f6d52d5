package io.trino.plugin.icebergmv.schedule;

import io.trino.plugin.icebergmv.testing.Gate;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Pause;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.SnapshotChanges;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.TOTALS;
import static io.trino.plugin.icebergmv.testing.GlueLake.inBackground;
import static io.trino.plugin.icebergmv.testing.GlueLake.runningQueries;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.testing.assertions.Assert.assertEventually;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Drives the scheduler with times of its own choosing.
 */
final class TestScheduler
{
    private static final String HISTORY = "FROM system.mv_refresh_history WHERE schema_name = '${schema}'";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();
    private final Scheduler scheduler = service(server(), Scheduler.class);
    private final Instant start = Instant.now();

    @Test
    void testIntervalFillsAndThenRefreshesOnlyWhatIsStale()
    {
        lake.as("owner").run("CREATE MATERIALIZED VIEW totals WHEN STALE FAIL WITH (refresh_interval = '2h', refresh_policy = 'INCREMENTAL') AS " + TOTALS);
        tick(ofMinutes(1));
        lake.assertRows("SELECT user, trigger, technique " + HISTORY, "owner, SCHEDULE, FULL_RECOMPUTE");
        lake.assertRows("SELECT next_refresh_time - last_refresh_time FROM system.mv_freshness WHERE schema_name = '${schema}'", "0 02:00:00.000");

        assertThat(GLUE.callsDuring(() -> tick(ofHours(1)))).isEmpty();
        assertThat(GLUE.callsDuring(() -> tick(ofHours(3)))).containsOnly("GetTable");
        lake.run("INSERT INTO sales VALUES ('b', 300)");
        tick(ofMinutes(200));
        assertThat(lake.freshness("totals")).isEqualTo("STALE");
        tick(ofHours(5));
        lake.assertRows("SELECT technique " + HISTORY, "FULL_RECOMPUTE", "GROUP_AGGREGATE");
        lake.assertRows("SELECT * FROM totals", "a, 1", "b, 320");
    }

    @Test
    void testTargetLagHoldsUnderSteadyWrites()
    {
        String query = "SELECT max(amount) AS latest FROM sales WHERE shop = 'clock'";
        lake.run("INSERT INTO sales VALUES ('clock', 0)");
        lake.createView("totals", "target_lag = '1m', refresh_policy = 'INCREMENTAL'", query);
        int secondsPerWrite = 10;
        for (int second = 1; second <= 70; second++) {
            tick(Duration.ofSeconds(second));
            if (second % secondsPerWrite == 0) {
                lake.run("INSERT INTO sales VALUES ('clock', %s)".formatted(second));
                long firstMissingWrite = (long) lake.value("SELECT latest FROM totals") + secondsPerWrite;
                // A refresh takes no time by this clock, and the rest of the minute is left for it
                assertThat(second - firstMissingWrite).isLessThanOrEqualTo(15);
            }
        }
        lake.assertRows("SELECT DISTINCT state, technique %s AND trigger = 'SCHEDULE'".formatted(HISTORY), "SUCCEEDED, GROUP_AGGREGATE");
    }

    @Test
    void testNewColumnOfASourceCallsForOneRefresh()
    {
        lake.createView("totals", "target_lag = '1m'", TOTALS);
        lake.createView("everything", "target_lag = '1m'", "SELECT * FROM sales");
        lake.run("ALTER TABLE sales ADD COLUMN note varchar");
        assertThat(lake.freshness("everything")).isEqualTo("STALE");

        tick(ofMinutes(1));
        assertThat(lake.freshness("everything")).isEqualTo("FRESH");
        lake.assertRows("SELECT view_name, technique %s AND trigger = 'SCHEDULE'".formatted(HISTORY), "totals, NO_OP", "everything, FULL_RECOMPUTE");
        assertThat(GLUE.callsDuring(() -> tick(ofMinutes(2)))).containsOnly("GetTable");
    }

    @Test
    void testFreshViewOutlivesCompactionsAndExpiry()
    {
        Lake.View view = lake.createView("totals", "target_lag = '1m'", TOTALS);
        for (int round = 1; round <= 3; round++) {
            lake.table("sales").rewriteManifests().clusterBy(_ -> 0).commit();
            tick(ofMinutes(round));
        }
        lake.table("sales").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();

        view.assertFresh();
        lake.assertRows("SELECT technique, count(*) %s AND trigger = 'SCHEDULE' GROUP BY 1".formatted(HISTORY), "NO_OP, 3");
    }

    @Test
    void testAlterSetsAndRemovesTheSchedule()
    {
        lake.createView("totals", "", TOTALS);
        lake.assertFails("ALTER MATERIALIZED VIEW totals SET PROPERTIES target_lag = 'soon'").hasMessageStartingWith("Invalid target_lag 'soon'");
        lake.assertFails("CREATE MATERIALIZED VIEW other WITH (refresh_cron = '0 3 * *') AS " + TOTALS)
                .hasMessageStartingWith("Invalid refresh_cron '0 3 * *'");
        lake.run("ALTER MATERIALIZED VIEW totals SET PROPERTIES refresh_cron = '30 3 * * *'", "INSERT INTO sales VALUES ('b', 300)");
        lake.assertRows("SELECT format_datetime(next_refresh_time, 'HH:mm:ss') FROM system.mv_freshness WHERE schema_name = '${schema}'", "03:30:00");
        tick(ofHours(25));
        assertThat(lake.freshness("totals")).isEqualTo("FRESH");

        lake.run("ALTER MATERIALIZED VIEW totals SET PROPERTIES refresh_cron = DEFAULT", "INSERT INTO sales VALUES ('b', 4000)");
        tick(ofDays(3));
        lake.assertRows("SELECT freshness, next_refresh_time FROM system.mv_freshness WHERE schema_name = '${schema}'", "STALE, null");
    }

    @Test
    void testViewsRefreshAfterThoseTheyRead()
    {
        lake.run(
                "CREATE MATERIALIZED VIEW totals WITH (target_lag = '1m') AS " + TOTALS,
                "CREATE MATERIALIZED VIEW middle WITH (target_lag = '1m') AS SELECT total FROM totals",
                "CREATE MATERIALIZED VIEW best WITH (target_lag = '1m') AS SELECT max(total) AS best FROM middle");
        tick(ofMinutes(2));
        lake.run("INSERT INTO sales VALUES ('b', 300)");
        tick(ofMinutes(4));
        lake.assertRows("SELECT array_agg(view_name ORDER BY start_time) " + HISTORY, "[totals, middle, best, totals, middle, best]");
        assertThat(lake.freshness("best")).isEqualTo("FRESH");
        lake.assertRows("SELECT * FROM best", "320");

        lake.run("ALTER MATERIALIZED VIEW totals SET PROPERTIES target_lag = DEFAULT", "INSERT INTO sales VALUES ('b', 4000)");
        assertThat(GLUE.callsDuring(() -> tick(ofMinutes(6)))).isNotEmpty().doesNotContain("UpdateTable");
    }

    @Test
    void testUnknownFreshnessGoesByAgeInTheViewsTimeZone()
    {
        lake.setTimeZone("Asia/Tokyo");
        lake.run(
                "CREATE MATERIALIZED VIEW totals WITH (target_lag = '1h') " +
                        "AS SELECT hour(from_unixtime(r_regionkey)) AS hour FROM tpch.tiny.region WHERE r_regionkey = 0");
        tick(ofMinutes(1));
        lake.assertRows("SELECT * FROM totals", "9");
        lake.setTimeZone("+03:00");
        lake.run("REFRESH MATERIALIZED VIEW totals");
        tick(ofMinutes(14));
        lake.assertRows("SELECT count(*) " + HISTORY, "2");
        tick(ofMinutes(31));
        lake.assertRows("SELECT count(*) " + HISTORY, "3");
        lake.assertRows("SELECT * FROM totals", "3");
    }

    @Test
    void testFailuresBackOff()
    {
        lake.run("CREATE MATERIALIZED VIEW totals WITH (target_lag = '1s') AS SELECT 1 / (amount - 1) AS ratio FROM sales");
        Timetable timetable = service(server(), Timetable.class);
        SchemaTableName name = new SchemaTableName(lake.schema(), "totals");
        Instant now = start.plus(ofHours(1));
        for (int seconds : List.of(1, 2, 4)) {
            scheduler.tick(now).join();
            assertThat(timetable.due(now.plusSeconds(seconds))).doesNotContainKey(name);
            now = timetable.nextRefreshTime(name).orElseThrow();
        }
        lake.assertRows("SELECT state, trigger, reason, count(*) %s GROUP BY 1, 2, 3".formatted(HISTORY), "FAILED, SCHEDULE, Division by zero, 3");
        assertThat(service(server(), ViewStats.class).getFailingSchedules()).isEqualTo(1);

        lake.run("DELETE FROM sales WHERE amount = 1");
        scheduler.tick(now).join();
        assertThat(lake.freshness("totals")).isEqualTo("FRESH");
        assertThat(service(server(), ViewStats.class).getFailingSchedules()).isZero();
    }

    @Test
    void testFailedIncrementalRefreshIsFollowedAtOnceByAFullOne()
    {
        lake.createView("totals", "target_lag = '1s', refresh_policy = 'INCREMENTAL'", "SELECT amount FROM sales");
        // A faulty compaction brings in a row that the view never gets, and the source then loses it
        lake.run("CREATE TABLE other AS SELECT shop, 300 * amount AS amount FROM sales WHERE amount = 1");
        RewriteFiles compaction = lake.table("sales").newRewrite();
        SnapshotChanges.builderFor(lake.table("sales")).build().addedDataFiles().forEach(compaction::deleteFile);
        SnapshotChanges.builderFor(lake.table("other")).build().addedDataFiles().forEach(compaction::addFile);
        compaction.commit();
        lake.run("DELETE FROM sales WHERE amount = 300", "INSERT INTO sales VALUES ('d', 4)");

        tick(ofHours(1));
        lake.assertRows(
                "SELECT state, technique, reason_code %s AND trigger = 'SCHEDULE'".formatted(HISTORY),
                "FAILED, ROW_BASED, GENERIC_USER_ERROR",
                "SUCCEEDED, FULL_RECOMPUTE, INCREMENTAL_FAILED");
        lake.assertRows("SELECT * FROM totals", "4");
    }

    @Test
    void testManyViewsShareTheThreadsAndThePagesOfTables()
    {
        IntStream.range(0, 6).forEach(index -> lake.run("CREATE MATERIALIZED VIEW v%s WITH (target_lag = '1m') AS SELECT * FROM sales".formatted(index)));
        AtomicInteger mostAtOnce = new AtomicInteger();
        GlueFault count = GlueFault.before(() -> mostAtOnce.accumulateAndGet(runningQueries(server(), "admin").size(), Math::max));
        try (Injection _ = GLUE.inject(_ -> true, Integer.MAX_VALUE, count)) {
            tick(ofMinutes(2));
        }
        assertThat(mostAtOnce.get()).isBetween(1, new SchedulerConfig().getMaxConcurrentRefreshes());
        lake.assertRows("SELECT state, count(*) %s GROUP BY 1".formatted(HISTORY), "SUCCEEDED, 6");

        assertThat(GLUE.callsDuring(() -> tick(ofMinutes(4)))).containsExactly("GetTables");
        assertThat(GLUE.callsDuring(service(server(), ViewPoller.class)::poll)).containsOnly("GetDatabases", "GetTables");
    }

    @Test
    void testManyLogicalViewsAreListedToo()
    {
        List<String> logical = IntStream.range(0, 12).mapToObj(index -> "logical" + index).toList();
        logical.forEach(name -> lake.run("CREATE VIEW %s AS SELECT 1 AS n".formatted(name)));
        lake.createView("totals", "", "SELECT count(*) AS n FROM " + String.join(", ", logical));
        assertThat(GLUE.callsDuring(service(server(), ViewPoller.class)::poll).count("GetTable")).isLessThanOrEqualTo(8);
        assertThat(lake.freshness("totals")).isEqualTo("FRESH");
        lake.run("CREATE OR REPLACE VIEW logical11 AS SELECT 2 AS n");
        assertThat(lake.freshness("totals")).isEqualTo("STALE");
    }

    @Test
    void testUserWaitsForTheScheduledRefresh()
    {
        lake.run("CREATE MATERIALIZED VIEW totals WITH (refresh_interval = '1h') AS " + TOTALS);
        CompletableFuture<?> manual;
        try (Pause pause = Gate.pauseNextCall()) {
            var _ = scheduler.tick(start.plus(ofMinutes(1)));
            pause.awaitReached();
            manual = inBackground(lake, "REFRESH MATERIALIZED VIEW totals");
            assertEventually(() -> assertThat(runningQueries(server(), "admin")).hasSize(2));
        }
        manual.join();
        lake.assertRows("SELECT trigger, state, technique " + HISTORY, "SCHEDULE, SUCCEEDED, FULL_RECOMPUTE", "MANUAL, SUCCEEDED, NO_OP");
    }

    @Test
    void testScheduleOutlivesAnOutageOfGlue()
    {
        lake.run("CREATE MATERIALIZED VIEW totals WITH (refresh_interval = '1d') AS " + TOTALS);
        try (Injection outage = GLUE.inject(_ -> true, Integer.MAX_VALUE, GlueFault.fail(GlueError.timedOut()))) {
            tick(ofMinutes(1));
            assertThat(outage.hits()).isPositive();
        }
        tick(ofMinutes(2));
        assertThat(lake.freshness("totals")).isEqualTo("FRESH");
    }

    private void tick(Duration sinceStart)
    {
        scheduler.tick(start.plus(sinceStart)).join();
    }
}
