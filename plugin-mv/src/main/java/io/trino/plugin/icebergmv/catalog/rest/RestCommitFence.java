package io.trino.plugin.icebergmv.catalog.rest;

import io.trino.plugin.icebergmv.catalog.StagedTable;
import io.trino.plugin.icebergmv.view.Damage;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

import java.util.Objects;

import static io.trino.plugin.icebergmv.changes.SnapshotLineage.SAME_ROWS_KEY;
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
        // A new snapshot starts from the manifests of the last
        if (Damage.causeIn(staged.current()).isPresent()) {
            return;
        }
        AppendFiles fence = staged.table().newFastAppend().set(FENCE_SUMMARY_KEY, "true");
        // Any in a run of fences can expire, which must not hide that main still has the refreshed rows
        Snapshot current = base.currentSnapshot();
        if (current != null) {
            fence.set(SAME_ROWS_KEY, beforeFences(current));
        }
        fence.commit();
    }

    private static String beforeFences(Snapshot current)
    {
        String own = String.valueOf(current.snapshotId());
        return current.summary().containsKey(FENCE_SUMMARY_KEY) ? current.summary().getOrDefault(SAME_ROWS_KEY, own) : own;
    }
}
