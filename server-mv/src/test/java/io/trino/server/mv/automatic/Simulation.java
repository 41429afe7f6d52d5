package io.trino.server.mv.automatic;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.trino.server.mv.automatic.Situation.Lease;
import io.trino.server.mv.automatic.Situation.Proposal;
import io.trino.server.mv.automatic.Situation.Stage;
import io.trino.server.mv.automatic.Situation.View;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Clusters that run the policy on one catalog, hour by hour. Each has its own queries, counts and memory, and its estimates are wrong.
 */
final class Simulation
{
    static final Limits LIMITS = new Limits(1_000_000, Duration.ofDays(7), Duration.ofHours(1));

    final List<Design> designs = new ArrayList<>();
    final List<Event> events = new ArrayList<>();
    private final Map<String, Stored> catalog = new TreeMap<>();
    private final List<Cluster> clusters = new ArrayList<>();
    private final Random random;
    private Instant now = Instant.EPOCH;

    /**
     * A view that could be made. Its saving is that of each cluster in a day, before the refreshes.
     */
    static final class Design
    {
        final String key;
        final long[] saving;
        long estimate;
        long bytes;
        double dailyGrowth;
        long dailyRefresh;
        double failureRate;
        Set<String> supersedes = Set.of();

        Design(String key, long bytes, long... saving)
        {
            this.key = key;
            this.estimate = bytes;
            this.bytes = bytes;
            this.saving = saving;
        }
    }

    record Event(Instant time, String key, Act act) {}

    private static final class Stored
    {
        private final Design design;
        private final Instant created;
        private Stage stage = Stage.EMPTY;
        private Lease lease;

        Stored(Design design, Instant created, Lease lease)
        {
            this.design = design;
            this.created = created;
            this.lease = lease;
        }
    }

    Simulation(long seed, int clusterCount)
    {
        random = new Random(seed);
        IntStream.range(0, clusterCount).forEach(index -> clusters.add(new Cluster(index)));
    }

    Design add(String key, long bytes, long... saving)
    {
        designs.add(new Design(key, bytes, saving));
        return designs.getLast();
    }

    Set<String> views()
    {
        return ImmutableSet.copyOf(catalog.keySet());
    }

    List<Act.Cause> drops(String key)
    {
        return events.stream()
                .filter(event -> event.key().equals(key))
                .flatMap(event -> event.act() instanceof Act.Drop drop ? Stream.of(drop.cause()) : Stream.empty())
                .toList();
    }

    long builds(String key)
    {
        return events.stream().filter(event -> event.key().equals(key) && event.act() instanceof Act.Create).count();
    }

    void shutDownFor(int days)
    {
        now = now.plus(Duration.ofDays(days));
    }

    void run(int hours)
    {
        for (int hour = 0; hour < hours; hour++) {
            now = now.plus(Duration.ofHours(1));
            designs.forEach(design -> design.bytes += Math.round(design.bytes * design.dailyGrowth / 24));
            Collections.shuffle(clusters, random);
            for (Cluster cluster : clusters) {
                cluster.query();
                cluster.round(true);
                cluster.round(false);
                assertThat(catalog.values().stream().mapToLong(Simulation::bytes).sum()).as("bytes at %s", now).isLessThanOrEqualTo(LIMITS.budget());
            }
        }
    }

    private static long bytes(Stored view)
    {
        return view.stage == Stage.EMPTY ? 0 : view.design.bytes;
    }

    private final class Cluster
    {
        private final int index;
        private final Map<Stored, Instant> lastUsed = new HashMap<>();
        private final Map<Stored, Long> saved = new HashMap<>();
        private final Set<String> known = new HashSet<>();
        private Memory memory = Memory.blank(Instant.EPOCH);

        Cluster(int index)
        {
            this.index = index;
        }

        void query()
        {
            for (Stored view : catalog.values()) {
                if (view.stage == Stage.SCHEDULED) {
                    saved.merge(view, (view.design.saving[index] - view.design.dailyRefresh) / 24, Long::sum);
                    if (view.design.saving[index] > 0) {
                        lastUsed.put(view, now);
                    }
                }
            }
        }

        void round(boolean withAdvice)
        {
            memory = memory.atRound(now, LIMITS);
            Sets.difference(known, catalog.keySet()).forEach(key -> memory = memory.afterLoss(key, 0, now, LIMITS));
            List<View> views = catalog.values().stream().map(this::describe).toList();
            // The advisor knows nothing of refreshes that cost more than it thought, and its figures waver
            List<Proposal> proposals = designs.stream()
                    .filter(design -> withAdvice && design.saving[index] > 0)
                    .map(design -> new Proposal(design.key, design.estimate, (long) (design.saving[index] * random.nextDouble(0.7, 1.4)), design.supersedes))
                    .toList();
            Policy.decide(LIMITS, new Situation(now, views, proposals, memory, false)).forEach(this::apply);
            known.clear();
            known.addAll(catalog.keySet());
        }

        private View describe(Stored view)
        {
            long worth = LIMITS.perTrial(Duration.ofMillis(saved.getOrDefault(view, 0L)), Duration.between(view.created, now));
            String key = view.design.key;
            return new View(key, key, view.stage, bytes(view), view.created, view.lease, worth, Optional.ofNullable(lastUsed.get(view)), false);
        }

        private void apply(Act act)
        {
            memory = memory.after(act, now, LIMITS);
            String key = switch (act) {
                case Act.Create create -> build(create);
                case Act.Schedule(View view) -> update(view, new Lease(now, view.lease().worth()));
                case Act.Renew(View view, Lease lease) -> update(view, lease);
                case Act.Drop(View view, Act.Cause _) -> requireNonNull(catalog.remove(view.key())).design.key;
            };
            events.add(new Event(now, key, act));
        }

        private String update(View view, Lease lease)
        {
            Stored stored = requireNonNull(catalog.get(view.key()));
            stored.stage = Stage.SCHEDULED;
            stored.lease = lease;
            return view.key();
        }

        // A build that fails is a crash: the view stays behind, and nothing is remembered
        private String build(Act.Create create)
        {
            Design design = designs.stream().filter(candidate -> candidate.key.equals(create.proposal().key())).findFirst().orElseThrow();
            Stored view = new Stored(design, now, create.lease());
            assertThat(catalog.put(design.key, view)).isNull();
            if (random.nextDouble() >= design.failureRate) {
                view.stage = Stage.BUILT;
            }
            return design.key;
        }
    }
}
