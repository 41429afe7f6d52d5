package io.trino.plugin.icebergmv.view;

import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

/**
 * Compares views' refresh states with their sources. It reads table metadata only, and remembers each view's answer.
 */
public final class FreshnessCheck
{
    private final SourceLookup lookup;
    private final Map<SchemaTableName, Freshness> known = new HashMap<>();

    public FreshnessCheck(SourceLookup lookup)
    {
        this.lookup = lookup;
    }

    public Freshness of(ViewEntry entry)
    {
        Freshness freshness = known.get(entry.name());
        if (freshness == null) {
            // Renames can close a circle of views
            known.put(entry.name(), Freshness.unreadable("The view reads itself"));
            freshness = switch (entry) {
                case DamagedView damaged -> Freshness.unreadable(damaged.message());
                case MaterializedView view -> check(view);
            };
            known.put(entry.name(), freshness);
        }
        return freshness;
    }

    /**
     * How one source differs from what the refresh read, apart from its own staleness.
     */
    public Freshness ofSource(MaterializedView view, RefreshState state, SourceState source)
    {
        return staleOnFailure(state, "Source " + source.tableName(), () -> {
            Freshness freshness = switch (source.kind()) {
                case TABLE -> checkTable(view, state, source);
                case STORED_VIEW, INLINED_VIEW -> checkMaterializedView(state, source);
                case LOGICAL_VIEW -> lookup.logicalView(source.tableName()).map(SourceState::digest).equals(source.versionId())
                        ? Freshness.FRESH
                        : stale(state, source, "was redefined or dropped");
                case UNTRACKED -> Freshness.unknown("Changes to %s cannot be tracked".formatted(source.qualifiedName()), state.startTime());
            };
            return freshness.status() != Freshness.Status.FRESH || lookup.isInThisCatalog(source)
                    ? freshness
                    : Freshness.unknown("%s is no longer known to be in this catalog".formatted(source.qualifiedName()), state.startTime());
        });
    }

    private Freshness check(MaterializedView view)
    {
        Freshness freshness = apartFromUpstream(view);
        if (freshness.status() == Freshness.Status.STALE && freshness.lastFreshTime().isEmpty()) {
            return freshness;
        }
        RefreshState state = view.state().orElseThrow();
        return state.sources().stream()
                .filter(source -> source.kind() == SourceState.Kind.STORED_VIEW || source.kind() == SourceState.Kind.INLINED_VIEW)
                .map(source -> staleOnFailure(state, "Source " + source.tableName(), () -> inherited(state, source)))
                .reduce(freshness, Freshness::and);
    }

    /**
     * What a refresh of this view alone would mend: its freshness as if the views that it reads were fresh.
     */
    public Freshness apartFromUpstream(MaterializedView view)
    {
        if (view.state().isEmpty()) {
            return Freshness.unreadable(view.stateError().orElse(view.refreshedSnapshotId().isEmpty()
                    ? "The view has never been refreshed"
                    : "The view was replaced and has not been refreshed since"));
        }
        if (view.intactState().isEmpty()) {
            return Freshness.unreadable("Something other than a refresh changed the view's table");
        }
        RefreshState state = view.state().orElseThrow();
        Freshness freshness = state.uncertainty().map(reason -> Freshness.unknown(reason, state.startTime())).orElse(Freshness.FRESH);
        if (!state.hasExpectationsOf(view.definition())) {
            freshness = freshness.and(Freshness.stale("The view's expectations changed", state.startTime()));
        }
        for (Entry<String, String> routine : state.routines().entrySet()) {
            freshness = freshness.and(staleOnFailure(state, "Routine " + routine.getKey(), () -> lookup.isRoutineUnchanged(routine.getKey(), routine.getValue())
                    ? Freshness.FRESH
                    : Freshness.stale("Routine %s was redefined or dropped".formatted(routine.getKey()), state.startTime())));
        }
        for (SourceState source : state.sources()) {
            freshness = freshness.and(ofSource(view, state, source));
        }
        return freshness;
    }

    private Freshness checkTable(MaterializedView view, RefreshState state, SourceState source)
    {
        Optional<TableMetadata> found = lookup.table(source.tableName());
        if (found.isEmpty()) {
            return stale(state, source, "no longer exists");
        }
        TableMetadata table = found.get();
        if (!source.hasUuidOf(table)) {
            return stale(state, source, "is another table than the last refresh read");
        }
        if (!source.hasSchemaOf(table)) {
            Optional<String> column = source.changedColumn(table.schema());
            if (column.isPresent()) {
                return stale(state, source, "had its column %s dropped, renamed, retyped or moved".formatted(column.get()));
            }
            if (!lookup.readsSameColumns(view, state)) {
                return stale(state, source, "has a new column that the query reads");
            }
        }
        return checkRows(state, source, table, SnapshotLineage.currentSnapshotId(table));
    }

    private Freshness checkMaterializedView(RefreshState state, SourceState source)
    {
        if (!(lookup.view(source.tableName()).orElse(null) instanceof MaterializedView view) || !source.versionId().equals(Optional.of(SourceState.versionOf(view)))) {
            return stale(state, source, "was replaced or dropped, or drops other rows");
        }
        return source.hasSnapshots() ? checkRows(state, source, view.table(), view.refreshedSnapshotId()) : Freshness.FRESH;
    }

    private Freshness inherited(RefreshState state, SourceState source)
    {
        Freshness freshness = lookup.view(source.tableName()).map(this::of).orElse(Freshness.FRESH);
        Instant since = freshness.lastFreshTime().orElse(state.startTime());
        return switch (freshness.status()) {
            case FRESH -> freshness;
            case UNKNOWN -> Freshness.unknown("Source %s is a view of unknown freshness".formatted(source.tableName()), Comparators.max(since, state.startTime()));
            case STALE -> Freshness.stale("Source %s is a stale view".formatted(source.tableName()), Comparators.max(since, state.startTime()));
        };
    }

    private static Freshness checkRows(RefreshState state, SourceState source, TableMetadata table, OptionalLong snapshotId)
    {
        if (SnapshotLineage.haveSameRows(table, source.snapshotId(), snapshotId)) {
            return Freshness.FRESH;
        }
        Instant since = SnapshotLineage.firstChangeTime(table, source.snapshotId(), snapshotId).orElse(state.startTime());
        return Freshness.stale("Source %s has changed".formatted(source.tableName()), Comparators.max(since, state.startTime()));
    }

    // What one view reads must not fail a report on all
    private static Freshness staleOnFailure(RefreshState state, String subject, Supplier<Freshness> check)
    {
        try {
            return check.get();
        }
        catch (RuntimeException e) {
            return Freshness.stale("%s cannot be read: %s".formatted(subject, e.getMessage()), state.startTime());
        }
    }

    private static Freshness stale(RefreshState state, SourceState source, String what)
    {
        return Freshness.stale("Source %s %s".formatted(source.tableName(), what), state.startTime());
    }
}
