package io.trino.plugin.icebergmv.refresh.commit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.trino.plugin.icebergmv.catalog.StagedTable;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.JsonUtil;

import static io.trino.plugin.icebergmv.changes.SnapshotLineage.SAME_ROWS_KEY;
import static org.apache.iceberg.SnapshotRef.MAIN_BRANCH;

/**
 * Gives main the files of the last refresh again. Another engine's compaction holds the same rows, but without their state.
 * Streaming readers follow main from parent to child, so this is a new snapshot and not a rollback.
 */
final class MainBranch
{
    private MainBranch() {}

    static void returnTo(StagedTable staged, long refreshedSnapshotId)
    {
        TableMetadata before = staged.current();
        long headId = before.currentSnapshot().snapshotId();
        if (headId == refreshedSnapshotId) {
            return;
        }

        // Iceberg copies a snapshot's manifests only into a child. Adding their files again would make them look changed to the views above
        staged.update(table -> TableMetadata.buildFrom(table).setBranchSnapshot(refreshedSnapshotId, MAIN_BRANCH).build());
        staged.table().newFastAppend().set(SAME_ROWS_KEY, String.valueOf(refreshedSnapshotId)).commit();
        Snapshot copy = JsonUtil.parse(SnapshotParser.toJson(staged.current().currentSnapshot()), json -> asReplacementOf((ObjectNode) json, headId));
        staged.update(_ -> TableMetadata.buildFrom(before).setBranchSnapshot(copy, MAIN_BRANCH).build());
    }

    private static Snapshot asReplacementOf(ObjectNode snapshot, long parentId)
    {
        snapshot.put("parent-snapshot-id", parentId);
        snapshot.withObjectProperty("summary").put("operation", DataOperations.REPLACE);
        return SnapshotParser.fromJson(snapshot.toString());
    }
}
