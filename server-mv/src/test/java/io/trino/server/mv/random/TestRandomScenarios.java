package io.trino.server.mv.random;

import io.airlift.log.Logger;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

import static com.google.common.base.Throwables.getStackTraceAsString;
import static com.google.common.util.concurrent.Futures.getUnchecked;
import static io.trino.server.mv.random.Report.NOT_REWRITTEN;
import static io.trino.server.mv.random.Report.REFRESHES;
import static io.trino.server.mv.random.Report.REWRITES;
import static java.util.concurrent.Executors.newFixedThreadPool;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Checks refreshes, freshness and rewrites against plain queries, while rows and schemas change at random.
 * Seeds count up from {@code -Dscenarios.seed}, until there have been {@code -Dscenarios.length} refreshes that had a change
 * to apply and as many queries that used a view, or until {@code -Dscenarios.seeds} of them have run.
 */
final class TestRandomScenarios
{
    private static final Logger log = Logger.get(TestRandomScenarios.class);

    private static final long FIRST_SEED = Long.getLong("scenarios.seed", 1);
    private static final int LENGTH = Integer.getInteger("scenarios.length", 20);
    private static final int MAX_SEEDS = Integer.getInteger("scenarios.seeds", Math.max(2, LENGTH / 10));
    private static final int ROUNDS = Integer.getInteger("scenarios.rounds", LENGTH > 1000 ? 10 : 3);
    private static final int THREADS = Integer.getInteger("scenarios.threads", 2);

    private final Report report = new Report();
    private final AtomicLong nextSeed = new AtomicLong(FIRST_SEED);

    @Test
    void testViewsGiveWhatTheirQueriesGive()
            throws Exception
    {
        try (Server server = new Server(); ExecutorService executor = newFixedThreadPool(THREADS)) {
            List<? extends Future<?>> runs = IntStream.range(0, THREADS).mapToObj(_ -> executor.submit(() -> runScenarios(server))).toList();
            runs.forEach(run -> getUnchecked(run));
        }
        assertThat(report.symptoms())
                .withFailMessage(() -> String.join("\n\n", String.join("\n", report.symptoms()), report.counts(), report.examples()))
                .isEmpty();

        int refreshes = report.total(REFRESHES);
        int rewrites = report.total(REWRITES);
        assertThat(Math.min(refreshes, rewrites)).as("refreshes and rewrites in %s", report.counts()).isGreaterThanOrEqualTo(LENGTH);
        assertThat(report.total(REFRESHES, "FULL_RECOMPUTE")).as("full refreshes in %s", report.counts()).isLessThan(refreshes * 2 / 3);
        assertThat(rewrites).as("rewrites in %s", report.counts()).isGreaterThan((rewrites + report.total(NOT_REWRITTEN)) / 3);
        assertThat(report.total(REWRITES, "WITH_CHANGES")).as("rewrites of stale views in %s", report.counts()).isGreaterThan(rewrites / 50);
    }

    private void runScenarios(Server server)
    {
        while (report.total(REFRESHES) < LENGTH || report.total(REWRITES) < LENGTH) {
            long seed = nextSeed.getAndIncrement();
            if (seed >= FIRST_SEED + MAX_SEEDS) {
                return;
            }
            try {
                new Scenario(seed, server, report).run(ROUNDS);
            }
            catch (StatementFailure | RuntimeException e) {
                report.fail(seed, "the scenario ended early", getStackTraceAsString(e), "");
            }
            log.info("After seed %s:\n%s\n%s", seed, report.counts(), String.join("\n", report.symptoms()));
        }
    }
}
