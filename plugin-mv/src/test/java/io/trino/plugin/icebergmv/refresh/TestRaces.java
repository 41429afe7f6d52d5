package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.icebergmv.testing.Gate;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Pause;
import io.trino.plugin.icebergmv.testing.ViewFiles;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.TOTALS;
import static io.trino.plugin.icebergmv.testing.GlueLake.inBackground;
import static io.trino.plugin.icebergmv.testing.ViewFiles.assertRecovers;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.testing.assertions.Assert.assertEventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Runs other statements to their end in the middle of a refresh.
 */
final class TestRaces
{
    private static final String REFRESH = "REFRESH MATERIALIZED VIEW totals";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @BeforeEach
    void createStaleView()
    {
        lake.createView("totals", "", TOTALS);
        lake.run("INSERT INTO sales VALUES ('a', 300), ('c', 4000)");
    }

    @ParameterizedTest
    @EnumSource
    void testRefresh(Moment moment)
    {
        assertThat(race(moment, REFRESH)).get().asString().contains("a concurrent refresh committed first");
        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
    }

    @ParameterizedTest
    @EnumSource
    void testReplace(Moment moment)
    {
        String query = "SELECT amount, shop FROM sales";
        assertThat(race(moment, "CREATE OR REPLACE MATERIALIZED VIEW totals AS " + query)).get().asString().contains("replaced");
        assertRecovers(lake, "totals", query).assertNoneLeftBehind();
    }

    @ParameterizedTest
    @EnumSource
    void testReplaceThatMeansTheSame(Moment moment)
    {
        assertThat(race(moment, "CREATE OR REPLACE MATERIALIZED VIEW totals COMMENT 'Again' AS " + TOTALS.replace("shop", "SHOP"))).isEmpty();
        assertThat(lake.freshness("totals")).isEqualTo("FRESH");
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW totals")).contains("'Again'");
        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
    }

    @Test
    void testRefreshDuringAReplace()
    {
        GLUE.injectOnce(callTo("UpdateTable", "totals"), GlueFault.before(() -> lake.run(REFRESH)));
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW totals COMMENT 'Again' AS " + TOTALS);
        assertThat(lake.freshness("totals")).isEqualTo("FRESH");
    }

    @Test
    void testNewOwnerSeesNoErrorThatWasWaitingToBeRecorded()
    {
        Gate.onNextCall(() -> {
            lake.as("colleague").run("CREATE OR REPLACE MATERIALIZED VIEW totals AS " + TOTALS);
            GLUE.injectOnce(callTo("UpdateTable", "totals"), GlueFault.fail(GlueError.accessDenied()));
            throw new IllegalStateException("A private value");
        });
        lake.inOneTask().assertFails(REFRESH).hasMessageContaining("private value");
        assertEventually(() -> lake.as("colleague").assertRows(
                "SELECT reason FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND state = 'FAILED'",
                "The error is not kept, because the view has been replaced since"));
    }

    @Test
    void testNewOwner()
    {
        Gate.onNextCall(() -> lake.as("colleague").run("CREATE OR REPLACE MATERIALIZED VIEW totals AS " + TOTALS));
        lake.assertFails(REFRESH).hasMessageContaining("replaced");
        assertRecovers(lake.as("colleague"), "totals", TOTALS).assertNoneLeftBehind();
    }

    @ParameterizedTest
    @EnumSource
    void testDrop(Moment moment)
    {
        Path directory = ViewFiles.path(lake, lake.table("totals").location());
        assertThat(race(moment, "DROP MATERIALIZED VIEW totals")).isPresent();
        lake.assertRows("SHOW TABLES", "sales");
        assertThat(ViewFiles.under(directory)).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void testDropAndCreate(Moment moment)
    {
        String query = "SELECT amount, shop FROM sales";
        assertThat(race(moment, "DROP MATERIALIZED VIEW totals", "CREATE MATERIALIZED VIEW totals AS " + query)).isPresent();
        assertRecovers(lake, "totals", query).assertNoneLeftBehind();
    }

    @ParameterizedTest
    @EnumSource
    void testRename(Moment moment)
    {
        assertThat(race(moment, "ALTER MATERIALIZED VIEW totals RENAME TO renamed")).get().asString().contains("dropped or renamed");
        lake.assertRows("SHOW TABLES", "sales", "renamed");
        assertRecovers(lake, "renamed", TOTALS).assertNoneLeftBehind();
    }

    @ParameterizedTest
    @EnumSource
    void testAlterAndSourceCommit(Moment moment)
    {
        assertThat(race(moment, "ALTER MATERIALIZED VIEW totals SET PROPERTIES query_rewrite = false", "UPDATE sales SET amount = amount + 1")).isEmpty();
        assertThat(lake.freshness("totals")).isEqualTo("STALE");
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW totals")).contains("query_rewrite = false");
        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
    }

    @ParameterizedTest
    @EnumSource
    void testSourceExpiry(Moment moment)
    {
        race(
                moment,
                "UPDATE sales SET amount = amount + 1",
                "ALTER TABLE sales EXECUTE optimize",
                "ALTER TABLE sales EXECUTE expire_snapshots(retention_threshold => '0s')");
        assertRecovers(lake, "totals", TOTALS).assertNoneLeftBehind();
        lake.assertRows("SELECT max_by(reason_code, start_time) FROM system.mv_refresh_history WHERE schema_name = '${schema}'", "SNAPSHOT_EXPIRED");
    }

    @ParameterizedTest
    @EnumSource
    void testOutsideCompaction(Moment moment)
    {
        lake.run(REFRESH, "INSERT INTO sales VALUES ('a', 50000)");
        assertThat(
                race(
                        moment,
                        "ALTER TABLE stock.${schema}.totals EXECUTE optimize",
                        "ALTER TABLE stock.${schema}.totals EXECUTE expire_snapshots(retention_threshold => '0s')"))
                .isEmpty();
        lake.run("DELETE FROM sales WHERE amount = 300");
        assertRecovers(lake, "totals", TOTALS);
        lake.assertRows("SELECT max_by(technique, start_time) FROM system.mv_refresh_history WHERE schema_name = '${schema}'", "GROUP_AGGREGATE");
    }

    @Test
    void testRenameStartsAgainAfterACommit()
    {
        GLUE.injectOnce(callTo("CreateTable", "renamed"), GlueFault.before(() -> lake.run(REFRESH)));
        lake.run("ALTER MATERIALIZED VIEW totals RENAME TO renamed");
        lake.assertRows("SHOW TABLES", "sales", "renamed");
        assertThat(lake.freshness("renamed")).isEqualTo("FRESH");
        assertRecovers(lake, "renamed", TOTALS).assertNoneLeftBehind();
    }

    @Test
    void testCommitDuringARenameIsNotLost()
    {
        Pause commit = new Pause();
        AtomicReference<CompletableFuture<?>> refresh = new AtomicReference<>();
        GLUE.injectOnce(callTo("CreateTable", "renamed"), GlueFault.before(() -> {
            GLUE.injectOnce(callTo("UpdateTable", "totals"), GlueFault.before(commit));
            refresh.set(inBackground(lake, REFRESH));
            commit.awaitReached();
        }));
        GLUE.injectOnce(callTo("DeleteTable", "totals"), GlueFault.before(() -> {
            commit.close();
            assertThatThrownBy(refresh.get()::join).hasMessageContaining("dropped or renamed");
        }));
        lake.run("ALTER MATERIALIZED VIEW totals RENAME TO renamed");
        assertThat(refresh.get()).isCompletedExceptionally();
        assertRecovers(lake, "renamed", TOTALS).assertNoneLeftBehind();
    }

    /**
     * @return the refresh's error
     */
    private Optional<String> race(Moment moment, String... statements)
    {
        CompletableFuture<?> refresh;
        try (Pause pause = new Pause()) {
            switch (moment) {
                case WHILE_READING -> Gate.onNextCall(pause);
                case AT_THE_COMMIT -> GLUE.injectOnce(callTo("UpdateTable", "totals"), GlueFault.before(pause));
            }
            refresh = inBackground(lake, REFRESH);
            pause.awaitReached();
            lake.run(statements);
        }
        return refresh.handle((_, failure) -> Optional.ofNullable(failure).map(Throwable::getMessage)).join();
    }

    enum Moment
    {
        WHILE_READING,
        AT_THE_COMMIT,
    }
}
