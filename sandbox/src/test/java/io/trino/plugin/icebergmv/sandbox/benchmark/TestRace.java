package io.trino.plugin.icebergmv.sandbox.benchmark;

import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

final class TestRace
{
    @Test
    void testSidesTakeTurnsToGoFirst()
    {
        assertThat(order(new Race(1, 2, 1))).containsExactly("stock", "ours", "ours", "stock", "stock", "ours");
    }

    @Test
    void testBaselineRunsInWarmUpAndFirstRounds()
    {
        assertThat(order(new Race(1, 3, 1, 1))).containsExactly("stock", "ours", "ours", "stock", "ours", "ours");
    }

    private static List<String> order(Race race)
    {
        List<String> order = new ArrayList<>();
        race.run(
                List.of("view"),
                race.sparingBaseline(List.of("stock", "ours")),
                _ -> {},
                (_, side) -> {
                    order.add(side);
                    return Measurement.NOTHING;
                },
                _ -> {});
        return order;
    }
}
