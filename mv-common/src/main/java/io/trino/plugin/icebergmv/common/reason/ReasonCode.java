package io.trino.plugin.icebergmv.common.reason;

import com.google.errorprone.annotations.FormatMethod;

/**
 * Users match on these names, so they never change.
 */
public enum ReasonCode
{
    // The query cannot be maintained incrementally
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
    RECOMPUTES_QUERY,

    // Only mv_insights and explain_mv give these
    RECOMPUTES_GROUPS,
    RECOMPUTES_PARTITIONS,
    DEPENDS_ON_SESSION,
    SNAPSHOT_RETENTION,
    LAG_BOUNDARY,
    ATHENA_FORMAT_VERSION,
    ATHENA_COLUMN_TYPE,
    INVALID_QUERY,
    MATERIALIZED_VIEW_DAMAGED,
    NOT_INSPECTED,

    // This one refresh must recompute the view
    FIRST_REFRESH,
    POLICY_FULL("Set refresh_policy to 'AUTO'"),
    FULL_IS_CHEAPER("Refresh more often, or set refresh_policy to 'INCREMENTAL'"),
    BUILDS_STATE,
    RUNNERS_UP_RAN_OUT,
    INCREMENTAL_DISABLED("Set the session property incremental_refresh_enabled to true"),
    INCREMENTAL_FAILED,
    STATE_MISSING,
    STORED_ROWS_DAMAGED,
    VIEW_CHANGED_OUTSIDE("Write to the view's table only by refreshing it"),
    EXPECTATIONS_CHANGED,
    SESSION_CHANGED("Refresh the view from sessions with one time zone and language"),
    ROUTINE_CHANGED,
    SOURCE_REPLACED,
    SOURCE_COLUMN_CHANGED,
    SOURCE_VIEW_CHANGED,
    SNAPSHOT_EXPIRED("Keep the source's snapshots for longer than the time between refreshes"),
    COLUMNS_DIFFER("Run CREATE OR REPLACE MATERIALIZED VIEW, so that the view takes the query's present columns");

    private final String fix;

    ReasonCode()
    {
        this("Later refreshes can be incremental");
    }

    ReasonCode(String fix)
    {
        this.fix = fix;
    }

    /**
     * A reason with the code's usual fix.
     */
    @FormatMethod
    public Reason because(String format, Object... arguments)
    {
        return new Reason(this, format.formatted(arguments), fix);
    }
}
