package io.trino.plugin.icebergmv.incremental;

/**
 * How much state a view keeps beside its rows. It keeps the depth that it was stored with until it is recomputed.
 */
public enum StateDepth
{
    /**
     * Counts, sums, and least and greatest values, as Trino's own functions give them.
     */
    BASIC,
    /**
     * Also what spares a refresh from reading the sources, such as exact sums of floating-point numbers, runners-up and sketches.
     */
    EXTENDED,
}
