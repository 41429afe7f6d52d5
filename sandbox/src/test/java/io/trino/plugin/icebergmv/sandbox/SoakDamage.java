package io.trino.plugin.icebergmv.sandbox;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn.Outage;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;

import static com.google.common.util.concurrent.Uninterruptibles.awaitUninterruptibly;
import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;

/**
 * Harms the views and their server, and mends nothing.
 */
final class SoakDamage
        implements AutoCloseable
{
    private static final Duration PATIENCE = Duration.ofSeconds(40);
    private static final Duration HOLD = Duration.ofSeconds(5);

    enum Kind
    {
        LOST_DATA_FILE,
        LOST_MANIFEST,
        LOST_MANIFEST_LIST,
        DROP_UNDER_A_READ,
        MEMORY_BURST,
        REFRESH_WITHOUT_MEMORY,
        KILL_DURING_WRITE,
        KILL_AT_COMMIT,
    }

    private final SoakSite site;
    private final SoakTraffic traffic;
    private final SoakLog log;
    private final Random random;
    private final SqlClient sql;

    SoakDamage(SoakSite site, SoakTraffic traffic, SoakLog log, Random random)
    {
        this.site = site;
        this.traffic = traffic;
        this.log = log;
        this.random = random;
        this.sql = site.connect();
    }

    /**
     * @return false if it found no occasion, as when a view has no file to lose
     */
    boolean strike(Kind kind)
            throws IOException, InterruptedException
    {
        List<SoakView> candidates = switch (kind) {
            case MEMORY_BURST -> List.of(SoakView.HUNGRY);
            case DROP_UNDER_A_READ -> List.of(SoakView.BY_SHOP, SoakView.BY_REGION);
            default -> SoakView.OF_SALES;
        };
        SoakView view = candidates.get(random.nextInt(candidates.size()));
        boolean coin = random.nextBoolean();
        boolean struck = switch (kind) {
            case LOST_DATA_FILE -> lose(view, "SELECT file_path FROM \"%s$files\" ORDER BY 1", true);
            case LOST_MANIFEST -> lose(view, "SELECT path FROM \"%s$manifests\" ORDER BY 1", false);
            case LOST_MANIFEST_LIST ->
                    lose(view, "SELECT manifest_list FROM \"%1$s$snapshots\" JOIN \"%1$s$refs\" USING (snapshot_id) WHERE name = 'main'", false);
            case DROP_UNDER_A_READ -> dropUnderARead(view);
            case MEMORY_BURST -> burst();
            case REFRESH_WITHOUT_MEMORY -> refreshWithoutMemory(view);
            case KILL_DURING_WRITE -> killDuringWrite(view);
            case KILL_AT_COMMIT -> killAtCommit(view, coin);
        };
        log.note(struck ? kind.name() : kind + " that missed", view.name());
        return struck;
    }

    @Override
    public void close()
    {
        sql.close();
    }

    private boolean lose(SoakView view, String listing, boolean isData)
    {
        int choice = random.nextInt(Integer.MAX_VALUE);
        List<String> files;
        try {
            files = sql.run(listing.formatted(view.name())).firstColumn();
        }
        catch (SandboxException e) {
            log.note("listings of a damaged view", e.getMessage());
            return false;
        }
        if (files.isEmpty()) {
            return false;
        }
        if (isData) {
            log.lostDataFiles.add(view.name());
        }
        return site.s3.lose(files.get(choice % files.size()));
    }

    // A rewritten query's request for a data file waits until the view is gone
    private boolean dropUnderARead(SoakView view)
    {
        CountDownLatch reading = new CountDownLatch(1);
        CountDownLatch dropped = new CountDownLatch(1);
        try (Outage _ = watch("GET", view, () -> {
            if (traffic.isQueryingBaseTablesOf(view)) {
                reading.countDown();
                awaitUninterruptibly(dropped, HOLD);
            }
        })) {
            if (!awaitUninterruptibly(reading, PATIENCE)) {
                return false;
            }
            sql.run("DROP MATERIALIZED VIEW " + view.name());
            dropped.countDown();
        }
        sleepUninterruptibly(Duration.ofSeconds(1));
        sql.run(view.create());
        return true;
    }

    // The server's own limit fails the scheduler's refreshes for as long as the row is there
    private boolean burst()
    {
        String failures = """
                SELECT count(*) FROM system.mv_refresh_history
                WHERE view_name = '%s' AND trigger = 'SCHEDULE' AND reason_code = 'EXCEEDED_LOCAL_MEMORY_LIMIT' AND start_time > from_iso8601_timestamp('%s')"""
                .formatted(SoakView.HUNGRY.name(), Instant.now());
        sql.run("INSERT INTO bursts VALUES 10000, " + (1 + random.nextInt(20)));
        Instant deadline = Instant.now().plus(PATIENCE);
        boolean failed = false;
        while (!failed && Instant.now().isBefore(deadline)) {
            sleepUninterruptibly(Duration.ofSeconds(1));
            failed = sql.run(failures).onlyNumber() > 0;
        }
        sql.run("DELETE FROM bursts WHERE size = 10000");
        return failed;
    }

    // Only a refresh with nothing to do can succeed, so this helps no view
    private boolean refreshWithoutMemory(SoakView view)
    {
        try (SqlClient starved = site.connect()) {
            starved.run("SET SESSION query_max_memory_per_node = '1B'");
            starved.run("REFRESH MATERIALIZED VIEW " + view.name());
            return false;
        }
        catch (SandboxException e) {
            return e.getMessage().contains("memory limit");
        }
    }

    private boolean killDuringWrite(SoakView view)
            throws IOException, InterruptedException
    {
        return killWhen(kill -> watch("PUT", view, kill));
    }

    private boolean killAtCommit(SoakView view, boolean isApplied)
            throws IOException, InterruptedException
    {
        return killWhen(kill -> site.glue.injectOnce(callTo("UpdateTable", view.name()), apply -> {
            ObjectNode response = isApplied ? apply.get() : JsonNodeFactory.instance.objectNode();
            kill.run();
            return response;
        })::close);
    }

    /**
     * @param trap arranges for a request of the server to run the given step, which returns once the server is dead
     */
    private boolean killWhen(Function<Runnable, Outage> trap)
            throws IOException, InterruptedException
    {
        CountDownLatch caught = new CountDownLatch(1);
        CountDownLatch dead = new CountDownLatch(1);
        Outage set = trap.apply(() -> {
            caught.countDown();
            awaitUninterruptibly(dead);
        });
        // It dies even if nothing was caught, since a trap that springs late must not answer a live server
        boolean wasRefreshing = awaitUninterruptibly(caught, PATIENCE);
        site.kill();
        set.close();
        dead.countDown();
        site.restart();
        return wasRefreshing;
    }

    private Outage watch(String operation, SoakView view, Runnable hook)
    {
        return site.s3.refuse(request -> {
            if (request.operation().equals(operation) && request.path().contains("/%s-".formatted(view.name())) && request.path().endsWith(".parquet")) {
                hook.run();
            }
            return false;
        });
    }
}
