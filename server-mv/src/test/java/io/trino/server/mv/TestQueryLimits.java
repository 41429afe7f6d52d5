package io.trino.server.mv;

import io.trino.Session;
import io.trino.execution.QueryInfo;
import io.trino.server.mv.Client.Answer;
import io.trino.server.mv.safety.TrialPlanning;
import io.trino.spi.TrinoException;
import io.trino.testing.MaterializedResult;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

import static io.trino.server.mv.RewriteServer.runner;
import static io.trino.server.mv.RewriteServer.withClock;
import static io.trino.spi.StandardErrorCode.OPTIMIZER_TIMEOUT;
import static java.util.Collections.nCopies;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A query that meets a limit on its base tables also meets it when views could answer it.
 */
final class TestQueryLimits
{
    private static final String MAX_STAGES = "query_max_stage_count";
    private static final String BY_KIND = "SELECT kind, sum(qty) AS total FROM sales GROUP BY kind";
    private static final String THREE_BRANCHES = String.join(" UNION ALL ", nCopies(3, BY_KIND));

    @Test
    void testStageLimitHoldsForAllRewritesTogether()
    {
        Client client = withStaleView("limit_stages").with("one_node_plans_enabled", "false");
        Answer unlimited = client.assertUses(THREE_BRANCHES, "mv");
        int stages = stagesOf(unlimited);

        set(client, MAX_STAGES, stages).assertUses(THREE_BRANCHES, "mv");
        Client limited = set(client, MAX_STAGES, stages - 1);
        Answer answer = limited.assertRejected("TOO_MANY_STAGES", THREE_BRANCHES);
        answer.assertSameAs(unlimited.result(), THREE_BRANCHES);
        assertThat(answer.verdicts().getFirst().reason()).contains("has %s stages, and query.max-stage-count is %s".formatted(stages, stages - 1));
        limited.assertUsedAs("WITH_CHANGES", BY_KIND);

        limited.run("CREATE TABLE copy AS " + THREE_BRANCHES);
        unlimited.assertSameAs(client.run("TABLE copy"), "the rows written");
    }

    @Test
    void testTimeLimits()
    {
        Client client = withStaleView("limit_time");
        client.run("REFRESH MATERIALIZED VIEW mv");
        for (String property : List.of("query_max_planning_time", "query_max_execution_time", "query_max_run_time")) {
            // Time passes only while Trino's optimizers work on the rewritten plan, where mv.rewrite.time-limit does not apply
            withClock(() -> isOptimizing() ? MINUTES.toNanos(1) : 0, () -> {
                set(client, property, "5m").assertUsedAs("FRESH", BY_KIND);
                Answer answer = set(client, property, "3m").assertRejected("TIME_LIMIT", BY_KIND);
                assertThat(answer.verdicts().getFirst().reason()).contains(property);
                answer.assertSameAs(client.runOnBaseTables(BY_KIND), BY_KIND);
            });
        }

        // The search ends before mv.rewrite.time-limit does
        AtomicLong readings = new AtomicLong();
        withClock(() -> readings.getAndIncrement() == 0 ? 0 : SECONDS.toNanos(4), () -> {
            Answer answer = set(client, "query_max_planning_time", "15s").assertRejected("TIME_LIMIT", BY_KIND);
            assertThat(answer.verdicts().getFirst().reason()).contains("query_max_planning_time");
            assertThat(readings).hasValueLessThan(5);
        });

        withClock(TestQueryLimits::timeOutOptimizer, () -> {
            Answer answer = client.assertRejected("TIME_LIMIT", BY_KIND);
            assertThat(answer.verdicts().getFirst().reason()).contains("iterative_optimizer_timeout");
            answer.assertSameAs(client.runOnBaseTables(BY_KIND), BY_KIND);
        });
    }

    @Test
    void testPartitionFilterThatComesThroughAJoin()
    {
        Client client = Client.inNewSchema("limit_partitions");
        client.run("CREATE TABLE sales AS SELECT * FROM (VALUES (1, 1), (2, 2), (3, 4)) t(day, qty)");
        client.run("CREATE TABLE visits WITH (partitioning = ARRAY['day']) AS SELECT * FROM (VALUES (1, 7), (2, 8), (3, 9)) t(day, guest)");
        client.createView("mv", "SELECT day, qty FROM sales WHERE day % 2 = 1 AND day > 1");
        String query = "SELECT qty, guest FROM sales JOIN visits ON sales.day = visits.day WHERE sales.day % 2 = 1 AND sales.day > 1";

        Answer unlimited = client.assertUses(query, "mv");
        client.with("query_partition_filter_required", "true")
                .assertRejected("PARTITION_FILTER_REQUIRED", query)
                .assertSameAs(unlimited.result(), query);
    }

    @Test
    void testStaleViewsReadByName()
    {
        Client client = Client.inNewSchema("limit_by_name").with("query_rewrite", "false").with("one_node_plans_enabled", "false");
        client.run("""
                CREATE TABLE sales AS
                SELECT x % 3 AS kind, y AS qty FROM UNNEST(sequence(1, 1000)) a(x) CROSS JOIN UNNEST(sequence(1, 600)) b(y)""");
        client.createView("first", "GRACE PERIOD INTERVAL '0' SECOND", BY_KIND);
        client.createView("second", "GRACE PERIOD INTERVAL '0' SECOND", BY_KIND);
        client.run("CREATE VIEW twice AS SELECT * FROM first UNION ALL SELECT * FROM first");
        client.run("INSERT INTO sales VALUES (1, 5), (7, 7)");

        // One combined read fits, and four do not
        Answer once = client.ask("SELECT * FROM first");
        assertThat(rowsRead(once)).isLessThan(1000);
        int limit = 3 * stagesOf(once);
        Client limited = set(client, MAX_STAGES, limit);
        assertThat(rowsRead(limited.ask("SELECT * FROM first"))).isLessThan(1000);

        MaterializedResult expected = client.run(String.join(" UNION ALL ", nCopies(4, BY_KIND)));
        for (String query : List.of(
                "TABLE first UNION ALL TABLE first UNION ALL TABLE first UNION ALL TABLE first",
                "WITH named AS (TABLE first) TABLE named UNION ALL TABLE named UNION ALL TABLE named UNION ALL TABLE named",
                "EXECUTE IMMEDIATE 'TABLE twice UNION ALL TABLE twice'",
                "TABLE twice UNION ALL TABLE second UNION ALL TABLE second")) {
            Answer combined = client.ask(query);
            assertThat(rowsRead(combined)).as(query).isLessThan(1000);
            assertThat(stagesOf(combined)).as(query).isGreaterThan(limit);
            combined.assertSameAs(expected, query);
            limited.ask(query).assertSameAs(expected, query);
        }
    }

    private static Client withStaleView(String schema)
    {
        Client client = Client.inNewSchema(schema);
        client.run("CREATE TABLE sales AS SELECT * FROM (VALUES ('a', 1), ('b', 2)) t(kind, qty)");
        client.createView("mv", BY_KIND);
        client.run("INSERT INTO sales VALUES ('a', 4), ('c', 8)");
        return client.with("query_rewrite_when_stale", "ALWAYS");
    }

    private static Client set(Client client, String property, Object value)
    {
        return new Client(Session.builder(client.session()).setSystemProperty(property, value.toString()).build());
    }

    private static long timeOutOptimizer()
    {
        if (isOptimizing()) {
            throw new TrinoException(OPTIMIZER_TIMEOUT, "injected");
        }
        return 0;
    }

    private static boolean isOptimizing()
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(TrialPlanning.class.getName())));
    }

    private static int stagesOf(Answer answer)
    {
        return info(answer).getStages().orElseThrow().getStages().size();
    }

    private static long rowsRead(Answer answer)
    {
        return info(answer).getQueryStats().getPhysicalInputPositions();
    }

    private static QueryInfo info(Answer answer)
    {
        return runner().getCoordinator().getQueryManager().getFullQueryInfo(answer.queryId());
    }
}
