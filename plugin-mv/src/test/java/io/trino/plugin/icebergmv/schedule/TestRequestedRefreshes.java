package io.trino.plugin.icebergmv.schedule;

import io.trino.Session;
import io.trino.plugin.icebergmv.refresh.run.RefreshTickets;
import io.trino.plugin.icebergmv.testing.Gate;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.Pause;
import io.trino.spi.QueryId;
import io.trino.spi.security.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.plugin.icebergmv.testing.GlueLake.TOTALS;
import static io.trino.plugin.icebergmv.testing.GlueLake.awaitNoQueries;
import static io.trino.plugin.icebergmv.testing.GlueLake.inBackground;
import static io.trino.plugin.icebergmv.testing.GlueLake.runningQueries;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.spi.StandardErrorCode.DIVISION_BY_ZERO;
import static io.trino.testing.assertions.TrinoExceptionAssert.assertTrinoExceptionThrownBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestRequestedRefreshes
{
    private static final String REFRESH = "REFRESH MATERIALIZED VIEW totals";
    private static final String CALL = "CALL system.refresh_materialized_view('${schema}', 'totals')";
    private static final String HISTORY = "FROM system.mv_refresh_history WHERE schema_name = '${schema}'";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake admin = fixture.lake();
    private final Lake colleague = admin.as("colleague");

    @ParameterizedTest
    @ValueSource(strings = {REFRESH, CALL})
    void testHistoryNamesTheCaller(String statement)
    {
        admin.createView("totals", "", TOTALS);
        admin.run("INSERT INTO sales VALUES ('b', 300)");
        QueryId queryId = server().executeWithPlan(admin.as("sees_one_shop").session(), statement.replace("${schema}", admin.schema())).queryId();
        admin.assertRows(
                "SELECT user, trigger, state, technique %s AND query_id = '%s'".formatted(HISTORY, queryId),
                "sees_one_shop, MANUAL, SUCCEEDED, GROUP_AGGREGATE");
        admin.assertRows("SELECT count(*) " + HISTORY, "2");
        admin.assertRows("SELECT * FROM totals", "a, 1", "b, 320");
    }

    @ParameterizedTest
    @ValueSource(strings = {REFRESH, CALL})
    void testPolicyCarriesOverAndTimeZoneDoesNot(String statement)
    {
        Session unset = Session.builder(LakeQueryRunner.session()).setSchema(admin.schema()).setIdentity(Identity.ofUser("plain_owner")).build();
        server().execute(unset, "CREATE MATERIALIZED VIEW totals AS SELECT hour(from_unixtime(amount)) AS hour FROM sales WHERE shop = 'a'");
        server().execute(unset, REFRESH);
        colleague.set("refresh_policy", "FULL");
        colleague.setTimeZone("Asia/Tokyo");
        colleague.run(statement);
        admin.assertRows("SELECT reason_code %s AND user = 'colleague'".formatted(HISTORY), "POLICY_FULL");
        admin.assertRows("SELECT * FROM stock.${schema}.totals", "0");
    }

    @ParameterizedTest
    @ValueSource(strings = {REFRESH, CALL})
    void testErrorIsPassedOn(String statement)
    {
        admin.run("CREATE MATERIALIZED VIEW totals AS SELECT 1 / (amount - 1) AS ratio FROM sales");
        assertTrinoExceptionThrownBy(() -> colleague.query(statement)).hasErrorCode(DIVISION_BY_ZERO).hasMessage("Division by zero");
        admin.assertRows("SELECT user, state, reason_code, reason " + HISTORY, "colleague, FAILED, DIVISION_BY_ZERO, Division by zero");
    }

    @ParameterizedTest
    @ValueSource(strings = {REFRESH, CALL})
    void testCancellingTheCallerCancelsTheRefresh(String statement)
    {
        admin.run("CREATE MATERIALIZED VIEW totals AS " + TOTALS);
        try (Pause pause = Gate.pauseNextCall()) {
            CompletableFuture<?> caller = inBackground(colleague, statement);
            pause.awaitReached();
            QueryId queryId = getOnlyElement(runningQueries(server(), "colleague"));
            admin.assertRows("SELECT query_id, state " + HISTORY, queryId + ", RUNNING");
            server().getCoordinator().getDispatchManager().cancelQuery(queryId);
            assertThatThrownBy(caller::join).hasMessageContaining("canceled");
            awaitNoQueries("admin");
        }
        admin.assertRows("SELECT user, state " + HISTORY, "colleague, FAILED");
        assertThat(admin.freshness("totals")).isEqualTo("STALE");
    }

    @Test
    void testExplainRunsNothing()
    {
        admin.run("CREATE MATERIALIZED VIEW totals AS " + TOTALS);
        assertThat((String) colleague.value("EXPLAIN " + REFRESH)).contains("RefreshMaterializedView").doesNotContain("sales");
        admin.assertRows("SELECT state " + HISTORY);
    }

    @Test
    void testOwnerWithoutTheRightFailsTheRefresh()
    {
        admin.as("cannot_refresh_totals").run("CREATE MATERIALIZED VIEW totals AS " + TOTALS);
        admin.assertFails(REFRESH).hasMessageStartingWith("Access Denied: Cannot refresh materialized view");
        admin.assertRows("SELECT user, state, reason_code " + HISTORY, "admin, FAILED, PERMISSION_DENIED");
    }

    @Test
    void testTicketsAndTriggersCannotBeMadeUp()
    {
        admin.run("CREATE MATERIALIZED VIEW totals AS " + TOTALS);
        for (String user : List.of("admin", "colleague")) {
            Identity withTicket = Identity.forUser(user).withExtraCredentials(Map.of(RefreshTickets.CREDENTIAL, UUID.randomUUID().toString())).build();
            assertThatThrownBy(() -> server().execute(Session.builder(admin.session()).setIdentity(withTicket).build(), REFRESH))
                    .hasMessageMatching(".*(another coordinator|not its owner).*");
        }
        server().execute(Session.builder(admin.session()).setSource("iceberg_mv").build(), REFRESH);
        admin.assertRows("SELECT user, trigger " + HISTORY, "admin, MANUAL");
    }

    @Test
    void testCascadeFollowsLogicalViewsAndChecksEveryRight()
    {
        admin.createView("totals", "", TOTALS);
        admin.createView("shadowed", "", "SELECT * FROM sales");
        admin.run(
                "CREATE VIEW logical AS SELECT * FROM totals",
                "CREATE MATERIALIZED VIEW middle AS SELECT total FROM logical",
                "CREATE MATERIALIZED VIEW \"top \"\"1\"\"\" AS WITH shadowed AS (SELECT * FROM middle) SELECT max(total) AS best FROM shadowed",
                "INSERT INTO sales VALUES ('b', 300)");
        String call = "CALL system.refresh_materialized_view(schema_name => upper('${schema}'), view_name => 'TOP \"1\"', cascade => true)";
        admin.as("cannot_refresh_totals").assertFails(call).hasMessageMatching("Access Denied: Cannot refresh materialized view .*totals");
        colleague.run(call);
        admin.assertRows(
                "SELECT array_agg(view_name ORDER BY start_time), count(DISTINCT query_id) %s AND user <> 'admin'".formatted(HISTORY),
                "[totals, middle, top \"1\"], 1");
        admin.assertRows("SELECT * FROM \"top \"\"1\"\"\"", "320");

        admin.as("cannot_refresh_totals").run("CALL system.refresh_materialized_view('${schema}', 'middle', true, true)");
        admin.assertRows("SELECT view_name, technique %s AND user = 'cannot_refresh_totals'".formatted(HISTORY), "middle, FULL_RECOMPUTE");
    }

    @Test
    void testBadArguments()
    {
        admin.assertFails("CALL system.refresh_materialized_view(NULL, 'totals')").hasMessage("schema_name cannot be null or empty");
        admin.assertFails("CALL system.refresh_materialized_view('${schema}', '')").hasMessage("view_name cannot be null or empty");
        admin.assertFails("CALL system.refresh_materialized_view('${schema}', 'sales')").hasMessageMatching(".*Materialized view '.*sales' does not exist");
        admin.assertFails("CALL system.refresh_materialized_view('${schema}', 'a\"; --')").hasMessageContaining("does not exist");
    }
}
