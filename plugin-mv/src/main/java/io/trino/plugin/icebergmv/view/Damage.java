package io.trino.plugin.icebergmv.view;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * The mark of a view whose stored rows have a lost or corrupt file. It names the refresh that stored them, so it ends with the next.
 */
public final class Damage
{
    private static final String PROPERTY_PREFIX = StoredFormat.PROPERTY_PREFIX + "damaged.";
    private static final String OWN_REF_PREFIX = StoredFormat.branchOf("");

    private Damage() {}

    /**
     * Completes "The view is set aside, because ...".
     */
    public static Optional<String> causeIn(TableMetadata table)
    {
        return Optional.ofNullable(table.properties().get(propertyOf(table)));
    }

    /**
     * The same for two versions of a table if no refresh lies between them.
     */
    public static String propertyOf(TableMetadata table)
    {
        SnapshotRef tag = table.ref(StoredFormat.REFRESH_TAG);
        return PROPERTY_PREFIX + (tag == null ? 0 : tag.snapshotId());
    }

    /**
     * Leaves a marked table with no rows, so that a full refresh, an expiry or a view over this one reads none of its files again.
     * Upkeep deletes them later.
     */
    public static TableMetadata clear(TableMetadata table)
    {
        if (causeIn(table).isEmpty()) {
            return table;
        }
        TableMetadata.Builder unreferenced = TableMetadata.buildFrom(table)
                .removeProperties(ImmutableSet.copyOf(Sets.filter(table.properties().keySet(), key -> key.startsWith(PROPERTY_PREFIX))));
        ownRefs(table).keySet().forEach(unreferenced::removeRef);
        return without(unreferenced.build(), table.snapshots());
    }

    /**
     * For damage that the present rows are free of. A view that last read one of these snapshots is then recomputed.
     */
    public static TableMetadata withoutEarlierSnapshots(TableMetadata table)
    {
        SnapshotRef tag = table.ref(StoredFormat.REFRESH_TAG);
        return without(table, table.snapshots().stream().takeWhile(snapshot -> tag != null && snapshot.snapshotId() != tag.snapshotId()).toList());
    }

    /**
     * The branches and tags that hold the present rows, hidden ones included.
     */
    public static Map<String, SnapshotRef> ownRefs(TableMetadata table)
    {
        return Maps.filterKeys(table.refs(), name -> name.equals(SnapshotRef.MAIN_BRANCH) || name.startsWith(OWN_REF_PREFIX));
    }

    private static TableMetadata without(TableMetadata table, List<Snapshot> snapshots)
    {
        Set<Long> referenced = table.refs().values().stream().map(SnapshotRef::snapshotId).collect(toImmutableSet());
        List<Long> removed = snapshots.stream().map(Snapshot::snapshotId).filter(id -> !referenced.contains(id)).toList();
        return removed.isEmpty() ? table : TableMetadata.buildFrom(table).removeSnapshots(removed).build();
    }
}
