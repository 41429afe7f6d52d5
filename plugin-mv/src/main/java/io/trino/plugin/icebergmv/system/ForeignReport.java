package io.trino.plugin.icebergmv.system;

import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.changes.TableChange;
import io.trino.plugin.icebergmv.foreign.AwsRefreshTasks;
import io.trino.plugin.icebergmv.foreign.AwsView;
import io.trino.plugin.icebergmv.foreign.ForeignView;
import io.trino.plugin.icebergmv.foreign.ForeignView.Source;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import software.amazon.awssdk.services.glue.model.MaterializedViewRefreshState;
import software.amazon.awssdk.services.glue.model.MaterializedViewRefreshTaskRun;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;

import static java.util.Objects.requireNonNullElse;
import static org.apache.iceberg.SnapshotSummary.TOTAL_DELETE_FILES_PROP;
import static org.apache.iceberg.SnapshotSummary.TOTAL_FILE_SIZE_PROP;
import static org.apache.iceberg.SnapshotSummary.TOTAL_RECORDS_PROP;

/**
 * The rows of the system tables for one view that this connector did not make, each by column name. The other columns are null.
 */
record ForeignReport(ConnectorSession session, ViewSurvey survey, ForeignView view, Optional<AwsRefreshTasks> tasks)
{
    private static final Logger log = Logger.get(ForeignReport.class);

    List<Map<String, Object>> freshness()
    {
        Map<String, Object> row = new HashMap<>(Map.of("origin", view instanceof AwsView ? "AWS" : "TRINO"));
        try {
            row.put("owner", view.owner());
            row.put("last_refresh_time", view.lastRefreshTime());
            if (view instanceof AwsView aws) {
                row.put("last_refresh_technique", aws.lastRefreshTechnique());
                row.put("next_refresh_time", aws.nextRefreshTime());
            }
            view.snapshot().map(Snapshot::summary).filter(_ -> mayCount(view.name())).ifPresent(summary -> {
                row.put("size_bytes", Optional.ofNullable(summary.get(TOTAL_FILE_SIZE_PROP)).map(Long::parseLong));
                row.put(
                        "row_count",
                        Optional.ofNullable(summary.get(TOTAL_RECORDS_PROP))
                                .filter(_ -> "0".equals(summary.get(TOTAL_DELETE_FILES_PROP)))
                                .map(Long::parseLong));
            });
            Freshness freshness = view.freshness();
            row.put("freshness", freshness.status());
            row.put("reason", freshness.reason());
            row.put("data_time", freshness.dataTime(session.getStart()));
            row.put("stale_since", freshness.lastFreshTime());
            row.put("staleness", freshness.staleness(freshness.lastFreshTime(), session.getStart()));
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot report on %s", view.name());
            row.put("freshness", Freshness.Status.UNKNOWN);
            row.put("error", requireNonNullElse(e.getMessage(), e.toString()));
        }
        return List.of(row);
    }

    List<Map<String, Object>> sources()
    {
        return orNone(() -> view.sources().stream().map(this::source).toList());
    }

    /**
     * Glue's record of its runs. Trino's own connector keeps none.
     */
    List<Map<String, Object>> history()
    {
        if (!(view instanceof AwsView aws)) {
            return List.of();
        }
        return orNone(() -> tasks.orElseThrow().runs(aws).stream().map(this::run).toList());
    }

    List<Map<String, Object>> insights()
    {
        return view instanceof AwsView ? List.of() : List.of(Map.of(
                "code", "TRINO_VIEW",
                "message", "Trino's own Iceberg connector made this view, so a refresh recomputes it unless it only filters rows appended to one table",
                "fix", "CALL system.convert_materialized_view(%s, %s)".formatted(
                        Sql.literal(view.name().getSchemaName()),
                        Sql.literal(view.name().getTableName()))));
    }

    private Map<String, Object> source(Source source)
    {
        Map<String, Object> row = new HashMap<>(Map.of(
                "source_catalog", survey.catalog().name(),
                "source_schema", source.name().getSchemaName(),
                "source_name", source.name().getTableName(),
                "source_type", SourceState.Kind.TABLE));
        if (!source.isRecorded()) {
            return row;
        }
        Optional<BaseTable> table = survey.catalog().table(session, source.name());
        if (table.isEmpty()) {
            row.put("changed", Optional.of(true).filter(_ -> source.snapshotId().isPresent()));
            return row;
        }
        TableMetadata metadata = table.get().operations().current();
        OptionalLong current = SnapshotLineage.currentSnapshotId(metadata);
        boolean changed = !SnapshotLineage.haveSameRows(metadata, source.snapshotId(), current);
        row.put("changed", changed);
        if (mayCount(source.name())) {
            Optional<TableChange> pending = TableChange.between(table.get(), source.snapshotId(), current);
            row.put("refreshed_snapshot_id", source.snapshotId());
            row.put("current_snapshot_id", current);
            row.put("pending_added_rows", pending.map(TableChange::addedRows));
            row.put("pending_deleted_rows", pending.map(TableChange::removedRows));
        }
        return row;
    }

    private Map<String, Object> run(MaterializedViewRefreshTaskRun run)
    {
        Optional<AwsRefreshTasks.Request> request = tasks.orElseThrow().requestOf(run);
        Optional<Instant> start = Optional.ofNullable(run.startTime()).or(() -> Optional.ofNullable(run.creationTime()));
        Optional<Instant> end = Optional.ofNullable(run.endTime());
        RefreshRecord.State ended = run.status() == MaterializedViewRefreshState.SUCCEEDED ? RefreshRecord.State.SUCCEEDED : RefreshRecord.State.FAILED;
        return Map.of(
                "query_id", request.map(AwsRefreshTasks.Request::queryId).orElse(run.materializedViewRefreshTaskRunId()),
                "user", request.map(AwsRefreshTasks.Request::user).or(() -> Optional.ofNullable(run.role())),
                "trigger", request.map(_ -> RefreshRecord.Trigger.MANUAL),
                "state", AwsRefreshTasks.isActive(run) ? RefreshRecord.State.RUNNING : ended,
                "technique", AwsRefreshTasks.technique(run.refreshTypeAsString()),
                "reason", Optional.ofNullable(run.errorMessage()).map(error -> mayReadError(request) ? error : ErrorVisibility.WITHHELD),
                "start_time", start,
                "end_time", end,
                "elapsed_time", start.flatMap(from -> end.map(to -> Duration.between(from, to))));
    }

    private boolean mayReadError(Optional<AwsRefreshTasks.Request> request)
    {
        List<Source> sources = view.sources();
        return request.filter(found -> found.user().equals(session.getUser())).isPresent() ||
                (!sources.isEmpty() && sources.stream().allMatch(source -> survey.catalog().mayReadAll(session, source.name())));
    }

    private boolean mayCount(SchemaTableName table)
    {
        return survey.catalog().mayRead(session, survey.catalog().qualified(table), Set.of());
    }

    // One view must not fail the report on all
    private List<Map<String, Object>> orNone(Supplier<List<Map<String, Object>>> rows)
    {
        try {
            return rows.get();
        }
        catch (RuntimeException e) {
            log.warn("Cannot report on %s: %s", view.name(), e);
            return List.of();
        }
    }
}
