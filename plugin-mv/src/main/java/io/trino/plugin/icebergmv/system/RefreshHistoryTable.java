package io.trino.plugin.icebergmv.system;

import com.google.common.collect.Iterables;
import com.google.inject.Inject;
import io.trino.metastore.Column;
import io.trino.plugin.icebergmv.catalog.PendingHistory;
import io.trino.plugin.icebergmv.refresh.run.RefreshLog;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.RefreshRecord;

import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.interval;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.number;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.text;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.time;

final class RefreshHistoryTable
        extends ViewTable<RefreshHistoryTable.Row>
{
    private final Engine engine;
    private final RefreshLog log;
    private final PendingHistory pending;

    @Inject
    RefreshHistoryTable(VisibleViews views, RefreshLog log, PendingHistory pending, Engine engine)
    {
        super("mv_refresh_history", views, List.of(
                text("query_id", row -> row.refresh().queryId()),
                text("user", row -> row.refresh().start().user()),
                text("trigger", row -> row.refresh().start().trigger()),
                text("state", row -> row.refresh().state()),
                text("technique", row -> row.refresh().technique()),
                text("reason_code", row -> row.refresh().reasonCode()),
                text("reason", Row::reason),
                time("start_time", row -> Instant.ofEpochMilli(row.refresh().start().millis())),
                time("end_time", row -> row.refresh().result().endMillis().stream().mapToObj(Instant::ofEpochMilli).findFirst()),
                number("rows_inserted", row -> row.counted().map(RefreshRecord.Result::rowsInserted)),
                number("rows_deleted", row -> row.counted().map(RefreshRecord.Result::rowsDeleted)),
                interval("elapsed_time", row -> row.refresh().elapsed()),
                interval("estimated_full_time", row -> row.refresh().estimates().full().map(estimate -> Duration.ofMillis(estimate.millis()))),
                interval("estimated_incremental_time", row -> row.refresh().estimates().incremental().map(estimate -> Duration.ofMillis(estimate.millis()))),
                new Column<>("violations", "map(varchar, bigint)", row -> row.counted().map(RefreshRecord.Result::violations)),
                interval("cpu_time", row -> row.refresh().result().cost().cpuTime()),
                number("rows_read", row -> row.read().map(RefreshRecord.Cost::rowsRead)),
                number("bytes_read", row -> row.read().map(RefreshRecord.Cost::bytesRead))));
        this.engine = engine;
        this.log = log;
        this.pending = pending;
    }

    @Override
    List<Map<String, Object>> rows(ForeignReport report)
    {
        return report.history();
    }

    @Override
    List<Row> rows(Report report)
    {
        // In the order in which a line moves, so that one that moves meanwhile is not missed
        List<RefreshRecord> running = log.running(report.entry().name());
        Map<String, RefreshRecord> lines = new LinkedHashMap<>();
        report.view().ifPresent(view -> Iterables.concat(view.history().refreshes(), pending.of(view)).forEach(line -> lines.put(line.queryId(), line)));
        running.forEach(line -> lines.putIfAbsent(line.queryId(), line));

        boolean mayCount = report.mayCountView();
        boolean mayCountSources = mayCount && report.mayCountSources();
        ErrorVisibility errors = new ErrorVisibility(report, engine);
        return lines.values().stream()
                .map(refresh -> new Row(
                        refresh,
                        Optional.of(refresh.result()).filter(_ -> mayCount),
                        Optional.of(refresh.result().cost()).filter(_ -> mayCountSources),
                        errors.reason(refresh)))
                .collect(toImmutableList());
    }

    record Row(RefreshRecord refresh, Optional<RefreshRecord.Result> counted, Optional<RefreshRecord.Cost> read, Optional<String> reason) {}
}
