package io.trino.plugin.icebergmv.common.reason;

/**
 * Something in a query that keeps it from being maintained incrementally.
 */
public record Obstacle(Code code, String message, String fix)
{
    /**
     * Users see these names as reason codes, so they never change.
     */
    public enum Code
    {
        NON_DETERMINISTIC_FUNCTION,
        CLOCK_FUNCTION,
        FOREIGN_SOURCE,
        UNSUPPORTED_CONSTRUCT,
        ACCESS_POLICY,
        TOO_COMPLEX,
        TABLE_FUNCTION,
        TABLE_SAMPLE,
        RECURSIVE_QUERY,
        VERSIONED_SOURCE,
        STALE_SOURCE_VIEW,
        HIDDEN_COLUMN,
        UNSUPPORTED_SUBQUERY,
        UNSUPPORTED_TYPE,
        LIMIT_WITHOUT_AGGREGATE,
        WINDOW_WITHOUT_PARTITION,
    }
}
