package io.trino.plugin.icebergmv.system;

import com.google.inject.Inject;
import io.trino.metastore.Column;
import io.trino.plugin.icebergmv.refresh.RefreshLog;
import io.trino.plugin.icebergmv.view.RefreshRecord;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.base.Suppliers.memoize;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.interval;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.number;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.text;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.time;

final class RefreshHistoryTable
        extends ViewTable<RefreshHistoryTable.Row>
{
    private final RefreshLog log;

    @Inject
    RefreshHistoryTable(VisibleViews views, RefreshLog log)
    {
        super("mv_refresh_history", views, List.of(
                text("query_id", row -> row.refresh().queryId()),
                text("user", row -> row.refresh().user()),
                text("trigger", row -> row.refresh().trigger()),
                text("state", row -> row.refresh().state()),
                text("technique", row -> row.refresh().technique()),
                text("reason_code", row -> row.refresh().reasonCode()),
                text("reason", Row::reason),
                time("start_time", row -> Instant.ofEpochMilli(row.refresh().startMillis())),
                time("end_time", row -> row.refresh().endMillis().stream().mapToObj(Instant::ofEpochMilli).findFirst()),
                number("rows_inserted", row -> row.counted().map(RefreshRecord::rowsInserted)),
                number("rows_deleted", row -> row.counted().map(RefreshRecord::rowsDeleted)),
                interval("elapsed_time", row -> row.refresh().endMillis().stream().mapToObj(end -> Duration.ofMillis(end - row.refresh().startMillis())).findFirst()),
                interval("estimated_full_time", row -> row.refresh().fullEstimate().map(estimate -> Duration.ofMillis(estimate.millis()))),
                interval("estimated_incremental_time", row -> row.refresh().incrementalEstimate().map(estimate -> Duration.ofMillis(estimate.millis()))),
                new Column<>("violations", "map(varchar, bigint)", row -> row.counted().map(RefreshRecord::violations))));
        this.log = log;
    }

    @Override
    List<Map<String, Object>> rows(ForeignReport report)
    {
        return report.history();
    }

    @Override
    List<Row> rows(Report report)
    {
        List<RefreshRecord> ended = report.view().map(view -> view.history().refreshes()).orElse(List.of());
        Set<String> endedIds = ended.stream().map(RefreshRecord::queryId).collect(toImmutableSet());
        boolean mayCount = report.mayCountView();
        Supplier<Boolean> mayReadSources = memoize(report::mayReadSources);
        return Stream.concat(ended.stream(), log.running(report.entry().name()).stream().filter(refresh -> !endedIds.contains(refresh.queryId())))
                .map(refresh -> new Row(refresh, Optional.of(refresh).filter(_ -> mayCount), reason(report, refresh, mayReadSources)))
                .collect(toImmutableList());
    }

    // The error of a query can quote a value from its sources
    private static Optional<String> reason(Report report, RefreshRecord refresh, Supplier<Boolean> mayReadSources)
    {
        boolean mayRead = refresh.state() != RefreshRecord.State.FAILED || refresh.user().equals(report.session().getUser()) || mayReadSources.get();
        return mayRead ? refresh.reason() : Optional.of("The error is shown only to those who may read all that the view reads");
    }

    record Row(RefreshRecord refresh, Optional<RefreshRecord> counted, Optional<String> reason) {}
}
