package io.trino.plugin.icebergmv.schedule;

import com.google.common.collect.Comparators;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.ImmutableSortedMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.RateLimiter;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.refresh.RefreshStats;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.testing.QueryFailedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.plugin.icebergmv.testing.ViewFiles.assertRecovers;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A writer, schedules, a reader and random faults, at a steady pace. Every answer must be that of some version of the source,
 * which a model of it tells, and so does the answer's staleness. Run it with {@code -Dsoak.duration=20m}.
 */
@EnabledIfSystemProperty(named = "soak.duration", matches = ".+")
final class TestSoak
{
    private static final String QUERY = "SELECT shop, sum(amount) AS total, max(amount) AS most FROM sales GROUP BY shop HAVING count(*) > 1";
    private static final List<String> VIEWS = List.of("by_lag", "by_interval", "above", "always_current");

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();
    private final long seed = Long.getLong("soak.seed", 1);

    private final Map<Long, String> shopsByAmount = new TreeMap<>(Map.of(1L, "a", 20L, "b"));
    private final List<Version> versions = new CopyOnWriteArrayList<>(List.of(new Version(Set.of(), new AtomicReference<>(Instant.now()))));
    private final Map<String, Duration> worstStaleness = new TreeMap<>();
    private final Multiset<String> events = ConcurrentHashMultiset.create();
    private final List<Injection> injections = new ArrayList<>();

    @Test
    void testSoak()
            throws Exception
    {
        lake.run(
                "CREATE MATERIALIZED VIEW by_lag WITH (target_lag = '1m', refresh_policy = 'INCREMENTAL') AS " + QUERY,
                "CREATE MATERIALIZED VIEW by_interval WITH (refresh_interval = '10s', partitioning = ARRAY['bucket(shop, 2)']) AS " + QUERY,
                "CREATE MATERIALIZED VIEW above WITH (target_lag = '2m', refresh_policy = 'INCREMENTAL') AS SELECT * FROM by_interval",
                "CREATE MATERIALIZED VIEW always_current GRACE PERIOD INTERVAL '0' SECOND WITH (refresh_interval = '30s') AS " + QUERY);
        VIEWS.forEach(view -> lake.run("REFRESH MATERIALIZED VIEW " + view));

        Scheduler scheduler = service(server(), Scheduler.class);
        RefreshStats stats = service(server(), RefreshStats.class);
        Instant end = Instant.now().plus(io.airlift.units.Duration.valueOf(System.getProperty("soak.duration")).toJavaTime());
        Random writes = new Random(seed);
        Random faults = new Random(seed + 1);
        Iterator<String> views = Iterators.cycle(VIEWS);
        try (ExecutorService executor = Executors.newCachedThreadPool()) {
            for (Future<?> task : executor.invokeAll(List.of(
                    paced(5, end, () -> scheduler.tick(Instant.now()).getNow(null)),
                    paced(0.5, end, () -> write(writes)),
                    paced(1, end, () -> read(views.next())),
                    paced(0.2, end, () -> disturb(faults))))) {
                task.get();
            }
        }
        finally {
            events.add("Glue faults that struck", injections.stream().mapToInt(Injection::hits).sum());
            injections.forEach(Injection::close);
            scheduler.tick(Instant.now()).join();
            Logger.get(TestSoak.class).warn(
                    "Soak with seed %s: %s; %s refreshes succeeded (%s full), %s failed; worst staleness %s",
                    seed, ImmutableSortedMultiset.copyOf(events), stats.getSucceeded(), stats.getFullRecompute(), stats.getFailed(), worstStaleness);
        }
        VIEWS.forEach(view -> assertRecovers(lake, view, QUERY));
        assertThat(worstStaleness.get("by_lag")).isLessThan(Duration.ofMinutes(1));
    }

    private void write(Random random)
    {
        long amount = 100L * versions.size();
        String shop = "shop" + random.nextInt(8);
        long old = Iterables.get(shopsByAmount.keySet(), random.nextInt(shopsByAmount.size()));
        int kind = shopsByAmount.size() < 10 ? 0 : random.nextInt(4);
        if (kind >= 2) {
            shopsByAmount.remove(old);
        }
        if (kind <= 2) {
            shopsByAmount.put(amount, shop);
        }
        Version version = new Version(answer(), new AtomicReference<>());
        versions.add(version);
        lake.run(switch (kind) {
            case 2 -> "UPDATE sales SET shop = '%s', amount = %s WHERE amount = %s".formatted(shop, amount, old);
            case 3 -> "DELETE FROM sales WHERE amount = " + old;
            default -> "INSERT INTO sales VALUES ('%s', %s)".formatted(shop, amount);
        });
        version.committed().set(Instant.now());
        events.add("writes");
        if (versions.size() % 25 == 0) {
            lake.run("ALTER TABLE sales EXECUTE optimize", "ALTER TABLE sales EXECUTE expire_snapshots(retention_threshold => '3m')");
        }
    }

    private Set<String> answer()
    {
        return Multimaps.index(shopsByAmount.keySet(), shopsByAmount::get).asMap().entrySet().stream()
                .filter(group -> group.getValue().size() > 1)
                .map(group -> List.of(group.getKey(), group.getValue().stream().mapToLong(Long::longValue).sum(), Collections.max(group.getValue())).toString())
                .collect(toImmutableSet());
    }

    private void read(String view)
    {
        Instant start = Instant.now();
        List<String> rows = lake.query("SELECT * FROM " + view).getMaterializedRows().stream().map(row -> row.getFields().toString()).toList();
        List<Version> known = List.copyOf(versions);
        int index = Lists.transform(known, Version::answer).lastIndexOf(Set.copyOf(rows));
        assertThat(rows).doesNotHaveDuplicates();
        assertThat(index).as("the version of the source that gives %s in %s", rows, view).isNotNegative();

        Instant outdated = index + 1 < known.size() ? known.get(index + 1).committed().get() : null;
        Duration staleness = outdated != null && outdated.isBefore(start) ? Duration.between(outdated, start) : Duration.ZERO;
        worstStaleness.merge(view, staleness, Comparators::max);
        assertThat(worstStaleness.getOrDefault("always_current", Duration.ZERO)).isZero();
        events.add("answers checked");
    }

    private void disturb(Random random)
    {
        String view = VIEWS.get(random.nextInt(VIEWS.size()));
        List<GlueFault> faults = List.of(
                GlueFault.throttle(),
                GlueFault.fail(GlueError.timedOut()),
                GlueFault.fail(GlueError.accessDenied()),
                GlueFault.applyThenFail(GlueError.timedOut()),
                GlueFault.applyThenFail(GlueError.internal()),
                GlueFault.applyThenDisconnect());
        switch (random.nextInt(5)) {
            case 0 -> attempt("outside compactions", lake, "ALTER TABLE stock.${schema}.%s EXECUTE optimize".formatted(view));
            case 1 -> attempt("refreshes by another user", lake.as("colleague"), "REFRESH MATERIALIZED VIEW always_current");
            case 2 -> injections.add(GLUE.injectOnce(callTo("UpdateTable", view), GlueFault.before(this::killScheduledRefreshes)));
            default -> injections.add(GLUE.injectOnce(callTo("UpdateTable", view), faults.get(random.nextInt(faults.size()))));
        }
    }

    // Cancelling a query waits for its commit, which this call holds up
    private void killScheduledRefreshes()
    {
        server().getCoordinator().getDispatchManager().getQueries().stream()
                .filter(query -> !query.getState().isDone() && query.getSession().getSource().equals(Optional.of("iceberg_mv")))
                .forEach(query -> Thread.startVirtualThread(() -> {
                    server().getCoordinator().getDispatchManager().cancelQuery(query.getQueryId());
                    events.add("refreshes cancelled");
                }));
    }

    private void attempt(String event, Lake user, String sql)
    {
        try {
            user.run(sql);
            events.add(event);
        }
        catch (QueryFailedException _) {
            events.add(event + " that failed");
        }
    }

    private static Callable<Void> paced(double perSecond, Instant end, Runnable step)
    {
        RateLimiter pace = RateLimiter.create(perSecond);
        return () -> {
            while (Instant.now().isBefore(end)) {
                pace.acquire();
                step.run();
            }
            return null;
        };
    }

    /**
     * @param committed unset until the write has returned
     */
    private record Version(Set<String> answer, AtomicReference<Instant> committed) {}
}
