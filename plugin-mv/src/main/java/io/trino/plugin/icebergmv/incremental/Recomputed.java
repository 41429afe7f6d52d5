package io.trino.plugin.icebergmv.incremental;

/**
 * The groups that an update computes again from the sources, however small the change is. Later ones cost more.
 */
public enum Recomputed
{
    NO_GROUPS,
    /**
     * Those that few changes have, such as a group that has lost its winner and all of its runners-up.
     */
    RARE_GROUPS,
    /**
     * Those that have lost the row with their least or greatest value.
     */
    GROUPS_WITH_LOST_EXTREMES,
    GROUPS_WITH_REMOVED_ROWS,
    TOUCHED_GROUPS,
}
