package io.trino.plugin.icebergmv.view;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Multimaps;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.view.Basis.TableVersion;
import io.trino.spi.connector.SchemaTableName;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Works out the {@link Basis} of a view's rows from those of the views that it reads. It looks deeper only where two paths seem to disagree.
 */
public final class Bases
{
    private static final Logger log = Logger.get(Bases.class);

    private final SourceLookup lookup;
    private final Map<RefreshState, List<TableVersion>> traced = new HashMap<>();

    public Bases(SourceLookup lookup)
    {
        this.lookup = lookup;
    }

    /**
     * @param planned the state of a refresh that reads the views as the lookup has them
     * @param isUpToDate whether a view is known to have every change made until {@code readTime}
     */
    public Basis of(RefreshState planned, Instant readTime, Predicate<SchemaTableName> isUpToDate)
    {
        Instant dataTime = readTime;
        List<TableVersion> tables = new ArrayList<>(ownTables(planned));
        for (SourceState source : planned.storedViews()) {
            Optional<RefreshState> lower = refreshOfRowsRead(source);
            lower.ifPresent(state -> tables.addAll(recorded(state).orElseGet(() -> trace(state))));
            if (lower.isPresent() && !isUpToDate.test(source.tableName())) {
                dataTime = Comparators.min(dataTime, lower.get().dataTime().orElse(lower.get().readTime()));
            }
        }
        List<TableVersion> distinct = distinctRows(tables);
        return new Basis(readTime.toEpochMilli(), dataTime.toEpochMilli(), Basis.areConsistent(distinct) ? distinct : trace(planned));
    }

    public boolean isConsistent(RefreshState state)
    {
        return recorded(state).filter(Basis::areConsistent).isPresent() || Basis.areConsistent(trace(state));
    }

    /**
     * Whether the rows of these refreshes, and these tables as the lookup has them, are of one state of each table.
     */
    public boolean areConsistent(List<RefreshState> states, Set<SchemaTableName> tables)
    {
        Stream<TableVersion> stored = states.stream().flatMap(state -> trace(state).stream());
        Stream<TableVersion> present = tables.stream()
                .flatMap(name -> ifReadable(() -> lookup.table(name)).map(table -> TableVersion.of(name, table)).stream());
        return Basis.areConsistent(distinctRows(Stream.concat(stored, present).toList()));
    }

    /**
     * Empty for a view over views that an earlier release refreshed.
     */
    private static Optional<List<TableVersion>> recorded(RefreshState state)
    {
        return state.basis().map(Basis::tables).or(() -> state.storedViews().isEmpty() ? Optional.of(ownTables(state)) : Optional.empty());
    }

    // A view beneath may have moved on to later snapshots with no change to its rows, which no record above it shows
    private List<TableVersion> trace(RefreshState state)
    {
        List<TableVersion> known = traced.get(state);
        if (known != null) {
            return known;
        }
        // Renames can close a circle of views
        traced.put(state, List.of());
        List<TableVersion> tables = new ArrayList<>(ownTables(state));
        for (SourceState source : state.storedViews()) {
            tables.addAll(refreshOfRowsRead(source).map(this::trace).or(() -> recorded(state)).orElse(List.of()));
        }
        List<TableVersion> distinct = distinctRows(tables);
        traced.put(state, distinct);
        return distinct;
    }

    private static List<TableVersion> ownTables(RefreshState state)
    {
        return state.sources().stream()
                .filter(source -> source.kind() == SourceState.Kind.TABLE && !source.pinned())
                .map(TableVersion::of)
                .distinct()
                .collect(toImmutableList());
    }

    private List<TableVersion> distinctRows(List<TableVersion> tables)
    {
        ImmutableList.Builder<TableVersion> distinct = ImmutableList.builder();
        for (List<TableVersion> versions : Multimaps.asMap(Multimaps.index(tables, TableVersion::name)).values()) {
            TableVersion first = versions.getFirst();
            distinct.add(first);
            versions.stream().filter(other -> !haveSameRows(first, other)).findFirst().ifPresent(distinct::add);
        }
        return distinct.build();
    }

    private boolean haveSameRows(TableVersion first, TableVersion second)
    {
        return first.equals(second) || (first.uuid().equals(second.uuid()) && ifReadable(() -> lookup.table(first.name()))
                .filter(table -> SnapshotLineage.haveSameRows(table, first.snapshotId(), second.snapshotId()))
                .isPresent());
    }

    private Optional<RefreshState> refreshOfRowsRead(SourceState source)
    {
        return ifReadable(() -> lookup.view(source.tableName())
                .flatMap(entry -> entry instanceof MaterializedView view ? view.refreshOfRowsReadBy(source) : Optional.empty()));
    }

    // A refresh has no need of what lies beneath its sources, so it must not fail on that
    private static <T> Optional<T> ifReadable(Supplier<Optional<T>> load)
    {
        try {
            return load.get();
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot read a table or view beneath a view");
            return Optional.empty();
        }
    }
}
