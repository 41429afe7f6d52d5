package io.trino.plugin.icebergmv.incremental;

/**
 * The groups that an update computes again from the sources, however small the change is.
 */
public enum Recomputed
{
    NO_GROUPS,
    /**
     * Those that have lost the row with their least or greatest value.
     */
    GROUPS_WITH_LOST_EXTREMES,
    TOUCHED_GROUPS,
}
