package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

import static io.trino.plugin.icebergmv.changes.SnapshotLineage.isOneFile;

/**
 * Every view that this coordinator knows of, as it last saw it. Its own statements show here at once, and other clusters' with the next listing.
 * It is for finding candidates at no cost: load a view before relying on it.
 */
public final class ViewDirectory
{
    private final Map<SchemaTableName, KnownView> views = new HashMap<>();
    private final Map<SchemaTableName, Long> changedAt = new HashMap<>();
    private volatile long version;

    /**
     * Changes whenever {@link #views()} does.
     */
    public long version()
    {
        return version;
    }

    public synchronized Map<SchemaTableName, KnownView> views()
    {
        return ImmutableMap.copyOf(views);
    }

    public synchronized boolean isEmpty()
    {
        return views.isEmpty();
    }

    public synchronized Optional<KnownView> find(SchemaTableName name)
    {
        return Optional.ofNullable(views.get(name));
    }

    public synchronized void put(ViewEntry entry)
    {
        KnownView known = views.get(entry.name());
        if (entry instanceof MaterializedView view) {
            KnownView seen = KnownView.of(view);
            if (known == null || !known.uuid().equals(seen.uuid()) || known.updatedMillis() <= seen.updatedMillis()) {
                record(seen);
            }
        }
        // Otherwise each query on its sources would try to load it
        else if (known != null && entry instanceof DamagedView damaged && !damaged.mayRecover()) {
            record(known.withDamage(damaged.message()));
        }
    }

    /**
     * For a view that was loaded a while ago. It may have been dropped since, and its name given to another.
     */
    synchronized void update(MaterializedView view)
    {
        if (find(view.name()).filter(known -> known.uuid().equals(view.table().uuid())).isPresent()) {
            put(view);
        }
    }

    private void record(KnownView seen)
    {
        KnownView known = views.put(seen.name(), seen);
        if (known == null || !known.definition().equals(seen.definition()) || !known.state().equals(seen.state()) || !known.damage().equals(seen.damage())) {
            version++;
            changedAt.put(seen.name(), version);
        }
    }

    public synchronized void remove(SchemaTableName name)
    {
        if (views.remove(name) != null) {
            changedAt.remove(name);
            version++;
        }
    }

    /**
     * Forgets the views that a listing did not find, unless they have changed since it began.
     */
    synchronized void removeUnlisted(Predicate<SchemaTableName> isUnlisted, long versionBeforeListing)
    {
        List.copyOf(views.keySet()).stream()
                .filter(name -> isUnlisted.test(name) && changedAt.getOrDefault(name, 0L) <= versionBeforeListing)
                .forEach(this::remove);
    }

    /**
     * @param state empty unless the view holds what its last refresh stored
     * @param isPrunable whether a filter can leave some of its rows unread
     */
    public record KnownView(
            SchemaTableName name,
            ViewDefinition definition,
            Optional<RefreshState> state,
            Optional<String> damage,
            String uuid,
            String location,
            long updatedMillis,
            boolean isPrunable)
    {
        public static KnownView of(MaterializedView view)
        {
            TableMetadata table = view.table();
            return new KnownView(
                    view.name(),
                    view.definition(),
                    view.intactState(),
                    view.damage(),
                    table.uuid(),
                    table.location(),
                    table.lastUpdatedMillis(),
                    !isOneFile(table));
        }

        KnownView withDamage(String message)
        {
            return new KnownView(name, definition, Optional.empty(), Optional.of(message), uuid, location, updatedMillis, isPrunable);
        }
    }
}
