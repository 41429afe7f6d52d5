package io.trino.server.mv;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.airlift.log.Logger;
import io.trino.server.mv.Client.Answer;
import io.trino.server.mv.choice.Verdicts.Verdict;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

import static com.google.common.collect.Iterables.getOnlyElement;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Compares rewrite on with rewrite off for queries over some of a view's joins, fresh and stale, while changes break and mend the joins.
 * Seeds take their tables for large, small and tiny in turn, since each size is counted in its own way. {@code -Dstar.seeds=200} makes it long.
 */
final class TestStarDifferential
{
    private static final Logger log = Logger.get(TestStarDifferential.class);

    private static final int SEEDS = Integer.getInteger("star.seeds", 3);
    private static final long FIRST_SEED = Long.getLong("star.seed", 1);
    private static final int ROUNDS = Integer.getInteger("star.rounds", 2);
    private static final int QUERIES = 2;
    private static final List<String> SMALL_VIEW_ROWS = List.of("5000", "0", "10");

    private final Multiset<String> outcomes = HashMultiset.create();
    private final List<String> differences = new ArrayList<>();

    @Test
    void testSameAnswers()
    {
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            run(seed);
        }
        log.info("%s", outcomes);
        assertThat(differences).isEmpty();
        assertThat(outcomes.elementSet()).contains("FRESH", "WITH_CHANGES", "EXTRA_TABLE");
    }

    private void run(long seed)
    {
        Client client = Client.inNewSchema("star_differential_" + seed)
                .inOneTask()
                .with("query_rewrite_when_stale", "ALWAYS")
                .with("small_view_rows", SMALL_VIEW_ROWS.get(Math.floorMod(seed, SMALL_VIEW_ROWS.size())));
        StarSchema.createTables(client);
        StarSchema schema = new StarSchema(new Random(seed * 0x9E3779B97F4A7C15L));
        String view = schema.view();
        client.createView("mv", view);
        List<String> history = new ArrayList<>(List.of("seed " + seed, view));
        for (int round = 0; round < ROUNDS; round++) {
            history.add(schema.change());
            client.run(history.getLast());
            compare(client, schema, view, history);
            history.add("REFRESH MATERIALIZED VIEW mv");
            client.with("refresh_policy", "INCREMENTAL").run(history.getLast());
            compare(client, schema, view, history);
        }
        client.run("DROP MATERIALIZED VIEW mv");
    }

    private void compare(Client client, StarSchema schema, String view, List<String> history)
    {
        for (int count = 0; count < QUERIES; count++) {
            String query = schema.query(view);
            try {
                Answer answer = client.ask(query);
                Verdict verdict = getOnlyElement(answer.verdicts());
                outcomes.add(verdict.code());
                assertThat(verdict.code()).isNotEqualTo("ERROR");
                if (verdict.used()) {
                    answer.assertSameAs(client.runOnBaseTables(query), "rows");
                }
            }
            catch (AssertionError | RuntimeException e) {
                differences.add("%s%n%s%n%s".formatted(String.join("\n", history), query, e));
            }
        }
    }
}
