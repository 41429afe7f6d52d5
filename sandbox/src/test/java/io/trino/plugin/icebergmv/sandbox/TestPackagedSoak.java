package io.trino.plugin.icebergmv.sandbox;

import com.google.common.collect.ImmutableSortedMultiset;
import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.sandbox.SoakDamage.Kind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

import static java.util.concurrent.Executors.newVirtualThreadPerTaskExecutor;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Scheduled views on a packaged server, under steady writes and queries, while files are lost, views are dropped, memory runs out and
 * the server is killed. It lasts for {@code -Dsoak.duration}, and until each kind of damage has struck. {@code -Dsoak.seed} fixes
 * the choices, though not their timing. After a failure, the servers' logs are in the directory that it prints.
 */
@Tag("long")
final class TestPackagedSoak
{
    private static final int MAX_TRIES = 10;
    private static final Duration PAUSE = Duration.ofSeconds(6);
    private static final Duration RECOVERY = Duration.ofMinutes(2);

    private final long seed = Long.getLong("soak.seed", 1);
    private final Duration duration = io.airlift.units.Duration.valueOf(System.getProperty("soak.duration", "3m")).toJavaTime();
    private final SoakLog log = new SoakLog();

    @Test
    void testViewsRecoverUnaided(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws Exception
    {
        log.note("runs", "seed %s, in %s".formatted(seed, directory));
        try (SoakSite site = new SoakSite(directory); SoakTraffic traffic = new SoakTraffic(site, log, new Random(seed))) {
            traffic.createAll();
            awaitRecovery(traffic);
            assertThat(log.faults).as("before any damage").isEmpty();

            AtomicBoolean isOver = new AtomicBoolean();
            try (ExecutorService executor = newVirtualThreadPerTaskExecutor()) {
                Future<?> users = executor.submit(() -> {
                    while (!isOver.get()) {
                        traffic.step();
                    }
                });
                try {
                    damage(site, traffic);
                }
                finally {
                    isOver.set(true);
                }
                users.get();
            }

            awaitRecovery(traffic);
            traffic.history().forEach(System.out::println);
        }
        finally {
            System.out.printf("Soak with seed %s: %s%n", seed, ImmutableSortedMultiset.copyOf(log.events));
        }
        assertThat(log.faults).isEmpty();
        assertThat(log.events).containsAll(Stream.of(Kind.values()).map(Kind::name).toList()).contains("writes", "queries rewritten", "reads by name");
    }

    private void damage(SoakSite site, SoakTraffic traffic)
            throws IOException, InterruptedException
    {
        Instant end = Instant.now().plus(duration);
        Random random = new Random(seed + 1);
        List<Kind> kinds = Lists.newArrayList(Kind.values());
        try (SoakDamage damage = new SoakDamage(site, traffic, log, random)) {
            for (int turn = 0; turn < kinds.size() || Instant.now().isBefore(end); turn++) {
                if (turn % kinds.size() == 0) {
                    Collections.shuffle(kinds, random);
                }
                for (int tries = 1; !damage.strike(kinds.get(turn % kinds.size())) && tries < MAX_TRIES; tries++) {
                    Thread.sleep(Duration.ofSeconds(1));
                }
                Thread.sleep(PAUSE);
            }
        }
    }

    // It only reads, as users go on doing: nothing else comes upon a lost data file
    private void awaitRecovery(SoakTraffic traffic)
            throws InterruptedException
    {
        Instant deadline = Instant.now().plus(RECOVERY);
        for (SoakView view : SoakView.ALL) {
            while (!hasRecovered(traffic, view)) {
                if (Instant.now().isAfter(deadline)) {
                    log.fault("View %s has not recovered, and is %s".formatted(view.name(), traffic.freshness(view)));
                    break;
                }
                Thread.sleep(Duration.ofSeconds(1));
            }
        }
    }

    private static boolean hasRecovered(SoakTraffic traffic, SoakView view)
    {
        return traffic.freshness(view).startsWith("FRESH")
                && traffic.queryBaseTables(view)
                && traffic.readByName(view)
                && traffic.freshness(view).startsWith("FRESH");
    }
}
