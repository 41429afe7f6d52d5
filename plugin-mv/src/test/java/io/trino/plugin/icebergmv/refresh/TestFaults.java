package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.icebergmv.testing.Gate;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Pause;
import io.trino.plugin.icebergmv.testing.ViewFiles;
import io.trino.plugin.icebergmv.testing.aws.GlueCall;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn.Outage;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn.Request;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.testing.QueryFailedException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.S3;
import static io.trino.plugin.icebergmv.testing.GlueLake.TOTALS;
import static io.trino.plugin.icebergmv.testing.GlueLake.inBackground;
import static io.trino.plugin.icebergmv.testing.GlueLake.runningQueries;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.plugin.icebergmv.testing.ViewFiles.assertRecovers;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.plugin.icebergmv.view.RefreshRecord.State.FAILED;
import static io.trino.plugin.icebergmv.view.RefreshRecord.State.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;

final class TestFaults
{
    private static final String REFRESH = "REFRESH MATERIALIZED VIEW totals";
    private static final Predicate<GlueCall> COMMIT = callTo("UpdateTable", "totals");

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @BeforeEach
    void createStaleView()
    {
        lake.createView("totals", "partitioning = ARRAY['shop']", TOTALS);
        lake.run("INSERT INTO sales VALUES ('a', 300), ('c', 4000)");
    }

    static Stream<Named<GlueFault>> passingFaults()
    {
        return Stream.of(
                named("throttled", GlueFault.throttle()),
                named("timed out", GlueFault.fail(GlueError.timedOut())),
                named("applied, and timed out", GlueFault.applyThenFail(GlueError.timedOut())),
                named("applied, and retried by the SDK", GlueFault.applyThenFail(GlueError.internal())),
                named("applied, and disconnected", GlueFault.applyThenDisconnect()));
    }

    @ParameterizedTest
    @MethodSource("passingFaults")
    void testPassingFaultOfGlueFailsNothing(GlueFault fault)
    {
        Injection injection = GLUE.injectOnce(COMMIT, fault);
        lake.run(REFRESH);
        assertThat(injection.hits()).isEqualTo(1);
        assertLaterRefreshes("SUCCEEDED GROUP_AGGREGATE");
        assertRecovers(lake, "totals", TOTALS);
    }

    @Test
    @Tag("quick")
    void testRefusedCommitLeavesNoFiles()
    {
        GLUE.injectOnce(COMMIT, GlueFault.fail(GlueError.accessDenied()));
        lake.assertFails(REFRESH).hasMessageContaining("Glue refused the commit");
        assertLaterRefreshes("FAILED GROUP_AGGREGATE");
        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
    }

    @Test
    @Tag("quick")
    void testCommitThatCannotBeConfirmedKeepsItsFiles()
    {
        AtomicBoolean isDown = new AtomicBoolean();
        try (Injection _ = GLUE.inject(_ -> isDown.get(), Integer.MAX_VALUE, GlueFault.fail(GlueError.timedOut()))) {
            GLUE.injectOnce(COMMIT, GlueFault.after(() -> {
                isDown.set(true);
                throw GlueError.timedOut();
            }));
            lake.assertFails(REFRESH).hasMessageContaining("did not confirm");
        }
        assertLaterRefreshes("SUCCEEDED GROUP_AGGREGATE");
        assertRecovers(lake, "totals", TOTALS);
    }

    @Test
    void testCommitThatArrivesLateIsRefused()
    {
        List<Supplier<?>> late = new ArrayList<>();
        GLUE.inject(COMMIT, 3, apply -> {
            late.add(apply);
            throw GlueError.timedOut();
        });
        lake.assertFails(REFRESH).hasMessageContaining("did not confirm");
        assertThat(late).hasSize(3).allSatisfy(commit -> assertThatThrownBy(commit::get).isInstanceOf(GlueError.class));
        assertLaterRefreshes("FAILED GROUP_AGGREGATE");
        assertRecovers(lake, "totals", TOTALS);
    }

    @Test
    void testS3FailsEachWriteInTurn()
    {
        moveToS3();
        Set<String> kindsFailed = ConcurrentHashMap.newKeySet();
        while (!refreshFailingAnotherKind(kindsFailed)) {
            ViewFiles.of(lake, "totals").assertNoneLeftBehind();
        }
        assertThat(kindsFailed).contains(".parquet", "-m0", "snap-", ".json");
        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
    }

    @Test
    void testS3GoesDownPartWayThroughTheWrite()
    {
        moveToS3();
        AtomicInteger writes = new AtomicInteger();
        try (Outage _ = S3.fail(request -> request.operation().equals("PUT") && writes.incrementAndGet() > 1)) {
            lake.assertFails(REFRESH);
        }
        lake.assertRows("SELECT * FROM stock.${schema}.totals", "a, 1", "b, 20");
        // The history could not be written either, so the failure waits in memory for the next commit
        assertThat(RefreshHistory.of(lake.table("totals").operations().current()).refreshes()).hasSize(1);
        // The code depends on the file's format
        assertThat((String) lake.value("SELECT reason_code FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND state = 'FAILED'"))
                .endsWith("_WRITER_CLOSE_ERROR");

        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
        assertThat(RefreshHistory.of(lake.table("totals").operations().current()).refreshes())
                .map(RefreshRecord::state)
                .containsExactly(SUCCEEDED, FAILED, SUCCEEDED);
    }

    @Test
    void testViewIsNotTakenForDamagedWhileS3IsDown()
    {
        moveToS3();
        // Its new metadata file is in no cache
        lake.run("ALTER MATERIALIZED VIEW totals SET PROPERTIES query_rewrite = false");
        try (Outage _ = S3.fail(request -> request.operation().equals("GET") || request.operation().equals("HEAD"))) {
            lake.assertFails("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT 1 AS n").hasMessageContaining("Try again once the storage can be read");
        }
        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
        assertLaterRefreshes("SUCCEEDED GROUP_AGGREGATE");
    }

    @Test
    void testCancelledRefreshLeavesNoFiles()
    {
        try (Pause pause = Gate.pauseNextCall()) {
            CompletableFuture<?> refresh = inBackground(lake, REFRESH);
            pause.awaitReached();
            server().getCoordinator().getDispatchManager().cancelQuery(getOnlyElement(runningQueries(server(), "admin")));
            assertThatThrownBy(refresh::join).hasMessageContaining("canceled");
        }
        lake.assertRows(
                "SELECT technique, reason_code FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND state = 'FAILED'",
                "GROUP_AGGREGATE, USER_CANCELED");
        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
    }

    @Test
    void testCoordinatorDiesAtEachStepOfARefresh()
    {
        int steps = dieAtEachCall(call -> call.tableName().equals("totals"), () -> REFRESH, () -> {
            assertRecovers(lake, "totals", TOTALS);
            lake.run("INSERT INTO sales VALUES ('a', 1)");
        });
        assertThat(steps).isGreaterThanOrEqualTo(3);
    }

    @Test
    void testCoordinatorDiesAtEachStepOfARename()
    {
        AtomicReference<String> name = new AtomicReference<>("totals");
        AtomicInteger round = new AtomicInteger();
        int steps = dieAtEachCall(
                call -> !call.operation().startsWith("Get"),
                () -> "ALTER MATERIALIZED VIEW %s RENAME TO totals_%s".formatted(name.get(), round.incrementAndGet()),
                () -> {
                    List<String> names = viewNames();
                    assertThat(names)
                            .isNotEmpty()
                            .allSatisfy(listed -> lake.assertSameRows("SELECT count(*) > 0 FROM stock.${schema}." + listed, "VALUES true"));
                    // With two names on one set of files, dropping the old one must spare them, and refreshing the new one must remove the old
                    if (names.size() == 2) {
                        lake.run(round.get() % 2 == 0 ? "DROP MATERIALIZED VIEW " + name.get() : "REFRESH MATERIALIZED VIEW totals_" + round.get());
                    }
                    name.set(getOnlyElement(viewNames()));
                    assertRecovers(lake, name.get(), TOTALS);
                });
        assertThat(steps).isEqualTo(4);
    }

    /**
     * Stops the statement for good just after its first call to Glue, then its second, and so on. It cleans nothing up, as if its process had died.
     *
     * @return at how many calls it was stopped
     */
    private int dieAtEachCall(Predicate<GlueCall> calls, Supplier<String> statement, Runnable check)
    {
        for (int step = 0; ; step++) {
            AtomicInteger skipped = new AtomicInteger(step);
            try (Pause pause = new Pause(); Injection death = GLUE.injectOnce(calls.and(_ -> skipped.getAndDecrement() == 0), GlueFault.after(() -> {
                pause.run();
                throw GlueError.timedOut();
            }))) {
                CompletableFuture<?> dead = inBackground(lake, statement.get());
                boolean isDead = pause.isReachedBy(dead);
                death.close();
                check.run();
                if (!isDead) {
                    return step;
                }
                try (Injection _ = GLUE.inject(_ -> true, Integer.MAX_VALUE, GlueFault.fail(GlueError.accessDenied()))) {
                    pause.close();
                    assertThatThrownBy(dead::join).isInstanceOf(CompletionException.class);
                }
            }
        }
    }

    private void moveToS3()
    {
        lake.run("DROP MATERIALIZED VIEW totals", "DELETE FROM sales WHERE amount >= 300");
        lake.createView("totals", "partitioning = ARRAY['shop'], location = 's3://lake/${schema}/totals'", TOTALS);
        lake.run("INSERT INTO sales VALUES ('a', 300), ('c', 4000)");
    }

    /**
     * Fails the first write of a kind of file that has not failed before. A commit's writes overlap, so they come in no fixed order.
     *
     * @return true if there was none, and the refresh succeeded
     */
    private boolean refreshFailingAnotherKind(Set<String> kindsFailed)
    {
        AtomicReference<String> chosen = new AtomicReference<>();
        Predicate<Request> isTheWrite = request -> {
            if (!request.operation().equals("PUT")) {
                return false;
            }
            if (!kindsFailed.contains(kindOf(request.path()))) {
                chosen.compareAndSet(null, request.path());
            }
            return request.path().equals(chosen.get());
        };
        try (Outage _ = S3.fail(isTheWrite)) {
            lake.run(REFRESH);
        }
        catch (QueryFailedException e) {
            assertThat(e).hasStackTraceContaining("InternalError");
            kindsFailed.add(kindOf(chosen.get()));
            return false;
        }
        assertThat(chosen).hasNullValue();
        return true;
    }

    private static String kindOf(String path)
    {
        return path.replaceAll(".*(\\.parquet|-m\\d|snap-|\\.json).*", "$1");
    }

    private List<String> viewNames()
    {
        return lake.query("SELECT view_name FROM system.mv_freshness WHERE schema_name = '${schema}'").getOnlyColumn().map(String.class::cast).toList();
    }

    private void assertLaterRefreshes(String... expected)
    {
        lake.assertRows(
                "SELECT state || ' ' || technique FROM system.mv_refresh_history " +
                        "WHERE schema_name = '${schema}' AND reason_code IS DISTINCT FROM 'FIRST_REFRESH'",
                expected);
    }
}
