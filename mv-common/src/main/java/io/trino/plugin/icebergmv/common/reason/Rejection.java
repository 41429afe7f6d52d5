package io.trino.plugin.icebergmv.common.reason;

/**
 * Why a view does not answer a query. A reason never holds a literal of the query.
 */
public final class Rejection
        extends RuntimeException
{
    /**
     * In the order in which an attempt meets them. The connector's own come last, since they hold for any match.
     */
    public enum Code
    {
        NON_DETERMINISTIC,
        SAMPLED,
        TIME_LIMIT,
        DIFFERENT_SHAPE,
        TOO_COARSE,
        FILTER_NOT_IMPLIED,
        OUTER_JOIN,
        MISSING_COLUMN,
        MISSING_AGGREGATE,
        NOT_PREPARED,
        NOT_TRIED,
        NOT_CHEAPEST,
        PARTIAL_RANGE_UNSAFE,
        ROUNDED_TIME,
        BASE_TABLES_CHEAPER,
        UNSUPPORTED_SUBQUERY,
        NOT_PLANNABLE,
        TOO_MANY_STAGES,
        ERROR,
        DISABLED,
        SCHEMA_EXCLUDED,
        NOT_FOUND,
        NOT_REFRESHED,
        DAMAGED,
        UNTRACKED,
        ACCESS_POLICY,
        DROPS_ROWS,
        SESSION_DEPENDENT,
        EXTRA_TABLE,
        OTHER_SNAPSHOT,
        STALE,
        PARTITION_FILTER_REQUIRED;

        public Rejection because(String reason)
        {
            return new Rejection(this, reason);
        }
    }

    private static final Rejection DIFFERENT_SHAPE = Code.DIFFERENT_SHAPE.because(
            "No part of the query has all of the view's tables and operators (joins, grouping, subqueries, windows, set operations, limits)");

    private final Code code;
    private final String reason;

    private Rejection(Code code, String reason)
    {
        super(reason, null, false, false);
        this.code = code;
        this.reason = reason;
    }

    public static Rejection differentShape()
    {
        return DIFFERENT_SHAPE;
    }

    /**
     * Of several reasons, the one from the attempt that got furthest is the most useful.
     */
    public static Rejection furthest(Rejection first, Rejection second)
    {
        return second.code.compareTo(first.code) > 0 ? second : first;
    }

    public Code code()
    {
        return code;
    }

    public String reason()
    {
        return reason;
    }
}
