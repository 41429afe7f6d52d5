package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

import static java.util.Objects.requireNonNull;

/**
 * One state of each table and view, which all the refreshes of a graph read. It has each as it first saw it, and a view that is
 * refreshed from it as that refresh left it. It lives in the coordinator's memory alone, so that no user can name one.
 */
public final class GraphMoment
        implements AutoCloseable
{
    private final Instant time = Instant.now();
    private final OpenReads openReads;
    private final Map<SchemaTableName, Optional<TableMetadata>> tables = new ConcurrentHashMap<>();
    private final Map<SchemaTableName, Optional<ViewEntry>> views = new ConcurrentHashMap<>();
    private final Map<SchemaTableName, Optional<ConnectorViewDefinition>> logicalViews = new ConcurrentHashMap<>();
    private final Set<SchemaTableName> upToDate = ConcurrentHashMap.newKeySet();
    private final List<OpenReads.Read> reads = new ArrayList<>();
    private boolean isClosed;

    /**
     * To be made before anything that it will hold is loaded.
     */
    public GraphMoment(OpenReads openReads)
    {
        this.openReads = openReads;
    }

    public Instant time()
    {
        return time;
    }

    /**
     * The sources at this moment. Those that it has not seen yet come from the lookup, and join it.
     */
    public SourceLookup over(SourceLookup latest)
    {
        return new Lookup(latest);
    }

    /**
     * Has the views above read this version of a view, and keeps its files for them.
     */
    public synchronized void settle(MaterializedView view)
    {
        // A refresh can still commit after whoever submitted it has given up
        if (!isClosed) {
            openReads.open(view.table()).ifPresent(reads::add);
        }
        views.put(view.name(), Optional.of(view));
    }

    /**
     * Notes that a view has every change that was made to the tables beneath it before this moment.
     */
    public void markUpToDate(SchemaTableName view)
    {
        upToDate.add(view);
    }

    public boolean isUpToDate(SchemaTableName view)
    {
        return upToDate.contains(view);
    }

    public boolean wasRefreshedSince(MaterializedView latest)
    {
        return view(latest.name()).filter(seen -> !seen.refreshedSnapshotId().equals(latest.refreshedSnapshotId())).isPresent();
    }

    /**
     * Why a view must not be refreshed from this moment: that would set it back in time, or it may read other things by now.
     */
    public Optional<String> whyTooOldFor(MaterializedView latest, SourceLookup present)
    {
        if (view(latest.name()).filter(latest::hasDefinitionOf).isEmpty()) {
            return Optional.of("View %s was replaced".formatted(latest.name()));
        }
        return latest.state()
                .filter(state -> state.sources().stream().anyMatch(source -> isAhead(latest, state, source, present)))
                .map(_ -> "Another refresh has taken %s further".formatted(latest.name()));
    }

    @Override
    public synchronized void close()
    {
        isClosed = true;
        reads.forEach(OpenReads.Read::close);
    }

    Optional<MaterializedView> view(SchemaTableName name)
    {
        return views.getOrDefault(name, Optional.empty()).filter(MaterializedView.class::isInstance).map(ViewEntry::usable);
    }

    Optional<TableMetadata> table(SchemaTableName name)
    {
        return view(name).map(MaterializedView::table).or(() -> tables.getOrDefault(name, Optional.empty()));
    }

    Optional<ConnectorViewDefinition> logicalView(SchemaTableName name)
    {
        return logicalViews.getOrDefault(name, Optional.empty());
    }

    private boolean isAhead(MaterializedView view, RefreshState state, SourceState source, SourceLookup present)
    {
        Optional<TableMetadata> seen = table(source.tableName()).filter(source::hasUuidOf);
        if (!source.hasSnapshots() || source.pinned() || seen.isEmpty()) {
            return false;
        }
        // A snapshot that this moment lacks either came later, or had expired
        if (SnapshotLineage.hasExpired(seen.get(), source.snapshotId())) {
            return wasRefreshedSince(view) ||
                    present.table(source.tableName()).filter(now -> !SnapshotLineage.hasExpired(now, source.snapshotId())).isPresent();
        }
        // Only the clock tells a rollback from an earlier state
        return wasRefreshedSince(view) &&
                state.readTime().isAfter(time) &&
                !SnapshotLineage.haveSameRows(seen.get(), source.snapshotId(), SnapshotLineage.currentSnapshotId(seen.get()));
    }

    // No lock is held during a load
    private static <T> Optional<T> remember(Map<SchemaTableName, Optional<T>> known, SchemaTableName name, Function<SchemaTableName, Optional<T>> load)
    {
        if (!known.containsKey(name)) {
            known.putIfAbsent(name, load.apply(name));
        }
        return requireNonNull(known.get(name));
    }

    private final class Lookup
            implements SourceLookup
    {
        private final SourceLookup latest;

        Lookup(SourceLookup latest)
        {
            this.latest = latest;
        }

        @Override
        public Optional<TableMetadata> table(SchemaTableName name)
        {
            return GraphMoment.this.table(name).or(() -> remember(tables, name, latest::table));
        }

        @Override
        public Optional<ViewEntry> view(SchemaTableName name)
        {
            return remember(views, name, latest::view);
        }

        @Override
        public Optional<ConnectorViewDefinition> logicalView(SchemaTableName name)
        {
            return remember(logicalViews, name, latest::logicalView);
        }

        @Override
        public boolean isRoutineUnchanged(String routine, String digest)
        {
            return latest.isRoutineUnchanged(routine, digest);
        }

        @Override
        public Freshness ofMeaning(MaterializedView view, RefreshState state)
        {
            return latest.ofMeaning(view, state);
        }

        @Override
        public boolean readsSameColumns(MaterializedView view, RefreshState state)
        {
            return latest.readsSameColumns(view, state);
        }

        @Override
        public boolean isInThisCatalog(SourceState source)
        {
            return latest.isInThisCatalog(source);
        }
    }
}
