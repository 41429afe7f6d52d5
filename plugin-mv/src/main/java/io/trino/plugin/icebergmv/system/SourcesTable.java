package io.trino.plugin.icebergmv.system;

import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.metastore.Column;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.changes.TableChange;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static io.trino.plugin.icebergmv.system.ViewTable.Column.number;
import static io.trino.plugin.icebergmv.system.ViewTable.Column.text;

final class SourcesTable
        extends ViewTable<SourcesTable.Row>
{
    private static final Logger log = Logger.get(SourcesTable.class);

    private final QueryInspector inspector;

    @Inject
    SourcesTable(VisibleViews views, QueryInspector inspector)
    {
        super("mv_sources", views, List.of(
                text("source_catalog", row -> row.source().name().catalog()),
                text("source_schema", row -> row.source().name().schema()),
                text("source_name", row -> row.source().name().table()),
                text("source_type", row -> row.source().kind()),
                number("refreshed_snapshot_id", Row::refreshedSnapshotId),
                number("current_snapshot_id", Row::currentSnapshotId),
                new Column<>("changed", "boolean", Row::changed),
                number("pending_added_rows", row -> row.pending().map(TableChange::addedRows)),
                number("pending_deleted_rows", row -> row.pending().map(TableChange::removedRows))));
        this.inspector = inspector;
    }

    @Override
    List<Map<String, Object>> rows(ForeignReport report)
    {
        return report.sources();
    }

    @Override
    List<Row> rows(Report report)
    {
        if (!(report.entry() instanceof MaterializedView view)) {
            return List.of();
        }
        return view.state()
                .map(state -> state.sources().stream().map(source -> refreshed(report, view, state, source)).toList())
                .orElseGet(() -> neverRefreshed(report, view));
    }

    private static Row refreshed(Report report, MaterializedView view, RefreshState state, SourceState source)
    {
        Optional<Boolean> changed = Optional.of(new FreshnessCheck(report.survey()).ofSource(view, state, source).status())
                .filter(status -> status != Freshness.Status.UNKNOWN)
                .map(status -> status == Freshness.Status.STALE);
        if (!source.hasSnapshots() || !report.mayCount(source.qualifiedName())) {
            return new Row(source, OptionalLong.empty(), OptionalLong.empty(), changed, Optional.empty());
        }
        try {
            Optional<TableMetadata> table = report.survey().table(source.tableName());
            OptionalLong current = table.map(found -> source.pinned() ? source.snapshotId() : rowsSnapshotId(source.tableName(), found))
                    .orElse(OptionalLong.empty());
            Optional<TableChange> pending = table
                    .filter(source::hasUuidOf)
                    .flatMap(found -> SnapshotLineage.haveSameRows(found, source.snapshotId(), current)
                            ? Optional.of(TableChange.NONE)
                            : change(report, source, source.snapshotId(), current));
            return new Row(source, source.snapshotId(), current, changed, pending);
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot compare the snapshots of %s", source.tableName());
            return new Row(source, source.snapshotId(), OptionalLong.empty(), changed, Optional.empty());
        }
    }

    private List<Row> neverRefreshed(Report report, MaterializedView view)
    {
        try {
            return inspector.inspect(report.session(), report.survey().catalog(), view.definition().query()).sources().stream()
                    .map(source -> source.hasSnapshots() && report.mayCount(source.qualifiedName())
                            ? new Row(
                                    source,
                                    OptionalLong.empty(),
                                    source.snapshotId(),
                                    Optional.of(true),
                                    change(report, source, OptionalLong.empty(), source.snapshotId()))
                            : new Row(source, OptionalLong.empty(), OptionalLong.empty(), Optional.of(true), Optional.empty()))
                    .toList();
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot find the sources of %s", view.name());
            return List.of();
        }
    }

    private static Optional<TableChange> change(Report report, SourceState source, OptionalLong from, OptionalLong to)
    {
        return report.survey().catalog().table(report.session(), source.tableName()).flatMap(table -> TableChange.between(table, from, to));
    }

    private static OptionalLong rowsSnapshotId(SchemaTableName name, TableMetadata table)
    {
        return ViewEntry.read(name, table).orElse(null) instanceof MaterializedView view
                ? view.refreshedSnapshotId()
                : SnapshotLineage.currentSnapshotId(table);
    }

    record Row(
            SourceState source,
            OptionalLong refreshedSnapshotId,
            OptionalLong currentSnapshotId,
            Optional<Boolean> changed,
            Optional<TableChange> pending) {}
}
