package io.trino.server.mv;

import com.google.common.collect.Lists;
import com.google.inject.Key;
import io.trino.server.mv.catalog.KnownCatalogs;
import io.trino.server.mv.report.FinishedQueries;
import io.trino.server.mv.report.RewriteLog;
import io.trino.server.mv.saved.SavedDocument;
import io.trino.server.mv.saved.SavedDocumentsConfig;
import io.trino.server.mv.workload.Runs;
import io.trino.server.mv.workload.Watcher;
import io.trino.server.mv.workload.Workload;
import io.trino.server.mv.workload.WorkloadConfig;
import io.trino.server.testing.TestingTrinoServer;
import io.trino.testing.MaterializedRow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.server.mv.Trips.advice;
import static io.trino.server.mv.Trips.column;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

@TestInstance(PER_CLASS)
final class TestWorkload
{
    private static final String SHAPES = "SELECT shape FROM system.runtime.mv_workload WHERE shape LIKE '%lake.watched.%'";

    private final Trips trips = new Trips("watched");

    @Test
    void testQueriesThatDifferInLiteralsShareAShape()
    {
        Client user = trips.as("shapes");
        user.run("SELECT district, sum(fare * (1 - discount)) FROM trips t JOIN zones z ON t.zone = z.zone WHERE tier = 'gold' AND booked > DATE '2025-01-05' GROUP BY 1");
        user.run("""
                WITH picked AS (
                    SELECT district, fare, discount, tier FROM zones, trips WHERE booked BETWEEN DATE '2025-02-01' AND current_date AND trips.zone = zones.zone)
                SELECT sum(fare * (1 - discount)) AS secret_alias FROM picked WHERE tier IN ('blue', 'none') GROUP BY district -- secret comment""");
        assertThat(user.run("SELECT shape, query_count, rows_read, cpu_time > INTERVAL '0' SECOND FROM system.runtime.mv_workload").getMaterializedRows())
                .singleElement()
                .extracting(MaterializedRow::getFields)
                .isEqualTo(List.of(
                        "SELECT zones.district, sum((trips.fare * (CAST(1 AS decimal(10,0)) - trips.discount))) FROM lake.watched.trips, lake.watched.zones "
                                + "WHERE trips.zone = zones.zone AND trips.tier IN (?) AND trips.booked BETWEEN ? AND ? GROUP BY zones.district",
                        2L,
                        2L * (Trips.ROWS + 20),
                        true));
    }

    @Test
    void testTypeOfALiteralMakesNoDifference()
    {
        Client user = trips.as("precisions");
        for (String condition : List.of("> 3", "> 2.5", "> 2.25", "> 2.5e0", "BETWEEN 1.5 AND 7", "* 1.5 > 4")) {
            user.run("SELECT count(*) FROM trips WHERE driver " + condition);
        }
        assertThat(column(user, SHAPES)).containsExactly("SELECT count(*) FROM lake.watched.trips WHERE ?(trips.driver)");
    }

    @Test
    void testOrderOfALeftJoinsEqualitiesMakesNoDifference()
    {
        Client user = trips.as("orders");
        for (String condition : List.of("t.zone = z.zone AND tier = district", "district = tier AND t.zone = z.zone")) {
            user.run("SELECT count(district) FROM trips t LEFT JOIN zones z ON " + condition);
        }
        assertThat(column(user, SHAPES)).hasSize(1);
    }

    @Test
    void testNoLiteralIsKept(@TempDir Path directory)
            throws IOException
    {
        Client user = trips.as("literals");
        List<String> values = List.of(
                "tier = 'secret'",
                "id IN (7777, 1)",
                "tier LIKE 'secret%'",
                "regexp_like(tier, 'secret')",
                "tier || 'secret'",
                "coalesce(tier, 'secret')",
                "CASE WHEN firm IS NULL THEN 7777 END",
                "CASE tier WHEN 'secret' THEN 1 END",
                "nullif(id, 7777)",
                "fare * 7777",
                "id % 7777",
                "round(fare, 7777)",
                "date_add('day', 7777, started)",
                "started > TIMESTAMP '7777-01-01 00:00:00'",
                "date_format(started, '%Y secret')",
                "date_format(started, '%Y 7777')",
                "format_datetime(started, 'yyyy ''secret'' MM')",
                "split_part(tier, 'secret', 1)",
                "json_extract_scalar(tier, '$[\"secret\"]')",
                "element_at(map(ARRAY[tier], ARRAY[id]), 'secret')",
                "any_match(ARRAY['secret'], x -> x = tier)",
                "tier = current_user",
                "from_unixtime(id + 7777, 'UTC')",
                "try(id / 7777)");
        for (List<String> some : Lists.partition(values, 8)) {
            user.run(some.stream()
                    .map(value -> "SELECT count(*) + count(%1$s) FROM trips WHERE firm = 7777 AND (%1$s) IS NULL GROUP BY %1$s".formatted(value))
                    .collect(joining(" UNION ALL ")));
        }
        List<Workload.Entry> entries = watcher().entries().stream().filter(entry -> entry.user().equals(user.session().getUser())).toList();
        assertThat(entries).hasSizeGreaterThan(5);

        SavedDocumentsConfig config = new SavedDocumentsConfig().setDirectory(directory.toString());
        new SavedDocument<>(config, "workload", 1, Workload.Saved.class).save(new Workload.Saved(entries));
        assertThat(new SavedDocument<>(config, "workload", 1, Workload.Saved.class).load()).contains(new Workload.Saved(entries));
        assertThat(entries.stream().map(entry -> entry.runs().shape().toString())).noneMatch(shape -> shape.matches("(?s).*(secret|7777|advised_).*"));
        assertThat(Files.readString(directory.resolve("workload.json"))).doesNotContain("secret");
    }

    @Test
    void testStructureIsKept()
    {
        Client user = trips.as("structure");
        List<String> keys = List.of(
                "date_format(trips.started, '%Y-%m-01')",
                "format_datetime(trips.started, 'yyyy-MM')",
                "date_trunc('week', trips.booked)",
                "from_unixtime(CAST(trips.firm AS double), 'Europe/Berlin')",
                "from_unixtime(CAST(trips.firm AS double), CAST(5 AS bigint), CAST(30 AS bigint))",
                "(trips.riders % 2)",
                "nullif(trips.riders, 0)");
        user.run("SELECT count(*) FROM trips GROUP BY " + String.join(", ", keys));
        assertThat(getOnlyElement(column(user, SHAPES))).contains(keys);
    }

    @Test
    void testOnlyFinishedQueriesOfUsersAreWorkload()
    {
        Client user = trips.as("kinds");
        String sql = "SELECT firm, count(*) AS trips FROM trips GROUP BY 1";
        user.run("EXPLAIN " + sql);
        user.run("SHOW STATS FOR trips");
        user.run("SELECT count(*) FROM tpch.tiny.nation");
        assertThatThrownBy(() -> user.run("SELECT sum(id / (firm - 1)) FROM trips")).hasMessageContaining("Division by zero");
        user.createView("by_firm", sql);
        assertThat(column(user, SHAPES)).isEmpty();

        user.run(sql);
        user.run("DROP MATERIALIZED VIEW by_firm");
        user.run(sql);
        assertThat(column(user, "SELECT ARRAY[query_count, rewritten_count] FROM system.runtime.mv_workload")).containsExactly("[2, 1]");
        assertThat(advice(user)).hasSize(1);
        assertThat(column(user, "SELECT sum(query_count) FROM system.runtime.mv_workload")).as("after sampling").containsExactly("2");
    }

    @Test
    void testEarlierVersionIsNotWorkload()
    {
        Client user = trips.as("traveller");
        user.run("CREATE TABLE versions AS SELECT * FROM zones");
        Object first = user.run("SELECT snapshot_id FROM \"versions$snapshots\" ORDER BY committed_at DESC LIMIT 1").getOnlyValue();
        user.run("INSERT INTO versions VALUES (20, 'new')");

        user.run("SELECT count(*) FROM versions FOR VERSION AS OF %s GROUP BY district".formatted(first));
        user.run("SELECT count(*) FROM versions GROUP BY zone");

        assertThat(column(user, SHAPES + " AND shape LIKE '%versions%'")).singleElement().asString().endsWith("GROUP BY versions.zone");
    }

    @Test
    void testUsersSeeOnlyWhatTheyMay()
    {
        String sql = "SELECT driver, max(fare) FROM trips GROUP BY 1";
        for (String restricted : List.of("filtered", "masked", "looked_up")) {
            Stream.of(1, 2).forEach(_ -> trips.as(restricted).run(sql));
            assertThat(watcher().entries()).noneMatch(entry -> entry.user().equals("advised_" + restricted));
            trips.as(restricted).run("CALL system.runtime.mv_import_queries(ARRAY['%s'])".formatted(sql));
            assertThat(advice(trips.as(restricted))).isEmpty();
        }

        trips.as("author").run(sql);
        String shape = SHAPES + " AND shape LIKE '%max(trips.fare)%'";
        assertThat(column(trips.client().as("colleague"), shape)).hasSize(1);
        for (String user : List.of("advised_stranger", "no_fare", "trips_filtered")) {
            assertThat(column(trips.client().as(user), shape)).as(user).isEmpty();
        }
    }

    @Test
    void testRestartKeepsVersionOne(@TempDir Path directory)
            throws IOException
    {
        Path file = directory.resolve("workload.json");
        String saved = """
                {"version": 1, "content": {"entries": [{"user": "ann", "runs": {
                    "shape": {
                        "catalog": "lake", "kind": "GROUPS", "joins": [],
                        "sources": [{"id": "t", "schema": "s", "table": "t", "leftJoin": []}],
                        "keys": [{"term": %1$s, "use": "BOUND", "period": {"column": %1$s, "grain": "DAY"}, "roundsTime": false}],
                        "measures": [{"call": {"text": ["count(*)"], "columns": []}, "state": "NONE"}]},
                    "onTables": {"count": 3, "cpuMicros": 9000, "rows": 30, "bytes": 300},
                    "onViews": {"count": 1, "cpuMicros": 1000, "rows": 1, "bytes": 10},
                    "lastView": {"schema": "s", "name": "v"},
                    "firstSeen": "%2$s", "lastSeen": "%2$s"}}]}}"""
                .formatted("{\"text\": [\"\", \"\"], \"columns\": [{\"source\": \"t\", \"name\": \"day\", \"type\": \"date\"}]}", Instant.now());
        Files.writeString(file, saved);
        assertThat(afterRestart(directory)).singleElement().extracting(Workload.Entry::runs).satisfies(runs -> {
            assertThat(runs.shape().describe()).isEqualTo("SELECT count(*) FROM lake.s.t WHERE t.day BETWEEN ? AND ?");
            assertThat(runs.total()).isEqualTo(new Runs.Cost(4, 10_000, 31, 310));
        });

        for (String unreadable : List.of(saved.replace("\"version\": 1", "\"version\": 2"), saved.substring(0, 100), "")) {
            Files.writeString(file, unreadable);
            assertThat(afterRestart(directory)).isEmpty();
            assertThat(directory.resolve("workload.json.unreadable")).hasContent(unreadable);
        }
    }

    private static List<Workload.Entry> afterRestart(Path directory)
    {
        TestingTrinoServer server = RewriteServer.runner().getCoordinator();
        Watcher watcher = new Watcher(
                server.getPlannerContext(),
                server.getInstance(Key.get(KnownCatalogs.class)),
                server.getInstance(Key.get(FinishedQueries.class)),
                server.getInstance(Key.get(RewriteLog.class)),
                new WorkloadConfig(),
                new SavedDocumentsConfig().setDirectory(directory.toString()));
        watcher.start();
        watcher.stop();
        return watcher.entries();
    }

    private static Watcher watcher()
    {
        return RewriteServer.runner().getCoordinator().getInstance(Key.get(Watcher.class));
    }
}
