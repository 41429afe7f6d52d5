package io.trino.plugin.icebergmv.system;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.schedule.Schedule;
import io.trino.plugin.icebergmv.schedule.Timetable;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.Bases;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.connector.SchemaTableName;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.icebergmv.system.ViewTable.Column.interval;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.number;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.text;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.time;

final class FreshnessTable
        extends ViewTable<FreshnessTable.Row>
{
    @Inject
    FreshnessTable(VisibleViews views, Timetable timetable, Engine engine)
    {
        super("mv_freshness", views, List.of(
                text("origin", _ -> "NATIVE"),
                text("freshness", row -> row.freshness().status()),
                text("reason", row -> row.report().causes().reason(row.report().entry(), row.freshness())),
                time("stale_since", Row::staleSince),
                interval("staleness", Row::staleness),
                time("last_refresh_time", row -> row.lastRefresh().map(refresh -> Instant.ofEpochMilli(refresh.start().millis()))),
                text("last_refresh_technique", row -> row.lastRefresh().flatMap(RefreshRecord::technique)),
                text("refresh_policy", row -> row.view().map(view -> view.definition().settings().refreshPolicy())),
                interval("target_lag", row -> row.view().flatMap(view -> timetable.schedule(view.name())).flatMap(Schedule::lag)),
                time("next_refresh_time", row -> row.view().flatMap(view -> timetable.nextRefreshTime(view.name()))),
                number("row_count", row -> row.counted().flatMap(MaterializedView::intactState).map(RefreshState::rowCount)),
                number("size_bytes", row -> row.counted().flatMap(MaterializedView::sizeBytes)),
                text("owner", row -> row.view().map(view -> view.definition().owner())),
                text("error", Row::error),
                number("state_bytes", row -> row.counted().flatMap(MaterializedView::stateBytes)),
                time("data_time", row -> row.freshness().dataTime(row.report().session().getStart())),
                new Column<>("consistent", "boolean", Row::isConsistent),
                new Column<>("refresh_suspended", "boolean", row -> row.view().map(view -> view.definition().settings().refreshSuspended())),
                text("root_cause_view", row -> row.rootCause().map(cause -> cause.view().name().toString())),
                text("root_cause", row -> row.rootCause().map(RootCauses.Cause::describe)),
                text("missing_source", row -> row.view()
                        .filter(_ -> row.freshness().status() == Freshness.Status.STALE)
                        .flatMap(view -> MissingSource.of(row.report(), view, engine))
                        .map(SchemaTableName::toString))));
    }

    @Override
    List<Map<String, Object>> rows(ForeignReport report)
    {
        return report.freshness();
    }

    @Override
    List<Row> rows(Report report)
    {
        return List.of(new Row(
                report,
                report.survey().freshness(report.entry()),
                report.view().flatMap(view -> view.history().lastSuccess()),
                report.view().filter(_ -> report.mayCountView())));
    }

    record Row(Report report, Freshness freshness, Optional<RefreshRecord> lastRefresh, Optional<MaterializedView> counted)
    {
        Optional<MaterializedView> view()
        {
            return report.view();
        }

        Optional<String> error()
        {
            return switch (report.entry()) {
                case DamagedView damaged -> Optional.of(damaged.message());
                case MaterializedView view -> view.stateError().or(view::damage);
            };
        }

        Optional<Boolean> isConsistent()
        {
            return view().flatMap(MaterializedView::intactState)
                    .map(state -> freshness.status() == Freshness.Status.FRESH || new Bases(report.survey()).isConsistent(state));
        }

        Optional<RootCauses.Cause> rootCause()
        {
            return report.causes().of(report.entry());
        }

        Optional<Instant> staleSince()
        {
            return freshness.staleSince(report.entry());
        }

        Optional<Duration> staleness()
        {
            return freshness.staleness(staleSince(), report.session().getStart());
        }
    }
}
