package io.trino.plugin.icebergmv.catalog.rest;

import io.trino.plugin.icebergmv.catalog.StagedTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

import java.util.Objects;

import static io.trino.plugin.icebergmv.view.StoredFormat.FENCE_SUMMARY_KEY;
import static org.apache.iceberg.SnapshotRef.MAIN_BRANCH;

/**
 * A REST catalog makes a commit conditional only on the branches that it moves, so two commits that set only properties would
 * overwrite each other's definition or history. Such a commit moves main too, to a snapshot that changes no file.
 */
public final class RestCommitFence
{
    private RestCommitFence() {}

    public static void add(StagedTable staged, TableMetadata base)
    {
        if (staged.current().changes().isEmpty() || !Objects.equals(staged.current().ref(MAIN_BRANCH), base.ref(MAIN_BRANCH))) {
            return;
        }
        // It takes the place of the last one: the expiry of any in a chain would hide that main still has the refreshed rows
        Snapshot current = base.currentSnapshot();
        if (current != null && current.summary().containsKey(FENCE_SUMMARY_KEY) && current.parentId() != null && base.snapshot(current.parentId()) != null) {
            staged.update(table -> TableMetadata.buildFrom(table).setBranchSnapshot(current.parentId(), MAIN_BRANCH).build());
        }
        staged.table().newFastAppend().set(FENCE_SUMMARY_KEY, "true").commit();
    }
}
