package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import io.trino.plugin.icebergmv.changes.Baseline;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.changes.TableChange;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.view.Damage;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.OptionalLong;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.EXPECTATIONS_CHANGED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.FIRST_REFRESH;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.ROUTINE_CHANGED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.SESSION_CHANGED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.SNAPSHOT_EXPIRED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.SOURCE_COLUMN_CHANGED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.SOURCE_REPLACED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.SOURCE_VIEW_CHANGED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.STATE_MISSING;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.STORED_ROWS_DAMAGED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.VIEW_CHANGED_OUTSIDE;
import static io.trino.plugin.icebergmv.trino.Phases.Phase.BACKLOG;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.function.Function.identity;

/**
 * What has happened to a view's sources since its last refresh.
 */
public sealed interface Backlog
{
    /**
     * Rows came and went, or nothing happened at all.
     */
    record Rows(RefreshState state, Map<CatalogSchemaTableName, SourceChange> changes)
            implements Backlog {}

    /**
     * Something happened that the stored rows cannot be carried across.
     */
    record Break(Reason reason)
            implements Backlog {}

    record SourceChange(Baseline previous, TableChange change) {}

    static Backlog of(InspectedView inspected)
    {
        return inspected.trace(BACKLOG, () -> compare(inspected));
    }

    private static Backlog compare(InspectedView inspected)
    {
        MaterializedView view = inspected.view();
        InspectedQuery query = inspected.query();
        Optional<Reason> reason = breakInView(view, query);
        if (reason.isPresent()) {
            return new Break(reason.get());
        }
        RefreshState state = view.state().orElseThrow();
        Map<CatalogSchemaTableName, SourceState> earlier = state.sources().stream()
                .filter(source -> source.kind() != SourceState.Kind.UNTRACKED)
                .collect(toImmutableMap(SourceState::qualifiedName, identity()));
        List<SourceState> tracked = query.sources().stream().filter(source -> source.kind() != SourceState.Kind.UNTRACKED).collect(toImmutableList());
        // A redefined view explains the tables that came and went under it
        reason = tracked.stream()
                .sorted(comparing(SourceState::hasSnapshots))
                .flatMap(source -> breakInSource(Optional.ofNullable(earlier.get(source.qualifiedName())), source).stream())
                .findFirst();
        if (reason.isPresent()) {
            return new Break(reason.get());
        }

        ImmutableMap.Builder<CatalogSchemaTableName, SourceChange> changes = ImmutableMap.builder();
        for (SourceState source : Iterables.filter(tracked, SourceState::hasSnapshots)) {
            BaseTable table = inspected.table(source.tableName());
            SourceState before = requireNonNull(earlier.get(source.qualifiedName()));
            Optional<String> reread = before.rereadColumn(table.operations().current());
            if (reread.isPresent()) {
                return new Break(SOURCE_COLUMN_CHANGED.because("Column %s of %s has another name mapping, type or default", reread.get(), source.tableName()));
            }
            OptionalLong previous = before.snapshotId();
            Optional<Baseline> baseline = canStartFrom(before, source, table.operations().current())
                    ? Baseline.of(table, previous, source.snapshotId())
                    : Optional.empty();
            if (baseline.isEmpty()) {
                return new Break(SNAPSHOT_EXPIRED.because(
                        "Snapshot %s of %s, which the last refresh read, has expired",
                        previous.orElseThrow(),
                        source.tableName()));
            }
            Optional<TableChange> change = TableChange.since(table, baseline.get(), source.snapshotId());
            if (change.isEmpty()) {
                return new Break(SOURCE_COLUMN_CHANGED.because("Files of %s are partitioned by a column that was retyped or replaced", source.tableName()));
            }
            if (!change.get().isReadableWith(table)) {
                return new Break(SOURCE_COLUMN_CHANGED.because(
                        "Changed files of %s are partitioned or deleted from by a column that was dropped",
                        source.tableName()));
            }
            if (!change.get().isEmpty()) {
                changes.put(source.qualifiedName(), new SourceChange(baseline.get(), change.get()));
            }
        }
        return new Rows(state, changes.buildOrThrow());
    }

    // An expired snapshot takes with it the record of the columns that its files and deletes were read under
    private static boolean canStartFrom(SourceState before, SourceState now, TableMetadata table)
    {
        return !SnapshotLineage.hasExpired(table, before.snapshotId())
                || SnapshotLineage.haveSameRows(table, before.snapshotId(), now.snapshotId())
                || (before.kind() == SourceState.Kind.TABLE && before.hasSchemaOf(table));
    }

    private static Optional<Reason> breakInView(MaterializedView view, InspectedQuery query)
    {
        Optional<String> damage = Damage.causeIn(view.table());
        if (damage.isPresent() && view.state().isPresent()) {
            return Optional.of(STORED_ROWS_DAMAGED.because("The view was set aside, because %s", damage.get()));
        }
        if (view.state().isEmpty()) {
            return Optional.of(view.stateError()
                    .map(error -> STATE_MISSING.because("%s", error))
                    .orElseGet(() -> FIRST_REFRESH.because("This definition of the view has not been refreshed before")));
        }
        RefreshState state = view.state().get();
        if (view.intactState().isEmpty()) {
            return Optional.of(VIEW_CHANGED_OUTSIDE.because("Something other than a refresh changed the view's table"));
        }
        if (!state.hasExpectationsOf(view.definition())) {
            return Optional.of(EXPECTATIONS_CHANGED.because("The view's expectations changed, so every row is checked again"));
        }
        if (!state.context().routines().equals(query.analyzed().routines())) {
            return Optional.of(ROUTINE_CHANGED.because("A routine that the query calls was redefined"));
        }
        if (state.context().restricted() && !query.isRestricted()) {
            return Optional.of(STATE_MISSING.because("The stored rows were computed under a row filter or a column mask"));
        }
        // A redefined view underneath can bring a dependence or end one, and is then the reason given
        for (Entry<String, String> setting : query.analyzed().sessionValues().entrySet()) {
            String before = state.context().sessionValues().getOrDefault(setting.getKey(), setting.getValue());
            if (!before.equals(setting.getValue())) {
                return Optional.of(SESSION_CHANGED.because(
                        "The rows depend on the session's %s, which was %s and is %s",
                        setting.getKey(),
                        before,
                        setting.getValue()));
            }
        }
        return Optional.empty();
    }

    private static Optional<Reason> breakInSource(Optional<SourceState> found, SourceState now)
    {
        SchemaTableName name = now.tableName();
        if (found.isEmpty()) {
            return Optional.of(SOURCE_REPLACED.because("The last refresh did not read %s", name));
        }
        SourceState before = found.get();
        if (before.kind() != now.kind() || !before.versionId().equals(now.versionId())) {
            return Optional.of(SOURCE_VIEW_CHANGED.because(
                    "Source %s %s",
                    name,
                    before.versionId().equals(now.versionId()) ? "was stale, and so inlined, in only one of the last refresh and this one" : "was redefined"));
        }
        if (!before.uuid().equals(now.uuid())) {
            return Optional.of(SOURCE_REPLACED.because("Source %s is another table than the last refresh read", name));
        }
        return before.columns().changed(now.fields())
                .or(() -> now.columns().changed(before.fields()))
                .map(column -> SOURCE_COLUMN_CHANGED.because(
                        "Column %s of %s was added, dropped, renamed, retyped or moved, or has another default",
                        column,
                        name));
    }
}
