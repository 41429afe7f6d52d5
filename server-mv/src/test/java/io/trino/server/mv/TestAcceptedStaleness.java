package io.trino.server.mv;

import io.trino.Session;
import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.server.mv.Client.Answer;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.spi.security.ViewExpression;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

import static io.trino.server.mv.RewriteServer.runner;
import static java.time.temporal.ChronoUnit.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * A session can accept a view's age, and nothing else.
 */
final class TestAcceptedStaleness
{
    private static final AtomicInteger SCHEMAS = new AtomicInteger();
    private static final String MAX_STALENESS = "query_rewrite_max_staleness";
    private static final String BY_KIND = "SELECT kind, sum(qty) AS total FROM sales GROUP BY kind";
    private static final String TOTAL = "SELECT sum(qty) FROM sales";

    private Client exact;
    private Client lenient;

    @BeforeEach
    void createTable()
    {
        exact = Client.inNewSchema("staleness_" + SCHEMAS.incrementAndGet()).inOneTask();
        lenient = exact.with(MAX_STALENESS, "1h");
        exact.run("CREATE TABLE sales AS SELECT * FROM (VALUES ('a', 1), ('b', 2)) t(kind, qty)");
    }

    @Test
    void testCountsFromTheFirstChange()
    {
        exact.createView("mv", BY_KIND);
        lenient.assertUsedAs("FRESH", TOTAL);
        Instant beforeChange = Instant.now().truncatedTo(MILLIS);
        exact.run("DELETE FROM sales WHERE kind = 'b'");
        Instant afterChange = Instant.now();
        exact.run("INSERT INTO sales VALUES ('c', 4)");
        Duration atLeast = Duration.between(afterChange, Instant.now());

        Answer answer = assertAccepted(lenient, TOTAL, "mv", 3);
        Duration staleness = answer.verdicts().getFirst().staleness().orElseThrow();
        assertThat(staleness).isBetween(atLeast, Duration.between(beforeChange, Instant.now()));
        assertThat(Answer.rows(exact.run("SELECT outcome, reason_code, to_milliseconds(staleness) FROM system.runtime.mv_rewrites WHERE query_id = '%s'"
                .formatted(answer.queryId())))).containsExactly("[USED, STALENESS_ACCEPTED, %s]".formatted(staleness.toMillis()));

        assertExact(exact, TOTAL, "Refresh");
        assertExact(exact.with(MAX_STALENESS, "1ms"), TOTAL, "is behind by");
        exact.with(MAX_STALENESS, "1ms").with("query_rewrite_when_stale", "ALWAYS").assertUsedAs("WITH_CHANGES", TOTAL);
        assertAccepted(lenient.with("query_rewrite_when_stale", "ALWAYS"), TOTAL, "mv", 3);
        assertAccepted(lenient.as("row_filtered"), TOTAL, "mv", 1);
        assertThatThrownBy(() -> exact.run("SET SESSION lake.query_rewrite_max_staleness = 'soon'")).hasMessageContaining("soon");
    }

    @Test
    void testWritesAndNamedVersionsAreExact()
    {
        exact.createView("mv", BY_KIND);
        exact.run("INSERT INTO sales VALUES ('c', 4)");
        Object present = exact.run("SELECT snapshot_id FROM \"sales$refs\" WHERE name = 'main'").getOnlyValue();
        assertExact(lenient, TOTAL + " FOR VERSION AS OF " + present, "named version");
        assertExact(lenient, TOTAL + " FOR VERSION AS OF 'main'", "named version");

        Client writer = new Client(Session.builder(LakeQueryRunner.session()).setSchema(exact.session().getSchema()).build()).with(MAX_STALENESS, "1h");
        writer.assertRejected("STALE", "CREATE TABLE totals (total) AS " + TOTAL);
        writer.assertRejected("STALE", "INSERT INTO totals " + TOTAL);
        writer.assertRejected("STALE", "DELETE FROM totals WHERE total <> (%s)".formatted(TOTAL));
        assertThat(exact.run("TABLE totals").getOnlyColumn()).containsExactly(7L, 7L);
    }

    @Test
    void testOtherChangesAreNotExcused()
    {
        exact.run("CREATE VIEW wanted AS SELECT * FROM sales");
        exact.createView("mv", "SELECT kind, sum(qty) AS total FROM wanted GROUP BY kind");
        exact.run("INSERT INTO sales VALUES ('c', 4)");
        assertAccepted(lenient, TOTAL, "mv", 3);
        exact.run("CREATE OR REPLACE VIEW wanted AS SELECT * FROM sales WHERE qty > 1");
        assertExact(lenient, TOTAL, "has changed");

        exact.createView("mv", BY_KIND);
        exact.run("CREATE OR REPLACE TABLE sales AS SELECT * FROM (VALUES ('a', 8)) t(kind, qty)");
        assertExact(lenient, TOTAL, "was replaced");

        exact.run("REFRESH MATERIALIZED VIEW mv");
        exact.run("DROP TABLE sales");
        exact.run("CREATE TABLE sales AS SELECT * FROM (VALUES ('a', 16)) t(kind, qty)");
        assertExact(lenient, TOTAL, "was replaced");

        exact.run("REFRESH MATERIALIZED VIEW mv");
        exact.run("INSERT INTO sales VALUES ('c', 4)");
        assertAccepted(lenient.as("other"), TOTAL, "mv", 16);
        runner().getAccessControl().rowFilter(table("sales"), "admin", ViewExpression.builder().expression("kind = 'a'").build());
        assertExact(lenient.as("other"), TOTAL, "access rule");
    }

    @Test
    void testRowFilterReadsItsTablesAsTheyAre()
    {
        exact.run("CREATE TABLE grants AS SELECT * FROM (VALUES 'a', 'b') t(allowed)");
        exact.createView("mv", "SELECT DISTINCT allowed FROM grants");
        ViewExpression filter = ViewExpression.builder()
                .catalog("lake")
                .schema(exact.session().getSchema().orElseThrow())
                .expression("kind IN (SELECT allowed FROM grants)")
                .build();
        runner().getAccessControl().rowFilter(table("sales"), "guest", filter);
        lenient.as("guest").assertUsedAs("FRESH", TOTAL);
        exact.run("DELETE FROM grants WHERE allowed = 'b'");
        assertExact(lenient.as("guest"), TOTAL, "row filter");
        assertAccepted(lenient.as("guest"), "SELECT count(DISTINCT allowed) FROM grants", "mv", 2);
    }

    @Test
    void testPartOfARangeMayLackOnlyAppends()
    {
        exact.createView("mv", "SELECT kind, count(*) AS n FROM sales WHERE qty < 2 GROUP BY kind");
        exact.run("INSERT INTO sales VALUES ('a', 1)");
        assertAccepted(lenient, "SELECT count(*) FROM sales", "mv", 2);
        exact.run("UPDATE sales SET qty = 5");
        assertExact(lenient, "SELECT count(*) FROM sales", "may have moved");
    }

    @Test
    void testAppendCanReplaceARow()
    {
        exact.run("INSERT INTO sales VALUES ('c', 1), ('d', 1)");
        List<String> latest = List.of(
                "sales s WHERE NOT EXISTS (SELECT 1 FROM sales later WHERE later.kind = s.kind AND later.qty > s.qty)",
                "sales s LEFT JOIN sales later ON later.kind = s.kind AND later.qty > s.qty WHERE later.kind IS NULL");
        for (String rows : latest) {
            exact.createView("mv", "SELECT s.kind, count(*) AS n FROM %s AND s.qty < 2 GROUP BY 1".formatted(rows));
            exact.assertUsedAs("PARTIAL_RANGE", "SELECT count(*) FROM " + rows);
            exact.run("INSERT INTO sales SELECT min(s.kind), 5 FROM %s AND s.qty < 2".formatted(rows));
            assertExact(lenient, "SELECT count(*) FROM " + rows, "move rows out of its range");
        }

        exact.run("CREATE TABLE kinds AS SELECT * FROM (VALUES ('a', 1)) t(kind, grade)");
        exact.createView("mv", "SELECT grade, count(*) AS n FROM sales LEFT JOIN kinds USING (kind) WHERE qty < 2 GROUP BY 1");
        exact.run("INSERT INTO sales VALUES ('a', 1)");
        assertAccepted(lenient, "SELECT count(*) FROM sales LEFT JOIN kinds USING (kind)", "mv", 6);
    }

    @Test
    void testDeletedRowThatRoundsIntoTheNextPeriod()
    {
        String july = "SELECT count(*) FILTER (WHERE month(CAST(at AS TIMESTAMP)) = 7) FROM rides";
        String beforeLastSecond = "SELECT count(*) FROM rides WHERE at <= TIMESTAMP '2025-07-31 23:59:59'";
        // The delete drops the row's file. Without the record of late times, only the bounds of files tell where they can be
        for (String hasRecord : List.of("true", "false")) {
            exact.run("""
                    CREATE OR REPLACE TABLE rides WITH (partitioning = ARRAY['day(at)']) AS
                    SELECT * FROM (VALUES TIMESTAMP '2025-07-10 12:00:00', TIMESTAMP '2025-07-31 23:59:59.999700') t(at)""");
            exact.with("operator_state_enabled", hasRecord).createView("mv", "SELECT date(at) AS day, count(*) AS n FROM rides GROUP BY 1");
            exact.run("DELETE FROM rides WHERE at >= DATE '2025-07-20'");

            // Both were 1 before the delete too
            assertThat(lenient.run(july).getOnlyValue()).as("with record: %s", hasRecord).isEqualTo(1L);
            assertThat(lenient.run(beforeLastSecond).getOnlyValue()).as("with record: %s", hasRecord).isEqualTo(1L);
            assertAccepted(lenient, "SELECT count(*) FILTER (WHERE year(CAST(at AS TIMESTAMP)) = 2025) FROM rides", "mv", 2);
        }
    }

    @Test
    void testViewOverAView()
    {
        exact.createView("lower", BY_KIND);
        exact.createView("upper", "SELECT max(total) AS most FROM lower");
        exact.run("INSERT INTO sales VALUES ('c', 4)");
        assertAccepted(lenient, "SELECT max(total) FROM (%s)".formatted(BY_KIND), "upper", 2);

        exact.run("REFRESH MATERIALIZED VIEW lower");
        assertAccepted(lenient, "SELECT max(total) FROM lower", "upper", 2);
        exact.run("CREATE OR REPLACE TABLE sales AS SELECT * FROM (VALUES ('a', 8)) t(kind, qty)");
        assertExact(lenient, "SELECT max(total) FROM lower", "was replaced");
        exact.run("REFRESH MATERIALIZED VIEW lower");
        assertExact(lenient, "SELECT max(total) FROM lower", "was replaced");
    }

    private QualifiedObjectName table(String name)
    {
        return new QualifiedObjectName("lake", exact.session().getSchema().orElseThrow(), name);
    }

    private static Answer assertAccepted(Client client, String sql, String view, long value)
    {
        Answer answer = client.ask(sql);
        assertThat(answer.viewsUsed()).as("%s", answer.verdicts()).containsExactly(view);
        assertThat(answer.verdicts()).filteredOn(Verdict::used).extracting(Verdict::code).containsExactly("STALENESS_ACCEPTED");
        assertThat(answer.result().getOnlyValue()).isEqualTo(value);
        return answer;
    }

    private static void assertExact(Client client, String sql, String reason)
    {
        Answer answer = client.assertRejected("STALE", sql);
        assertThat(answer.verdicts().getFirst().reason()).contains(reason);
        answer.assertSameAs(client.runOnBaseTables(sql), sql);
    }
}
