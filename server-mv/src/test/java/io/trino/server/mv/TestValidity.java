package io.trino.server.mv;

import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.server.mv.Client.Answer;
import io.trino.spi.security.ViewExpression;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

import static io.trino.server.mv.RewriteServer.runner;
import static io.trino.server.mv.RewriteServer.withClock;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A matching view is used only if it holds what the query would read, and nothing that goes wrong reaches the query.
 */
final class TestValidity
{
    private static final AtomicInteger SCHEMAS = new AtomicInteger();
    private static final String BY_KIND = "SELECT kind, sum(qty) AS total FROM sales GROUP BY kind";
    private static final String TOTAL = "SELECT sum(qty) FROM sales";

    private Client client;

    @BeforeEach
    void createTable()
    {
        client = Client.inNewSchema("validity_" + SCHEMAS.incrementAndGet());
        client.run("CREATE TABLE sales AS SELECT * FROM (VALUES ('a', 1, TIMESTAMP '2026-01-01 20:00:00'), ('b', 2, NULL)) t(kind, qty, at)");
    }

    @Test
    void testFilterNewlyPutOnTheOwner()
    {
        client.createView("mv", BY_KIND);
        Client other = client.as("other");
        other.assertUses(TOTAL, "mv");
        QualifiedObjectName sales = new QualifiedObjectName("lake", client.session().getSchema().orElseThrow(), "sales");
        runner().getAccessControl().rowFilter(sales, "admin", ViewExpression.builder().expression("kind = 'a'").build());
        other.assertRejected("STALE", TOTAL);
    }

    @Test
    void testFilterNewlyPutOnTheOwnerOfARollingWindow()
    {
        client.createView("mv", "SELECT qty FROM sales WHERE at > localtimestamp - INTERVAL '100' YEAR");
        Client other = client.as("other");
        other.assertUses("SELECT qty FROM sales", "mv");
        QualifiedObjectName sales = new QualifiedObjectName("lake", client.session().getSchema().orElseThrow(), "sales");
        runner().getAccessControl().rowFilter(sales, "admin", ViewExpression.builder().expression("kind = 'a'").build());
        other.assertRejected("STALE", "SELECT qty FROM sales");
    }

    @Test
    void testSwitches()
    {
        client.run("CREATE MATERIALIZED VIEW mv WITH (query_rewrite = false) AS " + BY_KIND);
        client.assertRejected("DISABLED", TOTAL);
        client.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES query_rewrite = true");
        client.assertRejected("NOT_REFRESHED", TOTAL);
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertUses(TOTAL, "mv");
        assertThat(client.with("query_rewrite", "false").ask(TOTAL).verdicts()).isEmpty();
    }

    @Test
    void testStoredRowIsCastBackOnlyWhileItHasTheSameFields()
    {
        client.run("CREATE TABLE shapes AS SELECT CAST(ROW(1, 2) AS row(a integer, b integer)) AS r, REAL '0.1' AS level, 1.50 AS price");
        client.createView("mv", "SELECT r, level, price FROM shapes");
        client.run("ALTER TABLE shapes ALTER COLUMN price SET DATA TYPE decimal(12, 2)");
        client.run("ALTER TABLE shapes ALTER COLUMN r.a SET DATA TYPE bigint");
        client.run("ALTER TABLE shapes ALTER COLUMN level SET DATA TYPE double");
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertUses("SELECT r, level, price FROM shapes", "mv");

        client.run("CREATE OR REPLACE TABLE shapes AS SELECT CAST(ROW(20, 10) AS row(b integer, a integer)) AS r, REAL '0.1' AS level, 1.50 AS price");
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertRejected("STALE", "SELECT r, level FROM shapes");
    }

    @Test
    void testColumnsUnderAStarArePairedAsTheRefreshPairedThem()
    {
        client.run("CREATE TABLE kinds AS SELECT 'a' AS name, 'north' AS region");
        client.createView("mv", "SELECT s.*, k.region FROM sales s JOIN kinds k ON kind = name");
        client.run("ALTER TABLE sales ADD COLUMN note varchar");
        client.run("UPDATE sales SET note = 'gift'");
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertRejected("MISSING_COLUMN", "SELECT note FROM sales JOIN kinds ON kind = name");
        client.assertUses("SELECT qty, region FROM sales JOIN kinds ON kind = name", "mv");

        client.run("CREATE OR REPLACE TABLE sales AS SELECT at, note, qty, kind FROM sales");
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertUses("SELECT kind, qty, at, region FROM sales JOIN kinds ON kind = name", "mv");
    }

    @Test
    void testOnlyListedSchemas()
            throws IOException
    {
        Map<String, String> properties = new HashMap<>(
                LakeQueryRunner.embeddedCatalog(Files.createDirectories(LakeQueryRunner.warehouse(runner()).resolve("limited"))));
        properties.put("mv.rewrite.schemas", "Fast, other");
        runner().createCatalog("limited", "iceberg_mv", properties);
        client.run("CREATE SCHEMA limited.fast");
        client.run("CREATE SCHEMA limited.slow");
        client.run("CREATE TABLE limited.slow.t AS SELECT 1 AS n");
        client.createView("limited.slow.mv", "SELECT sum(n) AS total FROM limited.slow.t");
        client.assertRejected("SCHEMA_EXCLUDED", "SELECT sum(n) FROM limited.slow.t");
        client.run("ALTER MATERIALIZED VIEW limited.slow.mv RENAME TO limited.fast.mv");
        assertThat(client.ask("SELECT sum(n) FROM limited.slow.t").viewsUsed()).containsExactly("mv");
    }

    @Test
    void testSnapshots()
    {
        String versioned = TOTAL + " FOR VERSION AS OF ";
        Object first = currentSnapshot();
        client.run("INSERT INTO sales VALUES ('a', 4, NULL)");
        Object refreshed = currentSnapshot();
        client.createView("mv", "GRACE PERIOD INTERVAL '1' DAY", BY_KIND);
        client.run("ALTER TABLE sales EXECUTE optimize");
        client.assertUses(TOTAL, "mv");
        client.assertRejected("OTHER_SNAPSHOT", versioned + first);

        client.run("INSERT INTO sales VALUES ('a', 8, NULL)");
        assertThat(client.assertRejected("STALE", TOTAL).result().getOnlyValue()).isEqualTo(15L);
        client.assertUses("SELECT (%s) - (%s)".formatted(TOTAL, versioned + refreshed), "mv");
    }

    @Test
    void testViewOfAPinnedSnapshotAnswersNothing()
    {
        client.createView("mv", "SELECT kind, count(*) AS n FROM sales FOR VERSION AS OF %s GROUP BY kind".formatted(currentSnapshot()));
        client.run("INSERT INTO sales VALUES ('a', 4, NULL)");
        client.assertRejected("UNTRACKED", "SELECT count(*) FROM sales WHERE kind = 'a'");
    }

    @Test
    void testStaleViewIsCombinedWithTheChange()
    {
        client.createView("mv", "WHEN STALE FAIL", BY_KIND);
        client.run("INSERT INTO sales VALUES ('a', 4, NULL), ('c', 8, NULL)");
        client.run("DELETE FROM sales WHERE kind = 'b'");
        Client eager = client.with("query_rewrite_when_stale", "ALWAYS");
        eager.assertUsedAs("WITH_CHANGES", BY_KIND);
        eager.assertUsedAs("WITH_CHANGES", "SELECT avg(qty) FROM sales");
        eager.as("row_filtered").assertRejected("STALE", TOTAL);
        eager.as("masked").assertUses(TOTAL);
        eager.as("no_view").assertUsedAs("WITH_CHANGES", TOTAL);
    }

    @Test
    void testOnlyTheAggregatesThatAreReadCatchUp()
    {
        client.createView("mv", "SELECT kind, sum(qty) AS total, max(qty) AS most FROM sales GROUP BY kind");
        client.run("DELETE FROM sales WHERE qty = 2");
        Client eager = client.with("query_rewrite_when_stale", "ALWAYS");
        eager.assertUsedAs("WITH_CHANGES", TOTAL);
        eager.assertUsedAs("WITH_CHANGES", "SELECT max(qty) FROM sales WHERE kind = 'a'");
        assertThat((String) eager.run("EXPLAIN " + TOTAL).getOnlyValue()).contains("change").doesNotContain("max(");
    }

    @Test
    void testStaleGroupingSets()
    {
        String view = "SELECT kind, count(*) AS n, grouping(kind) AS level FROM sales GROUP BY ROLLUP (kind)";
        client.createView("mv", view);
        client.run("INSERT INTO sales VALUES ('c', 8, NULL)");
        client.with("query_rewrite_when_stale", "ALWAYS").assertUsedAs("WITH_CHANGES", "SELECT n FROM (%s) WHERE level = 0".formatted(view));
    }

    @Test
    void testStaleViewOfALargeTableIsUsedUnasked()
    {
        client.run("INSERT INTO sales SELECT 'k' || CAST(n % 5 AS varchar), 1, NULL FROM TABLE(sequence(1, 500000)) t(n)");
        client.createView("mv", BY_KIND);
        client.run("INSERT INTO sales VALUES ('a', 4, NULL)");
        client.assertUsedAs("WITH_CHANGES", TOTAL);
        client.with("query_rewrite_when_stale", "NEVER").assertRejected("STALE", TOTAL);
    }

    @Test
    void testStaleViewRaisesNoErrorOfItsOwn()
    {
        client.createView("mv", "SELECT kind, sum(qty) AS total, sum(10 / qty) AS shares FROM sales GROUP BY kind");
        client.run("INSERT INTO sales VALUES ('a', 0, NULL)");
        assertThat(client.with("query_rewrite_when_stale", "ALWAYS").assertRejected("STALE", TOTAL).result().getOnlyValue()).isEqualTo(3L);
    }

    @Test
    void testUnitFromAColumnCanFail()
    {
        client.run("CREATE TABLE periods AS SELECT varchar 'month' AS unit, DATE '2026-02-03' AS day");
        client.createView("by_unit", "SELECT date_trunc(unit, DATE '2026-02-03') AS start, count(*) AS n FROM periods GROUP BY 1");
        client.run("INSERT INTO periods VALUES ('never', NULL)");
        Client eager = client.with("query_rewrite_when_stale", "ALWAYS");
        eager.assertRejected("STALE", "SELECT count(*) FROM periods");

        client.createView("by_month", "SELECT date_trunc('month', day) AS start, count(*) AS n FROM periods GROUP BY 1");
        client.run("INSERT INTO periods VALUES ('never', NULL)");
        eager.assertUses("SELECT count(*) FROM periods", "by_month");
    }

    @Test
    void testCountFromAColumnCanFail()
    {
        client.run("CREATE TABLE picks AS SELECT 1 AS n");
        client.createView("best", "SELECT n, max_by(n, n, n) AS best, count(*) AS picks FROM picks GROUP BY n");
        client.run("INSERT INTO picks VALUES -1");
        assertThat(client.with("query_rewrite_when_stale", "ALWAYS").assertRejected("STALE", "SELECT count(*) FROM picks").result().getOnlyValue())
                .isEqualTo(2L);
    }

    @Test
    void testOverflowThatTheQueryWouldNotMeet()
    {
        Client eager = client.with("query_rewrite_when_stale", "ALWAYS");
        String view = "SELECT kind, sum(qty * qty) AS squares, sum(cents) AS cents, count(*) AS n FROM ledger WHERE qty > 0 GROUP BY kind";
        String count = "SELECT count(*) FROM ledger WHERE qty > 0";
        client.run("CREATE TABLE ledger AS SELECT * FROM (VALUES ('a', 1, BIGINT '5'), ('b', 2, 7)) t(kind, qty, cents)");
        client.createView("mv", view);

        // The bounds of the columns show that nothing overflows
        client.run("INSERT INTO ledger VALUES ('a', 40000, 1000000000000), ('a', -3, 1)");
        eager.assertUsedAs("WITH_CHANGES", count);

        client.run("INSERT INTO ledger VALUES ('b', 1, 9223372036854775807)");
        eager.assertRejected("STALE", count);
        eager.assertRejected("STALE", "SELECT * FROM (%s) WHERE kind = 'a'".formatted(view));
        eager.assertRejected("STALE", "SELECT * FROM (%s) JOIN (VALUES 'a') t(kind) USING (kind)".formatted(view));

        client.run("DELETE FROM ledger WHERE kind = 'b' AND qty = 1");
        client.run("INSERT INTO ledger VALUES ('c', -50000, 1)");
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertRejected("PARTIAL_RANGE_UNSAFE", "SELECT sum(l.qty * l.qty) FROM ledger l JOIN sales USING (kind)");
    }

    @Test
    void testQuerysOwnExpressionsMeetNoOtherRows()
    {
        client.run("INSERT INTO sales VALUES ('c', 0, NULL)");
        client.run("CREATE TABLE kinds AS SELECT * FROM (VALUES 'a', 'b') t(name)");
        client.createView("mv", "SELECT kind, qty, count(*) AS n FROM sales GROUP BY 1, 2");
        client.assertUses("SELECT count(*) FROM sales, kinds WHERE 10 / qty > 1 AND kind = name", "mv");

        client.run("DELETE FROM sales WHERE qty = 0");
        client.with("query_rewrite_when_stale", "ALWAYS").assertUsedAs("WITH_CHANGES", "SELECT count(*) FROM sales WHERE 10 / qty > 1");

        String latest = "SELECT kind, qty FROM (SELECT *, row_number() OVER (PARTITION BY kind ORDER BY qty) AS n FROM sales) WHERE n = 1";
        client.run("DROP MATERIALIZED VIEW mv");
        client.run("INSERT INTO sales VALUES ('c', 0, NULL)");
        client.createView("latest", latest);
        client.run("DELETE FROM sales WHERE qty = 0");
        client.with("query_rewrite_when_stale", "ALWAYS").assertUsedAs("WITH_CHANGES", "SELECT kind FROM (%s) WHERE 10 / qty > 1".formatted(latest));
    }

    @Test
    void testGuardInTheQueryIsKept()
    {
        client.createView("mv", "SELECT qty, 10 / qty AS share FROM sales");
        client.createView("mv2", "SELECT qty, 10 / qty AS share FROM sales WHERE qty > 0");
        client.assertUses("SELECT qty, try(10 / qty) FROM sales", "mv");
        client.run("INSERT INTO sales VALUES ('a', 0, NULL)");
        client.run("REFRESH MATERIALIZED VIEW mv2");
        client.with("query_rewrite_when_stale", "ALWAYS").assertUses("SELECT qty, try(10 / qty) FROM sales");
    }

    @Test
    void testQueryOfTheWholeViewMeetsTheSameErrors()
    {
        String view = "SELECT kind, sum(10 / qty) AS shares FROM sales GROUP BY kind";
        client.createView("mv", view);
        client.run("INSERT INTO sales VALUES ('a', 5, NULL)");
        client.with("query_rewrite_when_stale", "ALWAYS").assertUsedAs("WITH_CHANGES", view);
    }

    @Test
    void testAverageOfLargeIntegers()
    {
        client.run("CREATE TABLE ticks AS SELECT n % 2 AS lane, BIGINT '4611686018427387904' AS nanos FROM UNNEST(sequence(1, 8)) t(n)");
        client.createView("mv", "SELECT nanos, count(*) AS ticks FROM ticks GROUP BY nanos");
        client.assertUses("SELECT avg(nanos) FROM ticks", "mv");
        client.createView("mv", "SELECT lane, avg(nanos) AS mean FROM ticks GROUP BY lane");
        client.assertUses("SELECT avg(nanos) FROM ticks", "mv");
    }

    @Test
    void testNamesThatChangeTheirMeaning()
    {
        client.run("CREATE VIEW wanted AS SELECT * FROM sales WHERE qty > 1");
        client.createView("mv", "SELECT kind, sum(qty) AS total FROM wanted GROUP BY kind");
        client.run("CREATE OR REPLACE VIEW wanted AS SELECT * FROM sales WHERE qty < 2");
        client.assertRejected("STALE", "SELECT sum(qty) FROM wanted");

        client.createView("mv", BY_KIND);
        client.assertUses(TOTAL, "mv");
        client.run("ALTER TABLE sales DROP COLUMN qty");
        client.run("ALTER TABLE sales ADD COLUMN qty integer");
        assertThat(client.assertRejected("STALE", TOTAL).result().getOnlyValue()).isNull();
    }

    @Test
    void testViewOverAView()
    {
        client.createView("lower", "WITH (query_rewrite = false)", BY_KIND);
        client.createView("upper", "SELECT max(total) AS most FROM lower");
        client.assertUses("SELECT max(total) FROM lower", "upper");
        client.run("INSERT INTO sales VALUES ('a', 4, NULL)");
        client.run("REFRESH MATERIALIZED VIEW lower");
        assertThat(client.assertUses("SELECT max(total) FROM lower").result().getOnlyValue()).isEqualTo(5L);
    }

    @Test
    void testViewOverAViewAnswersForTheTablesUnderneath()
    {
        String most = "SELECT max(total) FROM (%s)".formatted(BY_KIND);
        client.createView("lower", BY_KIND);
        client.createView("upper", "SELECT max(total) AS most, sum(total) AS total FROM lower");
        client.assertUses(most, "upper");
        client.assertUses("SELECT (%s), (SELECT min(total) FROM (%s))".formatted(TOTAL, BY_KIND), "upper", "lower");

        client.run("INSERT INTO sales VALUES ('a', 4, NULL)");
        client.assertUses(most);
        client.run("REFRESH MATERIALIZED VIEW lower");
        client.assertUses(most, "lower");
    }

    @Test
    void testQuerysOwnFunctionIsNotTheViews()
    {
        client.createView("mv", "SELECT sum(abs(qty)) AS total FROM sales");
        client.assertRejected("MISSING_AGGREGATE", "WITH FUNCTION abs(n integer) RETURNS integer RETURN -n SELECT sum(abs(qty)) FROM sales");
        client.assertUses("SELECT sum(abs(qty)) FROM sales", "mv");
    }

    @Test
    void testViewPartitionedByNullAndEmptyText()
    {
        client.run("INSERT INTO sales VALUES (NULL, 4, NULL), ('', 8, NULL)");
        client.createView("mv", "WITH (partitioning = ARRAY['kind'])", BY_KIND);
        client.assertUses(TOTAL + " WHERE kind IN ('a', 'b')", "mv");
    }

    @Test
    void testRowsThatAreNotJustTheQuerys()
    {
        client.createView("mv", "WITH (expectations = ARRAY['total > 1 ON VIOLATION DROP ROW'])", BY_KIND);
        client.assertRejected("DROPS_ROWS", TOTAL);
        client.createView("mv", "SELECT qty FROM sales WHERE at < localtimestamp AND random() < 2");
        client.assertRejected("UNTRACKED", "SELECT qty FROM sales WHERE at < localtimestamp");
        client.createView("mv", "SELECT qty, current_user AS who FROM sales");
        client.as("other").assertRejected("SESSION_DEPENDENT", "SELECT qty, current_user FROM sales");
        client.as("row_filtered").createView("mv", BY_KIND);
        client.assertRejected("ACCESS_POLICY", TOTAL);
    }

    @Test
    void testTimeZone()
    {
        String zoned = "SELECT to_unixtime(CAST(at AS timestamp with time zone)) AS seconds FROM sales";
        client.inZone("Asia/Tokyo").createView("mv", zoned);
        client.inZone("Asia/Tokyo").assertUses(zoned, "mv");
        client.assertRejected("SESSION_DEPENDENT", zoned);
        client.createView("mv", BY_KIND);
        client.inZone("Asia/Tokyo").assertUses(TOTAL, "mv");
    }

    @Test
    void testCheapestSourceWins()
    {
        client.run("CREATE TABLE events WITH (partitioning = ARRAY['part']) AS SELECT n % 10 AS part, n AS id FROM TABLE(sequence(1, 2000)) t(n)");
        client.createView("fine", "SELECT part, id, count(*) AS n FROM events GROUP BY 1, 2");
        client.assertUses("SELECT count(*) FROM events", "fine");
        client.assertRejected("BASE_TABLES_CHEAPER", "SELECT id, count(*) FROM events WHERE part = 3 GROUP BY part, id");
        client.createView("coarse", "SELECT part, count(*) AS n FROM events GROUP BY 1");
        client.assertUses("SELECT count(*) FROM events", "coarse");
        client.createView("split", "WITH (partitioning = ARRAY['part'])", "SELECT part, id, count(*) AS n FROM events GROUP BY 1, 2");
        client.assertUses("SELECT max(id) FROM events WHERE part = 3", "split");
        client.assertUses("SELECT * FROM (SELECT count(*) FROM events), (SELECT max(id) FROM events WHERE part = 3)", "coarse", "split");
    }

    @Test
    void testCommitsDuringPlanning()
    {
        client.createView("mv", BY_KIND);
        withClock(once(() -> {
            client.run("INSERT INTO sales VALUES ('a', 4, NULL)");
            client.run("REFRESH MATERIALIZED VIEW mv");
        }), () -> assertThat(client.assertRejected("STALE", TOTAL).result().getOnlyValue()).isEqualTo(3L));
        withClock(once(() -> client.run("INSERT INTO sales VALUES ('a', 8, NULL)")), () -> {
            Answer answer = client.ask(TOTAL);
            assertThat(answer.viewsUsed()).containsExactly("mv");
            assertThat(answer.result().getOnlyValue()).isEqualTo(7L);
        });
    }

    @Test
    void testViewThatCannotBeLoaded()
            throws IOException
    {
        client.createView("mv", BY_KIND);
        // Another cluster's commit, of which this one hears only when it loads the view
        Path entry = LakeQueryRunner.warehouse(runner()).resolve("lake", client.session().getSchema().orElseThrow(), "mv", ".trinoSchema");
        Files.writeString(entry, "damaged");
        assertThat(client.assertRejected("DAMAGED", TOTAL).result().getOnlyValue()).isEqualTo(3L);
        Files.delete(entry);
    }

    @Test
    void testFaultAndTimeLimit()
    {
        client.createView("mv", BY_KIND);
        AtomicLong readings = new AtomicLong();
        withClock(
                () -> {
                    if (readings.incrementAndGet() > 1) {
                        throw new IllegalStateException("injected");
                    }
                    return 0;
                },
                () -> assertThat(client.assertRejected("ERROR", TOTAL).result().getOnlyValue()).isEqualTo(3L));
        withClock(
                () -> readings.addAndGet(SECONDS.toNanos(1)),
                () -> assertThat(client.assertRejected("TIME_LIMIT", TOTAL).result().getOnlyValue()).isEqualTo(3L));
    }

    @Test
    void testExpressionThatDoublesAtEachLevel()
    {
        client.createView("mv", BY_KIND);
        String doubling = IntStream.range(0, 30)
                .boxed()
                .reduce(BY_KIND, (inner, _) -> "SELECT kind, total + total AS total FROM (" + inner + ")", (left, _) -> left);
        assertThat(client.ask("EXPLAIN (TYPE LOGICAL) " + doubling).verdicts()).singleElement().matches(verdict -> !verdict.code().equals("ERROR"));
    }

    private Object currentSnapshot()
    {
        return client.run("SELECT snapshot_id FROM \"sales$refs\" WHERE name = 'main'").getOnlyValue();
    }

    // The first reading comes after the query's analysis, and before any view is looked at
    private static LongSupplier once(Runnable action)
    {
        AtomicBoolean done = new AtomicBoolean();
        return () -> {
            if (!done.getAndSet(true)) {
                action.run();
            }
            return 0;
        };
    }
}
