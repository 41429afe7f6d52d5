package io.trino.plugin.icebergmv.schedule;

import com.google.common.base.Splitter;
import io.trino.plugin.icebergmv.refresh.RefreshStats;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.StoredFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.GlueLake.TOTALS;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.testing.assertions.Assert.assertEventually;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestMonitoring
{
    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @Test
    void testRefreshesAreCounted()
    {
        RefreshStats stats = service(server(), RefreshStats.class);
        Supplier<long[]> counts = () -> new long[] {stats.getFullRecompute(), stats.getNoOp(), stats.getAppendOnly(), stats.getSucceeded(), stats.getFailed()};
        long[] before = counts.get();
        lake.createView("totals", "", "SELECT 1 / amount AS ratio FROM sales");
        lake.run(
                "REFRESH MATERIALIZED VIEW totals",
                "INSERT INTO sales VALUES ('a', 2)",
                "REFRESH MATERIALIZED VIEW totals",
                "INSERT INTO sales VALUES ('a', 0)");
        lake.assertFails("REFRESH MATERIALIZED VIEW totals").hasMessage("Division by zero");
        lake.as("colleague").assertFails("REFRESH MATERIALIZED VIEW totals").hasMessage("Division by zero");
        long[] after = counts.get();
        assertThat(IntStream.range(0, after.length).mapToLong(index -> after[index] - before[index])).containsExactly(1L, 1L, 1L, 3L, 2L);
        assertThat(stats.getIncrementalTime().getAllTime().getCount()).isPositive();
    }

    @Test
    void testListingMeasuresStaleness()
    {
        lake.createView("totals", "", TOTALS);
        lake.run("CREATE MATERIALIZED VIEW late WITH (target_lag = '100ms') AS " + TOTALS);
        ViewStats stats = service(server(), ViewStats.class);
        assertEventually(() -> {
            service(server(), ViewPoller.class).poll();
            assertThat(List.of(stats.getViews(), stats.getStaleViews(), stats.getViewsOverTargetLag(), stats.getDamagedViews()))
                    .containsExactly(2L, 1L, 1L, 0L);
        });
    }

    @Test
    void testAlertingQueryOfTheManual()
            throws IOException
    {
        Path manual = Stream.of("docs", "../docs").map(directory -> Path.of(directory, "monitoring.md")).filter(Files::exists).findFirst().orElseThrow();
        String alert = Splitter.on(Pattern.compile("```(sql)?")).splitToList(Files.readString(manual)).get(1).replace(";", "");
        lake.createView("totals", "", TOTALS);
        lake.run("CREATE MATERIALIZED VIEW failing AS SELECT 1 / (amount - 1) AS ratio FROM sales");
        lake.assertFails("REFRESH MATERIALIZED VIEW failing").hasMessage("Division by zero");
        lake.assertRows("SELECT view_name, problem FROM (%s)".formatted(alert), "failing, Division by zero");
    }

    @Test
    void testHistoryKeepsTheLastSuccessThroughManyFailures()
    {
        Function<String, RefreshRecord> started = queryId -> RefreshRecord.running(queryId, "owner", RefreshRecord.Trigger.SCHEDULE, 0);
        RefreshHistory history = new RefreshHistory(StoredFormat.VERSION, List.of(started.apply("success").succeeded(0, 0, Map.of(), Optional.empty())));
        for (int index = 0; index < 2 * RefreshHistory.MAX_SIZE; index++) {
            history = history.with(started.apply("failure" + index).failed("CODE", "message", Map.of()));
        }
        assertThat(history.refreshes()).hasSize(RefreshHistory.MAX_SIZE);
        assertThat(history.lastSuccess().map(RefreshRecord::queryId)).contains("success");
    }
}
