package io.trino.server.mv.workload;

import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static io.trino.server.mv.workload.Workload.MAX_ENTRIES;
import static org.assertj.core.api.Assertions.assertThat;

final class TestWorkloadBounds
{
    private static final Instant START = Instant.parse("2025-01-01T00:00:00Z");

    @Test
    void testFloodOfOneOffQueriesDoesNotDisplaceARecurringOne()
    {
        Workload workload = new Workload();
        workload.add("user", run("dashboard", START));
        workload.add("user", run("dashboard", START));
        for (int query = 1; query <= MAX_ENTRIES + 1_000; query++) {
            workload.add("user", run("table_" + query, START.plusSeconds(query)));
        }
        assertThat(tables(workload, START)).hasSizeLessThanOrEqualTo(MAX_ENTRIES).contains("dashboard", "table_" + MAX_ENTRIES).doesNotContain("table_1");
    }

    @Test
    void testLongShapesAreBoundedToo()
    {
        Workload workload = new Workload();
        assertThat(workload.add("user", run("x".repeat(20_000), START))).isFalse();
        for (int query = 0; query < 500; query++) {
            workload.add("user", run("x".repeat(9_000) + query, START));
        }
        assertThat(tables(workload, START)).hasSizeBetween(100, 250);
    }

    @Test
    void testTypesOfColumnsCount()
    {
        Workload workload = new Workload();
        assertThat(workload.add("user", run("huge", "x".repeat(200_000), START))).isFalse();
        for (int query = 0; query < 100; query++) {
            workload.add("user", run("table_" + query, START));
            workload.add("user", run("table_" + query, "x".repeat(50_000), START));
        }
        assertThat(tables(workload, START)).hasSizeBetween(30, 50);
    }

    @Test
    void testOldShapesAreForgotten()
    {
        Workload workload = new Workload();
        workload.add("user", run("old", START));
        workload.add("user", run("new", START.plus(Duration.ofDays(2))));
        assertThat(tables(workload, START.plus(Duration.ofDays(31)))).containsExactly("new");
    }

    private static List<String> tables(Workload workload, Instant now)
    {
        return workload.entries(now).stream().map(entry -> entry.runs().shape().sources().getFirst().table()).toList();
    }

    private static Runs run(String table, Instant time)
    {
        return run(table, "bigint", time);
    }

    private static Runs run(String table, String keyType, Instant time)
    {
        Shape.Key key = new Shape.Key(Term.of(new Term.Column("t", "key", keyType)), Shape.Use.GROUP, Optional.empty(), false);
        List<Shape.Source> sources = List.of(new Shape.Source(table, "s", table, List.of()));
        Shape shape = new Shape("lake", sources, List.of(), List.of(key), List.of(), List.of(), List.of(), Shape.Kind.GROUPS);
        return Runs.ofTables(shape, new Runs.Cost(1, 1, 1, 1), time);
    }
}
