package io.trino.plugin.icebergmv.schedule;

import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.testing.Gate;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.SubmittedInOneTask;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.testing.QueryFailedException;
import io.trino.testing.QueryRunner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Refreshes random graphs while writes, plain refreshes and faults come in the middle. No other refresh may mix moments, and none may go back in time.
 */
@ExtendWith(SubmittedInOneTask.class)
final class TestRandomGraphs
{
    private static final Logger log = Logger.get(TestRandomGraphs.class);

    private static final long FIRST_SEED = Long.getLong("graphs.seed", 1);
    private static final int SEEDS = Integer.getInteger("graphs.seeds", 1);
    private static final boolean IS_LONG = SEEDS > 1;
    private static final int ROUNDS = IS_LONG ? 6 : 2;
    private static final int TICKS_TO_RECOVER = 4;

    private Instant clock = Instant.now();

    @Test
    void testNoViewMixesMoments()
            throws Exception
    {
        try (QueryRunner second = IS_LONG ? GlueLake.anotherCluster().addLakeProperty("mv.scheduler.enabled", "false").build() : null) {
            List<QueryRunner> clusters = second == null ? List.of(server()) : List.of(server(), second);
            int checked = 0;
            for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
                checked += check(seed, clusters);
            }
            log.info("Checked %s versions of views in %s graphs", checked, SEEDS);
            assertThat(checked).isGreaterThanOrEqualTo(4 * SEEDS);
        }
    }

    private int check(long seed, List<QueryRunner> clusters)
    {
        Random random = new Random(new Random(seed).nextLong());
        Lake lake = new Lake(server()).inOneTask();
        RandomGraph graph = new RandomGraph(lake, random, IS_LONG ? random.nextInt(4, 9) : 4);
        try {
            int checked = 0;
            for (int round = 0; round < ROUNDS; round++) {
                graph.write(0);
                refreshWithInterference(lake, graph, random, clusters);
                checked += IS_LONG ? graph.views().stream().mapToInt(graph::checkNewVersions).sum() : 0;
            }
            String stale = "SELECT view_name, reason FROM system.mv_freshness WHERE schema_name = '${schema}' AND freshness <> 'FRESH'";
            for (int tick = 0; tick < TICKS_TO_RECOVER && lake.query(stale).getRowCount() > 0; tick++) {
                tick(List.of(server()));
            }
            lake.assertRows(stale);
            return checked + graph.views().stream().mapToInt(graph::checkNewVersions).sum();
        }
        catch (AssertionError | RuntimeException e) {
            throw new AssertionError("Seed %s failed after:\n%s".formatted(seed, graph.script()), e);
        }
        finally {
            Gate.onNextCall(null);
            lake.run("DROP SCHEMA ${schema} CASCADE");
        }
    }

    // Every commit of a view is followed by a write, so that no two refreshes in a row would see the same table
    private void refreshWithInterference(Lake lake, RandomGraph graph, Random random, List<QueryRunner> clusters)
    {
        List<String> views = graph.views();
        String victim = views.get(random.nextInt(views.size()));
        String moved = views.get(random.nextInt(views.size()));
        GlueFault fault = switch (random.nextInt(4)) {
            case 0 -> GlueFault.fail(GlueError.accessDenied());
            case 1 -> GlueFault.applyThenFail(GlueError.timedOut());
            // The victim's refresh has its turn until its commit returns
            default -> GlueFault.after(() -> {
                graph.write(0);
                if (!moved.equals(victim)) {
                    graph.refreshPlainly(moved);
                }
            });
        };
        if (random.nextInt(5) == 0) {
            Gate.onNextCall(() -> {
                throw new IllegalStateException("Injected failure of a task");
            });
        }
        List<Injection> injections = new ArrayList<>(List.of(GLUE.injectOnce(callTo("UpdateTable", victim), fault)));
        for (String view : views) {
            int table = random.nextInt(3);
            injections.add(GLUE.injectOnce(callTo("UpdateTable", view), GlueFault.after(() -> graph.write(table))));
        }
        try {
            switch (random.nextInt(6)) {
                case 0 -> call(lake, "refresh_materialized_views('${schema}')");
                case 1 -> call(lake, "refresh_materialized_view('${schema}', '%s', false, true)".formatted(views.getLast()));
                default -> tick(clusters);
            }
        }
        finally {
            injections.forEach(Injection::close);
            Gate.onNextCall(null);
        }
    }

    private static void call(Lake lake, String procedure)
    {
        try {
            lake.run("CALL system." + procedure);
        }
        catch (QueryFailedException e) {
            assertThat(e).hasStackTraceContaining("Injected");
        }
    }

    private void tick(List<QueryRunner> clusters)
    {
        clock = clock.plus(ofMinutes(10));
        clusters.stream().skip(1).forEach(cluster -> service(cluster, ViewPoller.class).poll());
        clusters.stream().map(cluster -> service(cluster, Scheduler.class).tick(clock)).toList().forEach(CompletableFuture::join);
    }
}
