package io.trino.server.mv;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import io.airlift.log.Logger;
import io.trino.server.mv.Client.Answer;
import io.trino.server.mv.choice.Verdicts.Verdict;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.stream.LongStream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static com.google.common.util.concurrent.Futures.getUnchecked;
import static java.util.concurrent.Executors.newFixedThreadPool;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Compares rewrite on with rewrite off for {@link TimeFamily}: fresh, stale after awkward times have come, and refreshed with those.
 * It takes {@code -Drewrite.pairs} and {@code -Drewrite.seed} as {@link TestRewriteDifferential} does.
 */
final class TestTimeDifferential
{
    private static final Logger log = Logger.get(TestTimeDifferential.class);
    private static final int PAIRS = Integer.getInteger("rewrite.pairs", 24);
    private static final long FIRST_SEED = Long.getLong("rewrite.seed", 1);
    private static final int THREADS = 2;
    private static final int FRESH_QUERIES = 2;
    private static final int STALE_QUERIES = 2;
    private static final int REFRESHED_QUERIES = 8;

    private final Multiset<String> outcomes = ConcurrentHashMultiset.create();
    private final Queue<String> differences = new ConcurrentLinkedQueue<>();

    @Test
    void testSameAnswers()
    {
        try (ExecutorService executor = newFixedThreadPool(THREADS)) {
            List<? extends Future<?>> runs = LongStream.range(0, Math.ceilDiv(PAIRS, FRESH_QUERIES + STALE_QUERIES + REFRESHED_QUERIES))
                    .mapToObj(index -> executor.submit(() -> run(FIRST_SEED + index)))
                    .toList();
            runs.forEach(run -> getUnchecked(run));
        }

        assertThat(differences).isEmpty();
        assertThat(outcomes.elementSet()).contains("used PARTIAL_RANGE", "used WITH_CHANGES");
    }

    private void run(long seed)
    {
        Random random = new Random(seed * 0x9E3779B97F4A7C15L);
        TimeFamily family = new TimeFamily(random);
        Client client = Client.inNewSchema("time_differential_" + seed).inZone(family.zone()).inOneTask();
        List<String> awkward = new ArrayList<>(TimeFamily.AWKWARD_TIMES);
        Collections.shuffle(awkward, random);
        String view = family.view();
        String description = "seed %s in %s%nview: %s".formatted(seed, family.zone(), view);

        Rides.createTable(client);
        Rides.insert(client, awkward.subList(0, 2).toArray(String[]::new));
        client.createView("mv", view);
        compare(client, family, FRESH_QUERIES, description);

        Rides.insert(client, awkward.subList(2, awkward.size()).toArray(String[]::new));
        if (random.nextBoolean()) {
            client.run("DELETE FROM rides WHERE at = TIMESTAMP '%s' OR minutes = 7".formatted(awkward.getFirst()));
        }
        compare(client.with("query_rewrite_when_stale", "ALWAYS"), family, STALE_QUERIES, description);

        client.with("refresh_policy", "INCREMENTAL").with("small_view_rows", random.nextBoolean() ? "5000" : "0").run("REFRESH MATERIALIZED VIEW mv");
        compare(client, family, REFRESHED_QUERIES - 1, description);
        compare(client.inZone("Asia/Tokyo"), family, 1, description);
        log.info("%s pairs, %s differences: %s", outcomes.size(), differences.size(), outcomes);
    }

    private void compare(Client client, TimeFamily family, int count, String description)
    {
        for (int index = 0; index < count; index++) {
            String query = family.query();
            try {
                Answer answer = client.ask(query);
                Verdict verdict = getOnlyElement(answer.verdicts());
                outcomes.add((verdict.used() ? "used " : "rejected ") + verdict.code());
                assertThat(verdict.code()).isNotEqualTo("ERROR");
                if (verdict.used()) {
                    answer.assertSameAs(client.runOnBaseTables(query), "rows");
                }
            }
            catch (AssertionError | RuntimeException e) {
                String pair = "%s%nquery in %s: %s".formatted(description, client.session().getTimeZoneKey(), query);
                log.error(e, "%s", pair);
                differences.add(pair);
            }
        }
    }
}
