package io.trino.plugin.icebergmv.refresh.commit;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.trino.plugin.iceberg.CommitTaskData;
import io.trino.plugin.iceberg.IcebergUtil;
import io.trino.plugin.iceberg.delete.DeletionVectorWriter;
import io.trino.plugin.iceberg.delete.DeletionVectorWriter.DeletionVectorInfo;
import io.trino.plugin.icebergmv.catalog.StagedTable;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.changes.PromptExecutor;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan.FilePatch;
import io.trino.plugin.icebergmv.refresh.write.WriteResult;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.view.Damage;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.RefreshState.Contents;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.incremental.Store.ROWS;
import static io.trino.plugin.icebergmv.view.StoredFormat.REFRESH_TAG;
import static io.trino.plugin.icebergmv.view.StoredFormat.STATE_SUMMARY_KEY;
import static io.trino.plugin.icebergmv.view.StoredFormat.branchOf;
import static io.trino.spi.StandardErrorCode.GENERIC_INTERNAL_ERROR;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.util.Objects.requireNonNull;

/**
 * Stages one attempt at a refresh's commit: every store, the state and history together.
 */
final class RefreshCommit
{
    private final ConnectorSession session;
    private final RefreshPlan plan;
    private final WriteResult written;
    private final StagedTable staged;
    private final DeletionVectorWriter deletionVectorWriter;
    private final List<String> unusedFiles = new ArrayList<>();

    RefreshCommit(ConnectorSession session, RefreshPlan plan, WriteResult written, StagedTable staged, DeletionVectorWriter deletionVectorWriter)
    {
        this.session = session;
        this.plan = plan;
        this.written = written;
        this.staged = staged;
        this.deletionVectorWriter = deletionVectorWriter;
    }

    /**
     * @return how many visible rows the view has afterwards
     */
    long stage()
    {
        MaterializedView now = staged.view();
        checkStillAsPlanned(now);
        return switch (plan.effect()) {
            case RefreshPlan.KeepAll _ -> keepAll(now.state().orElseThrow());
            case RefreshPlan.ReplaceAll _ -> replaceAll(now);
            case RefreshPlan.Restate restate -> restate(now.state().orElseThrow(), restate);
            case RefreshPlan.Overwrite overwrite -> patch(now.state().orElseThrow(), overwrite.stores(), written.filesOf(ROWS));
            case RefreshPlan.Patch patch -> patch(now.state().orElseThrow(), patch.stores(), written.filesOf(ROWS));
        };
    }

    /**
     * Files that were written and that the commit does without.
     */
    List<String> unusedFiles()
    {
        return unusedFiles;
    }

    private void checkStillAsPlanned(MaterializedView now)
    {
        MaterializedView planned = plan.view();
        if (!now.hasDefinitionOf(planned)) {
            throw conflict("a concurrent statement replaced it");
        }
        if (!now.refreshedSnapshotId().equals(planned.refreshedSnapshotId())) {
            throw conflict("a concurrent refresh committed first");
        }
        if (!now.definition().pendingClustering().equals(planned.definition().pendingClustering()) ||
                now.table().formatVersion() != planned.table().formatVersion() ||
                (now.intactState().isEmpty() && !(plan.effect() instanceof RefreshPlan.ReplaceAll))) {
            throw conflict("a concurrent statement changed its table");
        }
    }

    private long keepAll(RefreshState previous)
    {
        // Moving on to the sources' newest snapshots lets the older ones expire
        if (!previous.sources().equals(plan.state().sources()) || !proved(previous.contents()).equals(previous.contents())) {
            MainBranch.returnTo(staged, plan.view().refreshedSnapshotId().orElseThrow());
            publish(staged.table().newFastAppend(), previous.contents());
        }
        return previous.rowCount();
    }

    private long replaceAll(MaterializedView now)
    {
        staged.update(Damage::clear);
        plan.target().newLayout().ifPresent(layout -> {
            staged.update(layout::replace);
            staged.setDefinition(now.definition().withPendingClustering(Optional.empty()));
        });
        if (!TableLayout.haveSameFields(plan.table().schema(), staged.current().schema()) || staged.current().spec(plan.table().defaultSpecId()) == null) {
            throw conflict("a concurrent statement changed its table");
        }
        removePrivateStores();
        Map<String, Long> snapshotIds = new HashMap<>();
        for (String store : privateStores()) {
            if (!written.filesOf(store).isEmpty()) {
                snapshotIds.put(store, startStore(store));
            }
        }
        long rowCount = WrittenFiles.rows(written.filesOf(ROWS));
        long stateBytes = WrittenFiles.privateBytes(written.filesOf(ROWS));
        publish(overwrite(written.filesOf(ROWS)), plan.state().contents().filled(rowCount, needsOwnFiles(), snapshotIds, stateBytes));
        return rowCount;
    }

    private long restate(RefreshState previous, RefreshPlan.Restate restate)
    {
        Map<String, FilePatch> patches = new HashMap<>(restate.stores());
        List<CommitTaskData> newFiles = written.filesOf(ROWS);
        if (written.insertedRows() > 0 || WrittenFiles.rows(newFiles) != previous.rowCount()) {
            return patch(previous, patches, newFiles);
        }
        // The same rows in a new file would make the views over this one stale
        newFiles.forEach(task -> unusedFiles.add(task.path()));
        patches.put(ROWS, FilePatch.keeping(requireNonNull(patches.get(ROWS)).files()));
        return patch(previous, patches, List.of());
    }

    private long patch(RefreshState previous, Map<String, FilePatch> patches, List<CommitTaskData> visibleFiles)
    {
        ListMultimap<String, CommitTaskData> deletes = Multimaps.index(written.deleteFiles(), task -> task.referencedDataFile().orElseThrow());
        Map<String, Long> snapshotIds = new HashMap<>(previous.contents().snapshotIds());
        for (String store : privateStores()) {
            OptionalLong snapshotId = previous.contents().snapshotId(store);
            FilePatch patch = patches.getOrDefault(store, FilePatch.keeping(List.of()));
            if (written.filesOf(store).isEmpty() && !touches(patch, deletes)) {
                continue;
            }
            if (snapshotId.isEmpty()) {
                snapshotIds.put(store, startStore(store));
                continue;
            }
            staged.update(table -> TableMetadata.buildFrom(table).setBranchSnapshot(snapshotId.getAsLong(), branchOf(store)).build());
            RowDelta delta = staged.table().newRowDelta();
            fill(delta, patch, written.filesOf(store), deletes, snapshotId);
            snapshotIds.put(store, commitStore(store, delta));
        }

        MainBranch.returnTo(staged, plan.view().refreshedSnapshotId().orElseThrow());
        RowDelta delta = staged.table().newRowDelta();
        long rowCount = fill(delta, requireNonNull(patches.get(ROWS)), visibleFiles, deletes, SnapshotLineage.currentSnapshotId(staged.current()));
        boolean needsOwnFiles = previous.contents().needsOwnFiles() || needsOwnFiles();
        // Manifests have no sizes for private fields, so the rows that stay are taken to have their share
        double keptShare = (double) (rowCount - WrittenFiles.rows(visibleFiles)) / Math.max(1, previous.rowCount());
        long stateBytes = (long) (previous.contents().rowStateBytes() * keptShare) + WrittenFiles.privateBytes(visibleFiles);
        publish(delta, plan.state().contents().filled(rowCount, needsOwnFiles, snapshotIds, stateBytes));
        return rowCount;
    }

    private List<String> privateStores()
    {
        return plan.query().program().stores().stream().filter(Store::isPrivate).map(Store::name).toList();
    }

    private boolean needsOwnFiles()
    {
        return written.needsOwnFiles() || written.filesOf(ROWS).stream().anyMatch(task -> WrittenFiles.hasMisleadingPartition(task, plan.table().spec()));
    }

    private static boolean touches(FilePatch patch, ListMultimap<String, CommitTaskData> deletes)
    {
        return !patch.removed().isEmpty() || patch.files().stream().anyMatch(live -> deletes.containsKey(live.file().location()));
    }

    /**
     * @return the rows that the branch has afterwards
     */
    private long fill(RowDelta delta, FilePatch patch, List<CommitTaskData> newFiles, ListMultimap<String, CommitTaskData> deletes, OptionalLong snapshotId)
    {
        TableMetadata table = staged.current();
        Set<String> removed = locations(patch.removed());
        Set<String> redeleted = locations(patch.redeleted());
        List<DeletionVectorInfo> vectors = new ArrayList<>();
        long rowCount = WrittenFiles.rows(newFiles);
        newFiles.forEach(task -> delta.addRows(WrittenFiles.dataFile(task, table, plan.table().spec())));

        for (LiveFile live : patch.files()) {
            String location = live.file().location();
            List<CommitTaskData> newDeletes = deletes.get(location);
            long before = redeleted.contains(location) ? live.file().recordCount() : live.liveRows();
            long left = removed.contains(location) ? 0 : before - WrittenFiles.rows(newDeletes);
            if (left < 0) {
                throw new TrinoException(GENERIC_INTERNAL_ERROR, "More rows were deleted from %s than it has".formatted(location));
            }
            rowCount += left;
            if (left == 0 || redeleted.contains(location)) {
                live.deletes().forEach(delta::removeDeletes);
            }
            if (left == 0) {
                delta.removeRows(live.file());
                newDeletes.stream().map(CommitTaskData::path).filter(path -> !path.isEmpty()).forEach(unusedFiles::add);
                continue;
            }
            PartitionSpec spec = table.spec(live.file().specId());
            for (CommitTaskData task : newDeletes) {
                if (task.serializedDeletionVector().isPresent()) {
                    vectors.add(WrittenFiles.deletionVector(task, live.file(), spec));
                }
                else {
                    delta.addDeletes(WrittenFiles.deleteFile(task, live.file(), spec));
                }
            }
        }
        if (!vectors.isEmpty()) {
            deletionVectorWriter.writeDeletionVectors(
                    session,
                    staged.table(),
                    Handles.of(plan.view().name(), table, snapshotId, table.schema()),
                    vectors,
                    delta);
        }
        // Nothing lies between the snapshot and this commit, so there is no older history for Iceberg to search for conflicts
        snapshotId.ifPresent(delta::validateFromSnapshot);
        return rowCount;
    }

    // They are found by their mark, since the state that names them may be of a replaced definition, or lost
    private void removePrivateStores()
    {
        staged.current().refs().forEach((name, ref) -> {
            if (name.startsWith(branchOf("")) && StoredFormat.isPrivate(staged.current().snapshot(ref.snapshotId()))) {
                staged.update(table -> TableMetadata.buildFrom(table).removeRef(name).build());
            }
        });
    }

    private long startStore(String store)
    {
        staged.update(table -> TableMetadata.buildFrom(table).removeRef(branchOf(store)).build());
        return commitStore(store, overwrite(written.filesOf(store)));
    }

    private long commitStore(String store, SnapshotUpdate<?> update)
    {
        update.toBranch(branchOf(store));
        update.set(StoredFormat.HIDDEN_SUMMARY_KEY, "true");
        commit(update);
        return staged.current().ref(branchOf(store)).snapshotId();
    }

    private OverwriteFiles overwrite(List<CommitTaskData> files)
    {
        OverwriteFiles overwrite = staged.table().newOverwrite().overwriteByRowFilter(Expressions.alwaysTrue());
        files.forEach(task -> overwrite.addFile(WrittenFiles.dataFile(task, staged.current(), plan.table().spec())));
        return overwrite;
    }

    private void publish(SnapshotUpdate<?> update, Contents contents)
    {
        update.set(STATE_SUMMARY_KEY, plan.state().withContents(proved(contents)).toJson());
        commit(update);
        SnapshotRef tag = SnapshotRef.tagBuilder(staged.current().currentSnapshot().snapshotId()).build();
        staged.update(table -> TableMetadata.buildFrom(table).setRef(REFRESH_TAG, tag).build());
    }

    private Contents proved(Contents contents)
    {
        return contents.withJoinProof(plan.query().proof().complete(written.counted(), contents.rowCount()));
    }

    private void commit(SnapshotUpdate<?> update)
    {
        update.scanManifestsWith(PromptExecutor.onIcebergPool());
        IcebergUtil.commit(update, session);
    }

    private static Set<String> locations(List<LiveFile> files)
    {
        return files.stream().map(live -> live.file().location()).collect(toImmutableSet());
    }

    private TrinoException conflict(String cause)
    {
        return new TrinoException(TRANSACTION_CONFLICT, "Cannot commit the refresh of materialized view %s: %s".formatted(plan.view().name(), cause));
    }
}
