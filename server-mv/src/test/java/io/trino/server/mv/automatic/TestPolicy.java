package io.trino.server.mv.automatic;

import io.trino.server.mv.automatic.Simulation.Design;
import io.trino.server.mv.automatic.Simulation.Event;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;

import static io.trino.server.mv.automatic.Act.Cause.COSTS_MORE_THAN_IT_SAVES;
import static io.trino.server.mv.automatic.Act.Cause.DISPLACED;
import static io.trino.server.mv.automatic.Act.Cause.MERGED;
import static io.trino.server.mv.automatic.Act.Cause.NOT_BUILT;
import static io.trino.server.mv.automatic.Act.Cause.OVER_BUDGET;
import static io.trino.server.mv.automatic.Act.Cause.TOO_LARGE;
import static io.trino.server.mv.automatic.Act.Cause.UNUSED;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The simulation itself checks the budget after every round.
 */
@Tag("quick")
final class TestPolicy
{
    private static final int DAY = 24;
    private static final int SEEDS = Integer.getInteger("automatic.seeds", 4);

    @Test
    void testRandomWorkloadsSettle()
    {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            Simulation simulation = new Simulation(seed, 2);
            for (int index = 0; index < 12; index++) {
                long bytes = random.nextLong(10_000, 400_000);
                Design design = simulation.add("v" + index, bytes, random.nextLong(3) * random.nextLong(100_000), random.nextLong(2) * random.nextLong(100_000));
                design.estimate = (long) (bytes * Math.pow(10, random.nextDouble(-2, 0.3)));
                design.dailyGrowth = random.nextDouble(0.01);
                design.dailyRefresh = random.nextLong(20_000);
                design.failureRate = random.nextDouble(0.2);
            }
            simulation.run(60 * DAY);

            assertThat(simulation.views()).as("seed %s", seed).isNotEmpty();
            assertThat(simulation.designs.stream().mapToLong(design -> simulation.builds(design.key)).sum()).as("builds of seed %s", seed).isLessThan(36);
            assertNoQuickReturn(simulation, seed);
        }
    }

    @Test
    void testRivalsOfLikeWorthDoNotTakeTurns()
    {
        Simulation simulation = new Simulation(1, 2);
        simulation.add("ours", 700_000, 50_000, 0);
        simulation.add("theirs", 700_000, 0, 60_000);
        simulation.run(60 * DAY);
        assertThat(simulation.builds("ours") + simulation.builds("theirs")).isEqualTo(1);
        assertThat(simulation.views()).hasSize(1);
    }

    @Test
    void testFarBetterViewDisplacesTheLeastValuable()
    {
        Simulation simulation = new Simulation(1, 1);
        simulation.add("good", 350_000, 90_000);
        simulation.add("poor", 350_000, 10_000);
        simulation.run(2 * DAY);
        simulation.add("better", 350_000, 80_000);
        simulation.run(30 * DAY);
        assertThat(simulation.views()).containsExactly("better", "good");
        assertThat(simulation.drops("poor")).containsExactly(DISPLACED);
    }

    @Test
    void testWrongEstimateIsTriedOnceAndCostsNoOtherView()
    {
        Simulation simulation = new Simulation(1, 1);
        simulation.add("modest", 500_000, 1_000);
        simulation.run(2);
        simulation.add("huge", 2_000_000, 900_000).estimate = 1_000;
        simulation.run(50 * DAY);
        assertThat(simulation.drops("huge")).containsExactly(TOO_LARGE);
        assertThat(simulation.drops("modest")).isEmpty();
    }

    @Test
    void testViewThatOutgrowsTheBudgetGoesAlone()
    {
        Simulation simulation = new Simulation(1, 1);
        Design growing = simulation.add("growing", 100_000, 900_000);
        simulation.add("steady", 100_000, 1_000);
        simulation.run(DAY);
        growing.bytes = 1_500_000;
        simulation.run(30 * DAY);
        assertThat(simulation.views()).containsExactly("steady");
        assertThat(simulation.drops("growing")).containsExactly(OVER_BUDGET);
    }

    @Test
    void testIdleAndCostlyViewsGoAfterTheRetention()
    {
        Simulation simulation = new Simulation(1, 1);
        Design idle = simulation.add("idle", 1_000, 50_000);
        simulation.add("costly", 1_000, 1_000).dailyRefresh = 50_000;
        simulation.run(3);
        idle.saving[0] = 0;
        simulation.run(6 * DAY);
        assertThat(simulation.views()).containsExactly("costly", "idle");
        simulation.run(3 * DAY);
        assertThat(simulation.drops("idle")).containsExactly(UNUSED);
        assertThat(simulation.drops("costly")).containsExactly(COSTS_MORE_THAN_IT_SAVES);
    }

    @Test
    void testDowntimeIsNotIdleness()
    {
        Simulation simulation = new Simulation(1, 1);
        Design design = simulation.add("view", 1_000, 50_000);
        simulation.run(1);
        design.saving[0] = 0;
        simulation.shutDownFor(20);
        simulation.run(12);
        design.saving[0] = 50_000;
        simulation.run(10 * DAY);
        assertThat(simulation.drops("view")).isEmpty();
    }

    @Test
    void testMergedViewReplacesItsPartsOnlyOnceItIsBuilt()
    {
        Simulation simulation = new Simulation(1, 1);
        simulation.add("a", 100_000, 50_000);
        simulation.add("b", 100_000, 50_000);
        simulation.run(DAY);
        Design merged = simulation.add("ab", 150_000, 1_000);
        merged.supersedes = Set.of("a", "b");
        merged.failureRate = 1;
        simulation.run(3 * DAY);
        assertThat(simulation.views()).contains("a", "b");
        assertThat(simulation.drops("ab")).containsOnly(NOT_BUILT);
        merged.failureRate = 0;
        simulation.run(30 * DAY);
        assertThat(simulation.views()).containsExactly("ab");
        assertThat(simulation.drops("a")).containsExactly(MERGED);
    }

    private static void assertNoQuickReturn(Simulation simulation, int seed)
    {
        Map<String, Instant> dropped = new HashMap<>();
        for (Event event : simulation.events) {
            if (event.act() instanceof Act.Drop drop && drop.cause() != NOT_BUILT) {
                dropped.put(event.key(), event.time());
            }
            // Another cluster cannot know of a view that came and went between two of its rounds
            if (event.act() instanceof Act.Create && dropped.containsKey(event.key()) && !simulation.drops(event.key()).contains(TOO_LARGE)) {
                assertThat(Duration.between(dropped.get(event.key()), event.time())).as("seed %s: %s", seed, event).isGreaterThanOrEqualTo(Duration.ofDays(1));
            }
        }
    }
}
