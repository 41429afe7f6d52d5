package io.trino.server.mv.match;

/**
 * Why a view is not used. A reason never holds a literal of the query.
 */
public final class Rejection
        extends RuntimeException
{
    private final String code;
    private final String reason;
    // Of several reasons, the one from the attempt that got furthest is the most useful
    private final int progress;

    /**
     * In the order in which a match meets them.
     */
    public enum Code
    {
        NON_DETERMINISTIC,
        SAMPLED,
        TIME_LIMIT,
        SESSION_DEPENDENT,
        DIFFERENT_SHAPE,
        TOO_COARSE,
        FILTER_NOT_IMPLIED,
        OUTER_JOIN,
        MISSING_COLUMN,
        MISSING_AGGREGATE,
        NOT_CHEAPEST,
        PARTIAL_RANGE_UNSAFE,
        STALE,
        BASE_TABLES_CHEAPER,
        UNSUPPORTED_SUBQUERY,
        ERROR;

        public Rejection because(String reason)
        {
            return new Rejection(name(), reason, ordinal());
        }
    }

    private Rejection(String code, String reason, int progress)
    {
        super(reason, null, false, false);
        this.code = code;
        this.reason = reason;
        this.progress = progress;
    }

    public static Rejection fromConnector(String code, String reason)
    {
        return new Rejection(code, reason, Code.values().length);
    }

    public static Rejection differentShape()
    {
        return Code.DIFFERENT_SHAPE.because("No part of the query has all of the view's tables and operators (joins, grouping, subqueries, windows, set operations, limits)");
    }

    public static Rejection furthest(Rejection first, Rejection second)
    {
        return second.progress > first.progress ? second : first;
    }

    public String code()
    {
        return code;
    }

    public String reason()
    {
        return reason;
    }
}
