package io.trino.plugin.icebergmv.view;

import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

import static io.trino.spi.StandardErrorCode.SERVER_STARTING_UP;

/**
 * Compares views' refresh states with their sources. It reads table metadata only, and remembers each view's answer.
 */
public final class FreshnessCheck
{
    private final SourceLookup lookup;
    private final Map<Version, Freshness> known = new HashMap<>();

    public FreshnessCheck(SourceLookup lookup)
    {
        this.lookup = lookup;
    }

    public Freshness of(ViewEntry entry)
    {
        return switch (entry) {
            case DamagedView damaged -> Freshness.unreadable(damaged.message());
            case MaterializedView view -> view.intactState()
                    .map(state -> withUpstream(view, state))
                    .orElseGet(() -> apartFromUpstream(view));
        };
    }

    /**
     * Whether the view's query means what it did at its refresh, whatever the rows and columns of its tables are now.
     */
    public boolean meansTheSame(MaterializedView view, RefreshState state)
    {
        return state.sources().stream()
                .filter(source -> !source.hasSnapshots())
                .allMatch(source -> ofSource(view, state, source).status() == Freshness.Status.FRESH) &&
                ofRoutines(state).and(ofMeaning(view, state)).status() == Freshness.Status.FRESH &&
                (state.context().uncertainty().isEmpty() ||
                        staleOnFailure(state, "The owner's query", () -> lookup.ofMeaning(view, state)).status() != Freshness.Status.STALE);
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
                case UNTRACKED -> Freshness.unknown("Changes to %s cannot be tracked".formatted(source.qualifiedName()), state.readTime());
            };
            return freshness.status() != Freshness.Status.FRESH || lookup.isInThisCatalog(source)
                    ? freshness
                    : Freshness.unknown("%s is no longer known to be in this catalog".formatted(source.qualifiedName()), state.readTime());
        });
    }

    /**
     * The time can lie before the refresh, if that read a stale view.
     */
    private Freshness withUpstream(MaterializedView view, RefreshState state)
    {
        Version version = new Version(view.name(), state);
        Freshness freshness = known.get(version);
        if (freshness == null) {
            // Renames can close a circle of views
            known.put(version, Freshness.unreadable("The view reads itself"));
            freshness = apartFromUpstream(view, state);
            for (SourceState source : state.sources()) {
                if (source.kind() == SourceState.Kind.STORED_VIEW || source.kind() == SourceState.Kind.INLINED_VIEW) {
                    freshness = freshness.and(staleOnFailure(state, "Source " + source.tableName(), () -> inherited(state, source)));
                }
            }
            known.put(version, freshness);
        }
        return freshness;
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
            return Freshness.unreadable(view.damage().orElse("Something other than a refresh changed the view's table"));
        }
        return apartFromUpstream(view, view.state().orElseThrow());
    }

    private Freshness apartFromUpstream(MaterializedView view, RefreshState state)
    {
        Freshness freshness = state.context().uncertainty().map(reason -> Freshness.unknown(reason, state.readTime())).orElse(Freshness.FRESH);
        if (!state.hasExpectationsOf(view.definition())) {
            freshness = freshness.and(Freshness.stale("The view's expectations changed", state.readTime()));
        }
        freshness = freshness.and(ofRoutines(state));
        for (SourceState source : state.sources()) {
            freshness = freshness.and(ofSource(view, state, source));
        }
        // Nothing can be worse, and a query whose sources were redefined would be analyzed for nothing
        boolean isWorst = freshness.status() == Freshness.Status.STALE && freshness.lastFreshTime().equals(Optional.of(state.readTime()));
        return isWorst ? freshness : freshness.and(ofMeaning(view, state));
    }

    private Freshness ofRoutines(RefreshState state)
    {
        Freshness freshness = Freshness.FRESH;
        for (Entry<String, String> routine : state.context().routines().entrySet()) {
            freshness = freshness.and(staleOnFailure(state, "Routine " + routine.getKey(), () -> lookup.isRoutineUnchanged(routine.getKey(), routine.getValue())
                    ? Freshness.FRESH
                    : Freshness.stale("Routine %s was redefined or dropped".formatted(routine.getKey()), state.readTime())));
        }
        return freshness;
    }

    // A view of unknown freshness is recomputed whatever this would find
    private Freshness ofMeaning(MaterializedView view, RefreshState state)
    {
        return state.context().uncertainty().isPresent() ? Freshness.FRESH : staleOnFailure(state, "The owner's query", () -> lookup.ofMeaning(view, state));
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
            Optional<String> column = source.changedColumn(table);
            if (column.isPresent()) {
                return stale(state, source, "had its column %s dropped, renamed, retyped or moved".formatted(column.get()));
            }
            if (!lookup.readsSameColumns(view, state)) {
                return stale(state, source, "has a new column that the query reads");
            }
        }
        if (source.pinned()) {
            return SnapshotLineage.hasExpired(table, source.snapshotId())
                    ? stale(state, source, "no longer has the snapshot that the query names")
                    : Freshness.FRESH;
        }
        return checkRows(state, source, table, SnapshotLineage.currentSnapshotId(table));
    }

    private Freshness checkMaterializedView(RefreshState state, SourceState source)
    {
        if (!(lookup.view(source.tableName()).orElse(null) instanceof MaterializedView view) || !source.hasDefinitionOf(view)) {
            return stale(state, source, "was replaced or dropped, or drops other rows");
        }
        if (source.hasSnapshots()) {
            return checkRows(state, source, view.table(), view.refreshedSnapshotId());
        }
        // Its query ran in this view's session, and its stored rows, which now take its place, are those of its own refresh
        boolean hasOtherSession = view.state()
                .filter(own -> !state.context().sessionValues().entrySet().containsAll(own.context().sessionValues().entrySet()))
                .isPresent();
        return hasOtherSession && of(view).status() == Freshness.Status.FRESH
                ? stale(state, source, "was refreshed in another time zone or language")
                : Freshness.FRESH;
    }

    private Freshness inherited(RefreshState state, SourceState source)
    {
        Optional<ViewEntry> entry = lookup.view(source.tableName());
        Freshness freshness = source.kind() == SourceState.Kind.STORED_VIEW
                ? ofRowsRead(entry, state, source)
                : entry.map(this::of).orElse(Freshness.FRESH).notBefore(state.readTime());
        Instant since = freshness.lastFreshTime().orElse(state.readTime());
        return switch (freshness.status()) {
            case FRESH -> freshness;
            case UNKNOWN -> Freshness.unknown("Source %s is a view of unknown freshness".formatted(source.tableName()), since);
            case STALE -> Freshness.stale("Source %s is a stale view".formatted(source.tableName()), since);
        };
    }

    /**
     * Judges the rows that were read from a view by the refresh that stored them: they were out of date before the next one replaced them.
     */
    private Freshness ofRowsRead(Optional<ViewEntry> entry, RefreshState reader, SourceState source)
    {
        Optional<Freshness> freshness = entry.orElse(null) instanceof MaterializedView view
                ? view.refreshOfRowsReadBy(source).map(state -> withUpstream(view, state))
                : Optional.empty();
        return freshness.orElseGet(() -> Freshness.stale("It no longer has those rows", firstMissedChange(reader)));
    }

    /**
     * By the recorded tables alone, for when the views between can no longer tell.
     */
    private Instant firstMissedChange(RefreshState state)
    {
        Instant dataTime = state.dataTime().orElse(state.readTime());
        return state.basis().stream()
                .flatMap(basis -> basis.tables().stream())
                .flatMap(read -> firstChangeAfter(read, dataTime).stream())
                .min(Comparator.naturalOrder())
                .orElse(state.readTime());
    }

    private Optional<Instant> firstChangeAfter(Basis.TableVersion read, Instant dataTime)
    {
        Optional<TableMetadata> found = lookup.table(read.name());
        if (found.isEmpty()) {
            return Optional.of(dataTime);
        }
        OptionalLong present = SnapshotLineage.currentSnapshotId(found.get());
        if (SnapshotLineage.haveSameRows(found.get(), read.snapshotId(), present)) {
            return Optional.empty();
        }
        return Optional.of(Comparators.max(dataTime, SnapshotLineage.firstChangeTime(found.get(), read.snapshotId(), present).orElse(dataTime)));
    }

    private static Freshness checkRows(RefreshState state, SourceState source, TableMetadata table, OptionalLong snapshotId)
    {
        if (SnapshotLineage.haveSameRows(table, source.snapshotId(), snapshotId)) {
            return Freshness.FRESH;
        }
        Instant since = SnapshotLineage.firstChangeTime(table, source.snapshotId(), snapshotId).orElse(state.readTime());
        return Freshness.stale("Source %s has changed".formatted(source.tableName()), Comparators.max(since, state.readTime()));
    }

    // What one view reads must not fail a report on all
    private static Freshness staleOnFailure(RefreshState state, String subject, Supplier<Freshness> check)
    {
        try {
            return check.get();
        }
        catch (RuntimeException e) {
            // Access rules and other catalogs are not loaded yet, which says nothing about the view
            if (e instanceof TrinoException known && known.getErrorCode().equals(SERVER_STARTING_UP.toErrorCode())) {
                throw e;
            }
            return Freshness.stale("%s cannot be read: %s".formatted(subject, e.getMessage()), state.readTime());
        }
    }

    private static Freshness stale(RefreshState state, SourceState source, String what)
    {
        return Freshness.stale("Source %s %s".formatted(source.tableName(), what), state.readTime());
    }

    private record Version(SchemaTableName view, RefreshState state) {}
}
