package io.trino.plugin.icebergmv.schedule;

import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.testing.MaterializedRow;
import io.trino.testing.QueryFailedException;
import org.apache.iceberg.Snapshot;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Views over tables whose rows are 0, 1, 2 and so on. For each table, a view has the least and the greatest of the latest numbers that reached it
 * by any path, so its own row tells whether it mixes two moments.
 */
final class RandomGraph
{
    private static final int TABLES = 2;

    private final Lake lake;
    private final Random random;
    private final List<String> views = new ArrayList<>();
    private final List<String> script = new CopyOnWriteArrayList<>();
    private final Set<String> plainRefreshes = ConcurrentHashMap.newKeySet();
    private final Map<String, Long> checkedUntil = new HashMap<>();
    private final long[] latest = new long[TABLES];

    RandomGraph(Lake lake, Random random, int size)
    {
        this.lake = lake;
        this.random = random;
        IntStream.range(0, TABLES).forEach(table -> run("CREATE TABLE t%s AS SELECT BIGINT '0' AS n".formatted(table)));
        IntStream.range(0, size).forEach(index -> addView("v" + index, index == size - 1));
    }

    List<String> views()
    {
        return views;
    }

    String script()
    {
        return String.join(";\n", script);
    }

    synchronized void write(int choice)
    {
        int table = choice % TABLES;
        latest[table]++;
        run("INSERT INTO t%s VALUES %s".formatted(table, latest[table]));
    }

    /**
     * It may mix moments, and may lose to another refresh.
     */
    void refreshPlainly(String view)
    {
        String sql = "REFRESH MATERIALIZED VIEW " + view;
        script.add(sql);
        try {
            plainRefreshes.add(lake.server().executeWithPlan(lake.session(), sql).queryId().toString());
        }
        catch (QueryFailedException e) {
            plainRefreshes.add(e.getQueryId().toString());
        }
    }

    /**
     * Reads every version of a view that was committed since the last check.
     *
     * @return how many of them had to be of one moment
     */
    int checkNewVersions(String view)
    {
        List<Snapshot> snapshots = Streams.stream(lake.table(view).snapshots())
                .filter(snapshot -> RefreshState.isIn(snapshot) && snapshot.sequenceNumber() >= checkedUntil.getOrDefault(view, 0L))
                .toList();
        if (snapshots.isEmpty()) {
            return 0;
        }
        List<MaterializedRow> rows = lake.query(snapshots.stream()
                .map(snapshot -> "SELECT *, %s AS version FROM stock.${schema}.%s FOR VERSION AS OF %s"
                        .formatted(snapshot.sequenceNumber(), view, snapshot.snapshotId()))
                .collect(joining(" UNION ALL ", "", " ORDER BY version"))).getMaterializedRows();
        assertThat(rows).as(view).hasSameSizeAs(snapshots);
        for (int column = 0; column < 2 * TABLES; column++) {
            int position = column;
            assertThat(rows.stream().map(row -> (Long) row.getField(position)).toList()).as("%s goes back in time: %s", view, rows).isSorted();
        }
        int checked = 0;
        for (int index = 0; index < rows.size(); index++) {
            Snapshot snapshot = snapshots.get(index);
            if (snapshot.sequenceNumber() > checkedUntil.getOrDefault(view, 0L) && !plainRefreshes.contains(snapshot.summary().get("trino_query_id"))) {
                List<Object> row = rows.get(index).getFields();
                assertThat(row.subList(0, TABLES)).as("%s mixes moments: %s", view, rows).isEqualTo(row.subList(TABLES, 2 * TABLES));
                checked++;
            }
        }
        checkedUntil.put(view, snapshots.getLast().sequenceNumber());
        return checked;
    }

    // Only the top has a lag of its own for certain, and it reads every view that no other does
    private void addView(String name, boolean isTop)
    {
        List<String> inputs = new ArrayList<>();
        // At least these two paths lead to one table
        if (views.isEmpty() || isTop) {
            inputs.add(latestOf(0));
        }
        else if (random.nextBoolean()) {
            inputs.add(latestOf(random.nextInt(TABLES)));
        }
        for (String lower : views) {
            boolean isUnread = script.stream().noneMatch(sql -> sql.matches("(?s).*TABLE %s\\b.*".formatted(lower)));
            if (random.nextInt(views.size()) == 0 || (isUnread && isTop) || (inputs.isEmpty() && lower.equals(views.getLast()))) {
                inputs.add("TABLE " + (random.nextInt(4) == 0 ? logicalViewOver(lower) : lower));
            }
        }
        String lag = isTop ? "1m" : pick("DOWNSTREAM", "DOWNSTREAM", "1m", "1h");
        String clauses = pick("", "GRACE PERIOD INTERVAL '0' SECOND WHEN STALE FAIL");
        run("CREATE MATERIALIZED VIEW %s %s WITH (target_lag = '%s', refresh_policy = '%s') AS SELECT %s, %s FROM (%s)".formatted(
                name,
                clauses,
                lag,
                pick("AUTO", "INCREMENTAL", "INCREMENTAL", "FULL"),
                forEachTable(table -> "coalesce(min(nullif(least%1$s, -1)), -1) AS least%1$s".formatted(table)),
                forEachTable(table -> "max(gate(greatest%1$s)) AS greatest%1$s".formatted(table)),
                String.join(" UNION ALL ", inputs)));
        views.add(name);
        // No view could be created over it otherwise
        if (!clauses.isEmpty()) {
            run("CALL system.refresh_materialized_view('${schema}', '%s', false, true)".formatted(name));
        }
    }

    private String logicalViewOver(String view)
    {
        run("CREATE OR REPLACE VIEW over_%1$s AS TABLE %1$s".formatted(view));
        return "over_" + view;
    }

    // -1 stands for a table that is not on the path
    private static String latestOf(int read)
    {
        IntFunction<String> value = table -> table == read ? "max(n)" : "BIGINT '-1'";
        return "SELECT %s, %s FROM t%s".formatted(
                forEachTable(table -> value.apply(table) + " AS least" + table),
                forEachTable(table -> value.apply(table) + " AS greatest" + table),
                read);
    }

    private static String forEachTable(IntFunction<String> column)
    {
        return IntStream.range(0, TABLES).mapToObj(column).collect(joining(", "));
    }

    private String pick(String... choices)
    {
        return choices[random.nextInt(choices.length)];
    }

    private void run(String sql)
    {
        script.add(sql);
        lake.run(sql);
    }
}
