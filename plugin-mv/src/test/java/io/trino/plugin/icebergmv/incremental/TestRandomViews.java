package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.testing.MaterializedRow;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.lang.Math.floorMod;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Compares random views with their queries over rounds of random changes.
 * For a long run, set {@code -Dmv.differential.refreshes}; {@code -Dmv.differential.seed} picks the first batch.
 */
final class TestRandomViews
{
    private static final int REFRESHES = Integer.getInteger("mv.differential.refreshes", 25);
    private static final long SEED = Long.getLong("mv.differential.seed", 1);
    // In a long run, more views share each change, and more refreshes share the cost of creating a view
    private static final int VIEWS = Integer.getInteger("mv.differential.views", REFRESHES > 1000 ? 40 : 12);
    private static final int ROUNDS = Integer.getInteger("mv.differential.rounds", REFRESHES > 1000 ? 20 : 4);
    // The other rounds run each query as one task
    private static final int ROUNDS_PER_STAGED_ROUND = Integer.getInteger("mv.differential.staged-every", REFRESHES > 1000 ? 23 : 1);
    // Such a round has no passes and no scan accelerators
    private static final int ROUNDS_PER_PLAIN_ROUND = Integer.getInteger("mv.differential.plain-every", 5);
    // Such a round sends keys to scans as a large change would
    private static final int ROUNDS_PER_SUMMARIZED_ROUND = Integer.getInteger("mv.differential.summarized-every", 3);
    private static final int VIEWS_PER_COMPARISON = 3;

    private final Multiset<String> techniques = HashMultiset.create();
    private final List<String> failures = Collections.synchronizedList(new ArrayList<>());

    private record View(String name, String query)
    {
        int kind(long seed)
        {
            return floorMod(seed + name.hashCode(), 4);
        }

        boolean readsAny(Set<String> tables)
        {
            return tables.stream().anyMatch(query::contains);
        }
    }

    @Test
    void testViewsEqualTheirQueries()
    {
        for (long seed = SEED; refreshes() < REFRESHES; seed++) {
            runBatch(seed);
            Logger.get(TestRandomViews.class).info(
                    "Through seed %s: %s refreshes, %.1f%% incremental, %s failures, %s",
                    seed,
                    refreshes(),
                    100 * incrementalShare(),
                    failures.size(),
                    techniques);
        }
        assertThat(failures).withFailMessage(() -> String.join("\n", failures)).isEmpty();
        assertThat(incrementalShare()).as("share of %s that is incremental", techniques).isGreaterThan(0.9);
    }

    private void runBatch(long seed)
    {
        RandomSql random = new RandomSql(seed);
        Lake lake = Lake.incremental();
        lake.setSystemProperty("task_concurrency", "2");
        lake.setSystemProperty("join_distribution_type", List.of("PARTITIONED", "AUTOMATIC", "BROADCAST").get(floorMod(seed, 3)));
        List<String> log = new ArrayList<>();
        Consumer<String> run = sql -> {
            log.add(sql);
            lake.run(sql);
        };
        for (String table : RandomSql.TABLES) {
            run.accept(random.createTable(table));
            run.accept(random.insert(table, 6));
        }
        List<View> views = new ArrayList<>(IntStream.range(0, VIEWS).mapToObj(i -> new View("v" + i, random.query())).toList());
        dropFailing(views, seed, log, view -> {
            Lake creating = storingState(lake, view, seed);
            creating.run("CREATE MATERIALIZED VIEW %s WHEN STALE FAIL AS %s".formatted(view.name(), view.query()), "REFRESH MATERIALIZED VIEW " + view.name());
        });

        for (int round = 0; round < ROUNDS; round++) {
            boolean small = (seed + round) % 2 == 0;
            lake.setViewsSmall(small);
            boolean plain = floorMod(seed + round + 1, ROUNDS_PER_PLAIN_ROUND) == 0;
            ViewSet.setSpeedUps(lake, !plain);
            lake.set("always_summarize_keys", String.valueOf(floorMod(seed + round, ROUNDS_PER_SUMMARIZED_ROUND) == 0));
            log.add("-- refresh, as %s views%s".formatted(small ? "small" : "large", plain ? ", with no passes or scan accelerators" : ""));
            // The rules take other ways for a change that only adds, only removes, or leaves some tables alone
            Set<String> changed = new HashSet<>();
            for (int changes = round % 3 == 0 ? 2 + random.nextInt(5) : 1; changes > 0; changes--) {
                String table = RandomSql.TABLES.get(random.nextInt(RandomSql.TABLES.size()));
                run.accept(random.change(table, (long) lake.value("SELECT count(*) FROM " + table)));
                changed.add(table);
            }
            List<View> due = new ArrayList<>(views.stream().filter(view -> view.readsAny(changed)).toList());
            views.removeAll(due);
            // Some state is stored only by a full refresh that follows a change
            if (round == 0) {
                dropFailing(due, seed, log, view -> recomputeSome(lake, view, seed));
            }
            refreshAndCompare((seed + round) % ROUNDS_PER_STAGED_ROUND == 0 ? lake : lake.inOneTask(), due, seed, log);
            views.addAll(due);

            Map<String, String> last = ViewSet.lastTechniques(lake);
            due.forEach(view -> techniques.add(last.get(view.name())));
        }
        lake.run("DROP SCHEMA ${schema} CASCADE");
    }

    /**
     * One view in four is stored without the optional state.
     */
    private static Lake storingState(Lake lake, View view, long seed)
    {
        Lake session = lake.inOneTask();
        session.set("operator_state_enabled", String.valueOf(view.kind(seed) != 0));
        return session;
    }

    private static void recomputeSome(Lake lake, View view, long seed)
    {
        if (view.kind(seed) == 1) {
            Lake session = lake.inOneTask();
            session.set("refresh_policy", "FULL");
            session.run("REFRESH MATERIALIZED VIEW " + view.name());
        }
    }

    private void refreshAndCompare(Lake lake, List<View> views, long seed, List<String> log)
    {
        dropFailing(views, seed, log, view -> lake.run("REFRESH MATERIALIZED VIEW " + view.name()));
        List<View> suspects = new ArrayList<>(Lists.partition(views, VIEWS_PER_COMPARISON).parallelStream()
                .filter(group -> catchThrowable(() -> compare(lake, group)) != null)
                .flatMap(List::stream)
                .toList());
        views.removeAll(suspects);
        dropFailing(suspects, seed, log, view -> compare(lake, List.of(view)));
        views.addAll(suspects);
    }

    private void dropFailing(List<View> views, long seed, List<String> log, Consumer<View> action)
    {
        views.removeAll(views.parallelStream().filter(view -> {
            Throwable failure = catchThrowable(() -> action.accept(view));
            if (failure != null) {
                String report = "Seed %s, %s: %s\n%s\n%s".formatted(seed, view.name(), view.query(), failure, String.join(";\n", log));
                Logger.get(TestRandomViews.class).error("%s", report);
                failures.add(report);
            }
            return failure != null;
        }).toList());
    }

    private static void compare(Lake lake, List<View> views)
    {
        String template = "SELECT %s, '%s ' || json_format(CAST(ARRAY[ROW(" + RandomSql.COLUMNS + ")] AS json)) FROM %s";
        List<MaterializedRow> rows = lake.query(views.stream()
                        .flatMap(view -> Stream.of(
                                template.formatted(true, view.name(), view.name()),
                                template.formatted(false, view.name(), "(" + view.query() + ")")))
                        .collect(joining(" UNION ALL ")))
                .getMaterializedRows();
        assertThat(side(rows, true)).isEqualTo(side(rows, false));
    }

    private static List<String> side(List<MaterializedRow> rows, boolean stored)
    {
        return rows.stream().filter(row -> row.getField(0).equals(stored)).map(row -> (String) row.getField(1)).sorted().toList();
    }

    /**
     * Those that had a change to apply.
     */
    private int refreshes()
    {
        return techniques.size() - techniques.count(Technique.NO_OP.name());
    }

    private double incrementalShare()
    {
        return 1 - (double) techniques.stream().filter(technique -> technique.startsWith(Technique.FULL_RECOMPUTE.name())).count() / refreshes();
    }
}
