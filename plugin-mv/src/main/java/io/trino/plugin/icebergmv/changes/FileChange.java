package io.trino.plugin.icebergmv.changes;

/**
 * Rows of one data file that came or went.
 */
public sealed interface FileChange
{
    /**
     * The file that holds the rows.
     */
    LiveFile live();

    /**
     * False only if no row came.
     */
    default boolean mayAddRows()
    {
        return switch (this) {
            case Added _ -> true;
            case Removed _ -> false;
            case Redeleted(LiveFile before, LiveFile after) -> !SnapshotDiff.keys(after.deletes()).containsAll(SnapshotDiff.keys(before.deletes()));
        };
    }

    record Added(LiveFile live)
            implements FileChange {}

    record Removed(LiveFile live)
            implements FileChange {}

    /**
     * The file stayed, and other deletes apply to it than did before.
     */
    record Redeleted(LiveFile before, LiveFile live)
            implements FileChange {}
}
