package io.trino.plugin.icebergmv.incremental.rule;

/**
 * A time at which the sources are read: that of the last refresh, or now.
 */
public enum Moment
{
    PREVIOUS,
    CURRENT,
}
