package io.trino.server.mv.workload;

import org.junit.jupiter.api.Test;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

final class TestRuns
{
    private static final Shape SHAPE = new Shape("lake", List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), Shape.Kind.GROUPS);
    private static final Runs.Cost COST = new Runs.Cost(1, 1, 1, 1);

    @Test
    void testOnlyANewViewStartsTheMissesAgain()
    {
        assertThat(missed(onTables(1), onTables(2), onView("a", 3), onTables(4), onView("a", 5), onTables(6))).isEqualTo(2);
        assertThat(missed(onView("a", 1), onTables(2), onView("b", 3), onTables(4), onView("a", 5), onTables(6), onView("b", 7))).isEqualTo(2);
    }

    @Test
    void testMissesOfAnotherUser()
    {
        Runs other = onTables(1).plus(onTables(3)).plus(onTables(5)).plus(onTables(7));
        assertThat(missed(onView("a", 0), other)).isEqualTo(4);
        assertThat(missed(onView("a", 4), other)).isEqualTo(2);
        assertThat(missed(onView("a", 8), other)).isZero();
    }

    private static long missed(Runs... runs)
    {
        return Stream.of(runs).reduce(Runs::plus).orElseThrow().missed().count();
    }

    private static Runs onTables(int second)
    {
        return Runs.ofTables(SHAPE, COST, Instant.ofEpochSecond(second));
    }

    private static Runs onView(String view, int second)
    {
        return Runs.ofView(SHAPE, COST, new Runs.ViewName("s", view), Instant.ofEpochSecond(second));
    }
}
