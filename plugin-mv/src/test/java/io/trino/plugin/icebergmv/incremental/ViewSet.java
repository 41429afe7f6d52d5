package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.testing.Lake;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Views that share their sources. Each step changes the sources, refreshes all the views, and reports every view that went wrong.
 */
final class ViewSet
{
    private final Lake lake = Lake.incremental();
    private final List<View> views = new ArrayList<>();
    private int filled;
    private int steps;

    private record View(String name, String query, Technique technique) {}

    ViewSet(String... setup)
    {
        lake.spareStages();
        lake.run(setup);
    }

    Lake lake()
    {
        return lake;
    }

    /**
     * @param technique for a change that both adds and removes rows
     */
    ViewSet add(Technique technique, String... queries)
    {
        for (String query : queries) {
            views.add(new View("v" + views.size(), query, technique));
        }
        return this;
    }

    void step(String... changes)
    {
        step(UnaryOperator.identity(), _ -> lake, changes);
    }

    /**
     * Refreshes every other view as one task, which is cheaper: half of them in one step, and the rest in the next.
     */
    void halfStagedStep(String... changes)
    {
        step(UnaryOperator.identity(), view -> (views.indexOf(view) + steps) % 2 == 0 ? lake : lake.inOneTask(), changes);
    }

    /**
     * Refreshes every other view by the plain rules and with Trino's own reader, as one task. The rest leave the set, to save time.
     */
    void plainStep(String... changes)
    {
        views.retainAll(views.stream().filter(view -> views.indexOf(view) % 2 == 0).toList());
        filled = views.size();
        Lake plain = lake.inOneTask();
        setSpeedUps(plain, false);
        step(UnaryOperator.identity(), _ -> plain, changes);
    }

    /**
     * Switches the passes and the scan accelerators on or off.
     */
    static void setSpeedUps(Lake lake, boolean enabled)
    {
        lake.set("incremental_passes_enabled", String.valueOf(enabled));
        lake.set("scan_accelerators_enabled", String.valueOf(enabled));
    }

    void appendingStep(String... changes)
    {
        step(technique -> technique == Technique.ROW_BASED ? Technique.APPEND_ONLY : technique, _ -> lake, changes);
    }

    private void step(UnaryOperator<Technique> expected, Function<View, Lake> refresher, String... changes)
    {
        List<String> failures = new ArrayList<>(each(views.subList(filled, views.size()), view -> lake.inOneTask().run(
                "CREATE MATERIALIZED VIEW %s WHEN STALE FAIL AS %s".formatted(view.name(), view.query()),
                "REFRESH MATERIALIZED VIEW " + view.name())));
        filled = views.size();

        lake.run(changes);
        lake.setViewsSmall(steps++ % 2 == 1);
        failures.addAll(each(views, view -> {
            refresher.apply(view).run("REFRESH MATERIALIZED VIEW " + view.name());
            lake.inOneTask().assertSameRows("SELECT * FROM " + view.name(), view.query());
        }));
        Map<String, String> techniques = lastTechniques(lake);
        failures.addAll(each(views, view -> assertThat(techniques.get(view.name())).isEqualTo(nameOf(expected.apply(view.technique())))));
        assertThat(failures).withFailMessage(() -> "After %s:\n%s".formatted(List.of(changes), String.join("\n", failures))).isEmpty();
    }

    // The only full refresh that a step may expect is of a query that has no key to refresh by
    private static String nameOf(Technique technique)
    {
        return technique == Technique.FULL_RECOMPUTE ? "FULL_RECOMPUTE RECOMPUTES_QUERY" : technique.name();
    }

    /**
     * By view, with the reason for a full refresh.
     */
    static Map<String, String> lastTechniques(Lake lake)
    {
        String sql = """
                     SELECT view_name, max_by(concat_ws(' ', technique, reason_code), query_id)
                     FROM system.mv_refresh_history WHERE schema_name = '${schema}' GROUP BY view_name""";
        return lake.query(sql).getMaterializedRows().stream().collect(toImmutableMap(row -> (String) row.getField(0), row -> (String) row.getField(1)));
    }

    private static List<String> each(List<View> views, Consumer<View> check)
    {
        return views.parallelStream()
                .flatMap(view -> Stream.ofNullable(catchThrowable(() -> check.accept(view))).map(failure -> "* %s\n  %s".formatted(view.query(), failure)))
                .toList();
    }
}
