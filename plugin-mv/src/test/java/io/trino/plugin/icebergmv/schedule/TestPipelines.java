package io.trino.plugin.icebergmv.schedule;

import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.testing.Gate;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.SubmittedInOneTask;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.plugin.icebergmv.view.GracePeriod;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.testing.TestingConnectorSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Instant;
import java.util.List;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * In the graph of {@link #createGraph}, {@code gap} holds zero exactly if all its paths saw one state of {@code sales}.
 */
@ExtendWith(SubmittedInOneTask.class)
final class TestPipelines
{
    private static final String SCHEDULER = "the scheduler";
    private static final String CASCADE = "CALL system.refresh_materialized_view(schema_name => '${schema}', view_name => 'gap', cascade => true)";
    private static final String SCHEMA = "CALL system.refresh_materialized_views(schema_name => upper('${schema}'))";
    private static final String FRESHNESS = "FROM system.mv_freshness WHERE schema_name = '${schema}'";
    private static final String HISTORY = "FROM system.mv_refresh_history WHERE schema_name = '${schema}'";
    private static final String WRITE = "INSERT INTO sales VALUES ('a', 100)";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();

    private final Lake lake = fixture.lake().inOneTask();
    private Instant clock = Instant.now();

    @ParameterizedTest
    @ValueSource(strings = {SCHEDULER, CASCADE, SCHEMA})
    void testWriteInTheMiddleIsLeftForTheNextRun(String way)
    {
        createGraph();
        Gate.onNextCall(() -> lake.run(WRITE));
        refresh(way);
        lake.assertRows("SELECT * FROM gap", "0, 21");
        lake.assertRows(
                "SELECT DISTINCT freshness, consistent, stale_since = (SELECT max(committed_at) FROM \"sales$snapshots\") " + FRESHNESS,
                "STALE, true, true");
    }

    @Test
    void testViewsAboveReadALowerViewAsTheRunLeftIt()
    {
        createGraph();
        refresh(SCHEDULER);
        lake.run(WRITE);
        GlueFault moveOn = GlueFault.before(() -> lake.run(WRITE, "REFRESH MATERIALIZED VIEW totals"));
        try (Injection _ = GLUE.injectOnce(callTo("UpdateTable", "pair"), moveOn)) {
            refresh(SCHEDULER);
        }
        lake.assertRows("SELECT gap.*, totals.total FROM gap, totals", "0, 121, 221");
        lake.assertRows("SELECT state, technique = 'FULL_RECOMPUTE' %s AND view_name = 'gap'".formatted(HISTORY), "SUCCEEDED, true", "SUCCEEDED, false");
    }

    @ParameterizedTest
    @ValueSource(strings = {SCHEDULER, SCHEMA})
    void testViewThatIsAheadIsNotSetBack(String way)
    {
        createGraph();
        Gate.onNextCall(() -> lake.run(WRITE, "REFRESH MATERIALIZED VIEW pair"));
        refresh(way);
        if (way.equals(SCHEDULER)) {
            lake.assertRows("SELECT direct FROM stock.${schema}.pair", "121");
            lake.assertRows("SELECT state %s AND view_name = 'gap'".formatted(HISTORY));
            refresh(way);
        }
        lake.assertRows("SELECT * FROM gap", "0, 121");
        lake.assertRows("SELECT DISTINCT freshness " + FRESHNESS, "FRESH");
        lake.assertRows("SELECT state, count(*) %s AND view_name = 'totals' GROUP BY 1".formatted(HISTORY), "SUCCEEDED, 2");
    }

    @Test
    void testCallEndsThoughAViewIsOvertakenEveryTime()
    {
        lake.run(
                "CREATE TABLE other AS TABLE sales",
                "CREATE MATERIALIZED VIEW totals AS SELECT sum(amount) AS total FROM other",
                "CREATE MATERIALIZED VIEW pair AS SELECT total FROM totals UNION ALL SELECT amount FROM sales");
        GlueFault overtake = GlueFault.after(() -> lake.run(WRITE, "INSERT INTO other VALUES ('a', 1)", "REFRESH MATERIALIZED VIEW pair"));
        try (Injection injection = GLUE.inject(callTo("UpdateTable", "totals"), 100, overtake)) {
            lake.run(SCHEMA);
            assertThat(injection.hits()).isEqualTo(3);
        }
    }

    @Test
    void testFailedViewHoldsBackThoseAboveIt()
    {
        createGraph();
        lake.run(
                "CREATE MATERIALIZED VIEW other AS SELECT count(*) AS n FROM sales",
                "ALTER MATERIALIZED VIEW totals SET PROPERTIES expectations = ARRAY['total > 21 ON VIOLATION FAIL']");
        lake.assertFails(SCHEMA).hasMessageMatching("Cannot refresh \\w+.totals: .*expectation.*Held back: \\w+.pair, \\w+.gap");
        refresh(SCHEDULER);
        lake.assertRows("SELECT view_name, state " + HISTORY, "other, SUCCEEDED", "totals, FAILED", "totals, FAILED");
        lake.assertRows(
                "SELECT view_name %s AND root_cause_view = '${schema}.totals' AND reason LIKE '%%held back by ${schema}.totals, %% CONSTRAINT_VIOLATION'"
                        .formatted(FRESHNESS),
                "pair",
                "gap");
        lake.as("no_totals").assertRows("SELECT view_name %s AND reason || root_cause_view LIKE '%%totals%%'".formatted(FRESHNESS));

        lake.run(WRITE);
        refresh(SCHEDULER);
        lake.assertRows("SELECT * FROM gap", "0, 121");
    }

    @Test
    void testOnlyViewsWithATargetLagArePulled()
    {
        lake.as("owner").run("CREATE MATERIALIZED VIEW pulled WITH (target_lag = 'downstream') AS SELECT count(*) AS n FROM sales");
        refresh(SCHEDULER);
        lake.assertRows("SELECT next_refresh_time, last_refresh_time " + FRESHNESS, "null, null");

        lake.createView("daily", "refresh_interval = '100d'", "SELECT count(*) AS n FROM sales");
        lake.run("CREATE TABLE other AS TABLE sales");
        lake.createView("paused", "target_lag = '1m', refresh_suspended = true", "SELECT count(*) AS n FROM other");
        lake.run("INSERT INTO other VALUES ('a', 1)");
        lake.run(WRITE, "CREATE MATERIALIZED VIEW top WITH (target_lag = '1m') AS SELECT a.n AS a, b.n AS b, c.n AS c FROM pulled a, daily b, paused c");
        refresh(SCHEDULER);
        lake.assertRows("SELECT * FROM top", "3, 2, 2");
        lake.assertRows("SELECT view_name, user %s AND trigger = 'SCHEDULE'".formatted(HISTORY), "pulled, owner", "top, admin");
        lake.assertRows(
                "SELECT view_name, consistent, refresh_suspended, next_refresh_time IS NULL, root_cause_view = '${schema}.paused' %s AND view_name > 'p'"
                        .formatted(FRESHNESS),
                "paused, true, true, true, true",
                "pulled, true, false, true, null",
                "top, false, false, false, true");
        lake.assertRows(
                "SELECT view_name, regexp_extract(message, '\\.(\\w+) beneath', 1) FROM system.mv_insights " +
                        "WHERE schema_name = '${schema}' AND code = 'LAG_BOUNDARY'",
                "top, daily",
                "top, paused");
    }

    @Test
    void testSuspendedViewHoldsBackAViewThatWouldMixMoments()
    {
        createGraph();
        refresh(SCHEDULER);
        lake.run("ALTER MATERIALIZED VIEW totals SET PROPERTIES refresh_suspended = true", WRITE);
        refresh(SCHEDULER);
        lake.assertRows("SELECT * FROM gap", "0, 21");
        lake.assertRows(
                "SELECT view_name, consistent %s AND reason LIKE '%%held back by ${schema}.totals, which is suspended'".formatted(FRESHNESS),
                "pair, true",
                "gap, true");

        lake.run("ALTER MATERIALIZED VIEW totals SET PROPERTIES refresh_suspended = false");
        refresh(SCHEDULER);
        lake.assertRows("SELECT * FROM gap", "0, 121");
    }

    @Test
    void testViewThatFailsItsReadersIsTheRootCause()
    {
        lake.run(
                "CREATE MATERIALIZED VIEW low GRACE PERIOD INTERVAL '0' SECOND WHEN STALE FAIL AS TABLE sales",
                "REFRESH MATERIALIZED VIEW low",
                "CREATE MATERIALIZED VIEW high AS TABLE low",
                WRITE);
        lake.assertFails("REFRESH MATERIALIZED VIEW high").hasMessageContaining("is stale");
        lake.assertRows("SELECT reason_code %s AND view_name = 'high'".formatted(HISTORY), "VIEW_IS_STALE");
        lake.assertRows("SELECT view_name %s AND root_cause_view = '${schema}.low'".formatted(FRESHNESS), "low", "high");
    }

    @Test
    void testLagCountsFromTheTable()
    {
        lake.createView("low", "", "SELECT count(*) AS n FROM sales");
        lake.run("CREATE MATERIALIZED VIEW high GRACE PERIOD INTERVAL '1' HOUR WHEN STALE FAIL AS SELECT n FROM low", WRITE, "REFRESH MATERIALIZED VIEW high");
        lake.assertRows(
                "SELECT stale_since = written, data_time < written, consistent FROM (SELECT max(committed_at) AS written FROM \"sales$snapshots\"), " +
                        "system.mv_freshness WHERE schema_name = '${schema}' AND view_name = 'high'",
                "true, true, true");

        Instant written = Instant.ofEpochMilli(lake.table("sales").currentSnapshot().timestampMillis());
        ViewSurvey survey = service(server(), ViewSurveys.class).start(service(server(), BackgroundSession.class));
        MaterializedView high = survey.view(new SchemaTableName(lake.schema(), "high")).orElseThrow().usable();
        for (int millisOver : List.of(0, 1)) {
            ConnectorSession reader = TestingConnectorSession.builder().setStart(written.plus(ofHours(1)).plusMillis(millisOver)).build();
            assertThat(new GracePeriod(reader, high, () -> survey.freshness(high)).allowsStoredRows()).isEqualTo(millisOver == 0);
        }
        lake.assertRows("TABLE high", "2");
    }

    @Test
    void testChangeThatLeavesALowerViewAsItWasMixesNothing()
    {
        lake.createView("low", "", "SELECT amount FROM sales WHERE shop = 'b'");
        lake.createView("middle", "", "SELECT amount FROM low");
        lake.run(WRITE, "REFRESH MATERIALIZED VIEW low");
        lake.createView("high", "", "SELECT amount FROM middle UNION ALL SELECT amount FROM sales");
        lake.run(WRITE, "REFRESH MATERIALIZED VIEW low");
        lake.assertRows("SELECT freshness, consistent %s AND view_name = 'high'".formatted(FRESHNESS), "STALE, true");
        lake.run(WRITE, "REFRESH MATERIALIZED VIEW high");
        lake.assertRows("SELECT freshness, consistent %s AND view_name = 'high'".formatted(FRESHNESS), "STALE, false");
    }

    @Test
    void testLineageEndsAtWhatTheUserCannotSee()
    {
        createGraph();
        String lineage = "SELECT depth, reader_name, source_name, source_type, freshness, root_cause IS NOT NULL FROM system.mv_lineage " +
                "WHERE schema_name = '${schema}' AND view_name = 'gap'";
        lake.assertRows(
                lineage,
                "0, null, gap, MATERIALIZED_VIEW, STALE, false",
                "1, gap, logical, LOGICAL_VIEW, null, false",
                "1, gap, sales, TABLE, null, false",
                "1, gap, totals, MATERIALIZED_VIEW, STALE, true",
                "2, logical, pair, MATERIALIZED_VIEW, STALE, false",
                "2, totals, sales, TABLE, null, false",
                "3, pair, sales, TABLE, null, false",
                "3, pair, totals, MATERIALIZED_VIEW, STALE, true");
        lake.as("no_totals").assertRows(
                lineage + " AND (reader_name = 'totals' OR source_name = 'totals' OR root_cause IS NOT NULL)",
                "1, gap, totals, MATERIALIZED_VIEW, null, false",
                "2, logical, pair, MATERIALIZED_VIEW, STALE, true",
                "3, pair, totals, MATERIALIZED_VIEW, null, false");
    }

    @Test
    void testMissingSource()
    {
        lake.run("CREATE VIEW logical AS TABLE sales", "CREATE VIEW moved AS TABLE sales");
        lake.createView("refreshed", "", "TABLE logical");
        lake.createView("mended", "", "TABLE moved");
        lake.run(
                "CREATE MATERIALIZED VIEW unfilled AS TABLE logical",
                "ALTER TABLE sales RENAME TO renamed",
                "CREATE OR REPLACE VIEW moved AS TABLE renamed",
                "CREATE MATERIALIZED VIEW metadata AS SELECT snapshot_id FROM \"renamed$snapshots\"");
        lake.assertRows("SELECT view_name, missing_source = '${schema}.sales' " + FRESHNESS, "refreshed, true", "unfilled, true", "mended, null", "metadata, null");
    }

    @Test
    void testSchemaProcedureChecksBeforeItRefreshes()
    {
        createGraph();
        lake.as("cannot_refresh_totals").assertFails(SCHEMA).hasMessageMatching("Access Denied: Cannot refresh materialized view .*totals");
        lake.assertRows("SELECT state " + HISTORY);
        lake.assertFails("CALL system.refresh_materialized_views(NULL)").hasMessage("schema_name cannot be null or empty");
        lake.assertFails("CALL system.refresh_materialized_views('no such')").hasMessageContaining("no such");
    }

    @Test
    void testDenialNamesNothingBeneathAHiddenView()
    {
        lake.run(
                "CREATE MATERIALIZED VIEW totals_secret WITH (target_lag = 'DOWNSTREAM') AS TABLE sales",
                "CREATE MATERIALIZED VIEW totals WITH (target_lag = 'DOWNSTREAM') AS TABLE totals_secret",
                "CREATE MATERIALIZED VIEW gap AS TABLE totals");
        for (String call : List.of(CASCADE, SCHEMA)) {
            lake.as("no_totals").assertFails(call).hasMessageMatching("Access Denied: Cannot refresh materialized view .*\\.totals");
        }
    }

    // The middle view would be inlined if it counted as stale, and is refreshed from the text of its query
    private void createGraph()
    {
        lake.run(
                "CREATE MATERIALIZED VIEW totals WITH (target_lag = 'DOWNSTREAM', refresh_policy = 'INCREMENTAL') " +
                        "AS SELECT sum(gate(amount)) AS total FROM sales",
                "CREATE MATERIALIZED VIEW pair GRACE PERIOD INTERVAL '0' SECOND WITH (target_lag = '100d', refresh_policy = 'FULL') " +
                        "AS SELECT total, (SELECT sum(amount) FROM sales) AS direct FROM totals",
                "CREATE VIEW logical AS TABLE pair",
                """
                CREATE MATERIALIZED VIEW gap WITH (target_lag = '1m', refresh_policy = 'INCREMENTAL') AS
                SELECT sum(signed) AS gap, sum(amount) AS total FROM (
                    SELECT total + 1000 * direct AS signed, 0 AS amount FROM logical
                    UNION ALL SELECT 1000000 * total, 0 FROM totals
                    UNION ALL SELECT -1001001 * amount, amount FROM sales)
                """);
    }

    private void refresh(String way)
    {
        if (way.equals(SCHEDULER)) {
            clock = clock.plus(ofMinutes(10));
            service(server(), Scheduler.class).tick(clock).join();
        }
        else {
            lake.run(way);
        }
    }
}
