package io.trino.server.mv;

import com.google.inject.Key;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.server.mv.Client.Answer;
import io.trino.server.mv.catalog.ViewPreparer;
import io.trino.server.mv.choice.Verdicts.Verdict;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.util.concurrent.Futures.getUnchecked;
import static io.trino.server.mv.RewriteServer.runner;
import static io.trino.server.mv.RewriteServer.withClock;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * Enough views for the screen to be used. That it passes whatever matches is checked in every test, by {@link RewriteInOneTaskModule}.
 */
@TestInstance(PER_CLASS)
final class TestManyViews
{
    private static final String TABLE = "CREATE TABLE %s AS SELECT n AS id, n %% 20 AS kind, n %% 7 AS shop, n * 3 AS amount FROM UNNEST(sequence(1, 80)) t(n)";
    private static final String OF_KIND = "SELECT shop, sum(amount) AS total FROM %s WHERE kind = %s GROUP BY shop";

    private Client client;

    @BeforeAll
    void createViews()
    {
        client = Client.inNewSchema("many_views").inOneTask();
        client.run(TABLE.formatted("sales"));
        for (int index = 2; index < 8; index++) {
            client.createView("kind" + index, OF_KIND.formatted("sales", index));
            client.createView("times" + index, "SELECT shop, sum(amount * %s) AS total, count(*) AS n FROM sales GROUP BY shop".formatted(index));
        }
        client.createView("fine", "SELECT shop, id, count(*) AS n FROM sales GROUP BY shop, id");
        client.createView("buckets", "SELECT id % 11 AS bucket, min(amount) AS least FROM sales WHERE id > 30 GROUP BY 1");
        client.createView("top", "SELECT id, amount FROM sales ORDER BY amount DESC LIMIT 9");
        prepareInBackground();
    }

    @Test
    void testPreparedBeforeAnyQuery()
            throws IOException
    {
        client.createView("late", "SELECT kind, min(shop) AS least FROM sales GROUP BY kind");
        prepareInBackground();
        // Planning a view takes loading it
        Path entry = LakeQueryRunner.warehouse(runner()).resolve("lake", "many_views", "late", ".trinoSchema");
        byte[] sound = Files.readAllBytes(entry);
        Files.writeString(entry, "damaged");
        try {
            assertThat(codes(client.assertUses("SELECT max(amount) FROM sales"))).containsEntry("late", "MISSING_AGGREGATE");
        }
        finally {
            Files.write(entry, sound);
        }
        client.run("DROP MATERIALIZED VIEW late");
    }

    @Test
    void testOneAnswers()
    {
        assertThat(codes(client.assertUses("SELECT sum(amount) FROM sales WHERE kind = 5", "kind5")))
                .containsEntry("kind4", "FILTER_NOT_IMPLIED")
                .containsEntry("times4", "MISSING_COLUMN");
        assertThat(codes(client.assertUses("SELECT shop, sum(6 * amount) FROM sales GROUP BY 1 ORDER BY 1 LIMIT 3", "times6")))
                .containsEntry("times4", "MISSING_AGGREGATE");
        client.assertUses("SELECT id FROM sales ORDER BY amount DESC LIMIT 2", "top");
        client.assertUses("SELECT (SELECT sum(amount) FROM sales WHERE kind = 2), (SELECT max(id) FROM sales)", "kind2", "fine");
    }

    @Test
    void testScreenSeesFiltersAndKeysThatCannotServe()
    {
        client.assertUses("SELECT id % 11, min(amount) FROM sales WHERE id >= 31 GROUP BY 1", "buckets");
        assertThat(codes(client.assertUses("SELECT min(amount) FROM sales WHERE id > 40"))).containsEntry("buckets", "MISSING_COLUMN");
    }

    @Test
    void testManyAnswer()
    {
        assertThat(codes(client.assertUses("SELECT count(*) FROM sales", "times2")))
                .containsEntry("times7", "NOT_CHEAPEST")
                .containsEntry("fine", "NOT_CHEAPEST");
    }

    @Test
    void testOnlyAFewThatHoldPartOfTheRangeAreTried()
    {
        Answer answer = client.ask("SELECT sum(amount) FROM sales");
        assertThat(codes(answer).values()).containsOnlyOnce("PARTIAL_RANGE").contains("NOT_TRIED");
        answer.assertSameAs(client.runOnBaseTables("SELECT sum(amount) FROM sales"), "rows");
    }

    @Test
    void testNoViewLosesToAnotherWhenTimeRunsOut()
    {
        String query = "SELECT count(*) FROM sales";
        AtomicLong readings = new AtomicLong();
        withClock(readings::incrementAndGet, () -> assertThat(client.ask(query).viewsUsed()).isNotEmpty());
        // During the search, and while the rewritten plan is optimized
        for (long last : List.of(3L, readings.get() / 8, readings.get() / 2, readings.get() - 1)) {
            AtomicLong left = new AtomicLong(last);
            withClock(
                    () -> left.decrementAndGet() < 0 ? DAYS.toNanos(1000) : 0,
                    () -> assertThat(codes(client.ask(query))).containsEntry("times7", "TIME_LIMIT").doesNotContainValue("NOT_CHEAPEST"));
        }
    }

    @Test
    void testQueryPreparesOnlyTheLikeliest()
    {
        // Neither table has enough views for them to be prepared unasked
        for (String table : List.of("north", "south")) {
            client.run(TABLE.formatted(table));
            IntStream.range(12, 17).forEach(kind -> client.createView(table + kind, OF_KIND.formatted(table, kind)));
        }
        String query = "SELECT (SELECT sum(amount) FROM north WHERE kind = 16), (SELECT sum(amount) FROM south WHERE kind = 15)";
        assertThat(codes(client.assertUses(query, "north16", "south15"))).containsValue("NOT_PREPARED");
        prepareInBackground();
        assertThat(codes(client.assertUses(query, "north16", "south15"))).doesNotContainValue("NOT_PREPARED");
    }

    @Test
    void testExplainShowsNearMisses()
    {
        String query = "SELECT max(amount) FROM sales WHERE shop = 12345";
        assertThat(explain(client, query).split("Materialized views not used:\n")[1].lines())
                .hasSize(6)
                .endsWith("    system.runtime.mv_rewrites has the others")
                .noneMatch(line -> line.contains("12345"))
                .first().asString().startsWith("    lake.many_views.fine: MISSING_AGGREGATE. The query's max(amount)");
        assertThat(explain(client, "(FORMAT JSON) " + query)).doesNotContain("not used");
        assertThat(explain(client, "(TYPE IO) " + query)).doesNotContain("not used");

        client.run(TABLE.formatted("west"));
        client.createView("mv", OF_KIND.formatted("west", 1));
        assertThat(explain(client, "SELECT max(amount) FROM west WHERE kind = 1")).contains("many_views.mv: MISSING_AGGREGATE");
        assertThat(explain(client, "SELECT sum(amount) FROM west WHERE kind = 1")).doesNotContain("not used");
        assertThat(explain(client.as("no_view"), "SELECT max(amount) FROM west WHERE kind = 1")).doesNotContain("not used");
    }

    private static String explain(Client client, String query)
    {
        return (String) client.run("EXPLAIN " + query).getOnlyValue();
    }

    private static Map<String, String> codes(Answer answer)
    {
        return answer.verdicts().stream().collect(toImmutableMap(verdict -> verdict.view().getSchemaTableName().getTableName(), Verdict::code));
    }

    private static void prepareInBackground()
    {
        getUnchecked(runner().getCoordinator().getInstance(Key.get(ViewPreparer.class)).catchUp());
    }
}
