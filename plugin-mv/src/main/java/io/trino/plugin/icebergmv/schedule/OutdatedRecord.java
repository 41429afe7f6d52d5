package io.trino.plugin.icebergmv.schedule;

import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.plugin.icebergmv.view.SourceState;

import java.util.Optional;
import java.util.OptionalLong;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;

/**
 * Finds the fresh views that a refresh is still good for, because it records their sources anew.
 */
final class OutdatedRecord
{
    private OutdatedRecord() {}

    /**
     * The view's freshness as the scheduler should act on it.
     */
    static Freshness consider(Freshness freshness, SourceLookup lookup, MaterializedView view)
    {
        if (freshness.status() != Freshness.Status.FRESH) {
            return freshness;
        }
        RefreshState state = view.state().orElseThrow();
        boolean isOutdated = state.sources().stream().anyMatch(source -> hasNewSchema(lookup, source) || hasNewSnapshot(lookup, source));
        return isOutdated ? Freshness.stale("A source has a new schema or snapshot", state.startTime()) : freshness;
    }

    // Only the analyzer knows whether the query reads a source's new column. One refresh finds out
    private static boolean hasNewSchema(SourceLookup lookup, SourceState source)
    {
        return source.kind() == SourceState.Kind.TABLE && lookup.table(source.tableName()).filter(source::hasSchemaOf).isEmpty();
    }

    // After a compaction, the recorded snapshot and those that link it to the present one can expire at any time
    private static boolean hasNewSnapshot(SourceLookup lookup, SourceState source)
    {
        Optional<OptionalLong> present = switch (source.kind()) {
            case TABLE -> lookup.table(source.tableName()).filter(_ -> !source.pinned()).map(SnapshotLineage::currentSnapshotId);
            case STORED_VIEW -> lookup.view(source.tableName()).map(view -> view.usable().refreshedSnapshotId());
            case LOGICAL_VIEW, INLINED_VIEW, UNTRACKED -> Optional.empty();
        };
        return present.filter(snapshotId -> !snapshotId.equals(source.snapshotId())).isPresent();
    }
}
