package io.trino.plugin.icebergmv.common.cost;

/**
 * One unit of work is what it takes to read one row.
 */
public final class WorkUnits
{
    /**
     * Planning and scheduling one more scan, with the joins and exchanges that come with it.
     */
    public static final long PER_SCAN = 30_000;

    public static final long PER_WRITTEN_ROW = 4;

    /**
     * It is picked out of its file, and carries a sign through every operator.
     */
    public static final long PER_CHANGED_ROW = 2;

    /**
     * A base table's row in a query that a view could answer: it is still to be joined and grouped.
     */
    public static final long PER_BASE_ROW = 2;

    /**
     * Deriving a stale view's change, and planning SQL several times the size of its own, before any row is read.
     */
    public static final long PER_CATCH_UP = 250_000;

    private WorkUnits() {}
}
