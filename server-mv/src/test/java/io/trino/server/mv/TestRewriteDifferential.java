package io.trino.server.mv;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import io.airlift.log.Logger;
import io.trino.server.mv.Client.Answer;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.testing.MaterializedResult;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static com.google.common.util.concurrent.Futures.getUnchecked;
import static java.util.concurrent.Executors.newFixedThreadPool;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Compares rewrite on with rewrite off for generated pairs of view and query, fresh and stale, under access rules.
 * {@code -Drewrite.pairs=20000} makes it long, and {@code -Drewrite.seed} sets the first seed.
 */
final class TestRewriteDifferential
{
    private static final Logger log = Logger.get(TestRewriteDifferential.class);

    private static final int PAIRS = Integer.getInteger("rewrite.pairs", 150);
    private static final long FIRST_SEED = Long.getLong("rewrite.seed", 1);
    private static final int THREADS = 3;

    // Views share their queries, so that most answers from the base tables are needed several times and computed once
    private static final boolean LONG_RUN = PAIRS >= 2000;
    private static final int VIEWS = LONG_RUN ? 6 : 3;
    private static final int FRESH_QUERIES = LONG_RUN ? 30 : 12;
    private static final int STALE_QUERIES = LONG_RUN ? 8 : 3;
    private static final int PAIRS_PER_SEED = VIEWS * (FRESH_QUERIES + STALE_QUERIES + 2);

    private static final List<String> USERS = List.of("admin", "admin", "admin", "admin", "admin", "row_filtered", "masked", "no_view", "view_filtered");
    private static final List<String> CHANGES = List.of(
            "INSERT INTO sales SELECT id + 10, shop + 1, kind, qty, price, weight, day, at, zoned FROM sales WHERE id %% 3 = %s",
            "DELETE FROM sales WHERE id %% 4 = %s",
            "UPDATE sales SET kind = 'b', qty = qty + 1, price = NULL WHERE id %% 3 = %s",
            "UPDATE shops SET region = 'north', id = id + 1 WHERE id %% 3 = %s");

    private final Multiset<String> outcomes = ConcurrentHashMultiset.create();
    private final Queue<String> differences = new ConcurrentLinkedQueue<>();

    private record Question(String user, String zone, String sql) {}

    @Test
    void testSameAnswers()
    {
        assertSameAnswers("differential", QueryFamily::new, PAIRS);
    }

    @Test
    void testAggregates()
    {
        assertSameAnswers("differential_aggregates", AggregateFamily::new, PAIRS / 3);
    }

    private void assertSameAnswers(String name, Function<Random, Family> families, int pairs)
    {
        try (ExecutorService executor = newFixedThreadPool(THREADS)) {
            List<? extends Future<?>> runs = LongStream.range(0, Math.ceilDiv(pairs, PAIRS_PER_SEED))
                    .mapToObj(index -> executor.submit(() -> run(name, families, FIRST_SEED + index)))
                    .toList();
            runs.forEach(run -> getUnchecked(run));
        }
        assertThat(differences).isEmpty();
        assertThat(outcomes.elementSet()).contains("used FRESH", "used WITH_CHANGES");
        assertThat(rewritten()).isGreaterThan(outcomes.size() / 5);
    }

    private void run(String name, Function<Random, Family> families, long seed)
    {
        Random random = new Random(seed * 0x9E3779B97F4A7C15L);
        Client client = Client.inNewSchema(name + "_" + seed);
        Shop.createTables(client);
        Family family = families.apply(random);
        family.prepare(client);
        List<String> views = Stream.generate(() -> random.nextInt(12) == 0 ? family.query() : family.view()).limit(VIEWS).toList();

        List<Question> questions = questions(random, family, FRESH_QUERIES);
        Map<Question, MaterializedResult> expected = new HashMap<>();
        for (int index = 0; index < VIEWS; index++) {
            client.createView("mv" + index, views.get(index));
            compare(client, seed, index, views.get(index), questions, expected);
            client.run("ALTER MATERIALIZED VIEW mv%s SET PROPERTIES query_rewrite = false".formatted(index));
        }

        client.run(CHANGES.get(random.nextInt(CHANGES.size() - 1)).formatted(random.nextInt(3)));
        client.run(CHANGES.get(random.nextInt(CHANGES.size())).formatted(random.nextInt(3)));
        questions = questions(random, family, STALE_QUERIES);
        expected.clear();
        for (int index = 0; index < VIEWS; index++) {
            client.run("ALTER MATERIALIZED VIEW mv%s SET PROPERTIES query_rewrite = true".formatted(index));
            compare(
                    client.with("query_rewrite_when_stale", "ALWAYS").with("small_view_rows", index % 2 == 0 ? "5000" : "0"),
                    seed,
                    index,
                    views.get(index),
                    questions,
                    expected);
            client.run("DROP MATERIALIZED VIEW mv" + index);
        }
        log.info("%s pairs, %s%% rewritten, %s differences: %s", outcomes.size(), 100 * rewritten() / outcomes.size(), differences.size(), outcomes);
    }

    private static List<Question> questions(Random random, Family family, int count)
    {
        return Stream.generate(() -> new Question(USERS.get(random.nextInt(USERS.size())), random.nextInt(5) == 0 ? "Asia/Tokyo" : "UTC", family.query()))
                .limit(count)
                .toList();
    }

    private void compare(Client client, long seed, int index, String view, List<Question> shared, Map<Question, MaterializedResult> expected)
    {
        List<Question> questions = new ArrayList<>(shared);
        questions.add(new Question("admin", "UTC", view.replace("LIMIT 2", "LIMIT 1")));
        for (Question question : questions) {
            Client asker = client.as(question.user()).inZone(question.zone());
            String description = "seed %s%nview: %s%nquery: %s".formatted(seed, view, question);
            try {
                Answer answer = asker.ask(question.sql());
                Verdict verdict = answer.verdicts().stream()
                        .filter(candidate -> candidate.view().getSchemaTableName().getTableName().equals("mv" + index))
                        .findFirst().orElseThrow();
                outcomes.add((verdict.used() ? "used " : "rejected ") + verdict.code());
                assertThat(verdict.code()).isNotEqualTo("ERROR");
                if (verdict.used()) {
                    answer.assertSameAs(expected.computeIfAbsent(question, _ -> asker.runOnBaseTables(question.sql())), "rows");
                }
                else {
                    // It ran on the base tables, so it is the answer to expect from the other views
                    expected.putIfAbsent(question, answer.result());
                }
            }
            catch (AssertionError | RuntimeException e) {
                log.error(e, "%s", description);
                differences.add(description + "\n" + e);
            }
        }
    }

    private int rewritten()
    {
        return outcomes.entrySet().stream().filter(entry -> entry.getElement().startsWith("used")).mapToInt(Multiset.Entry::getCount).sum();
    }
}
