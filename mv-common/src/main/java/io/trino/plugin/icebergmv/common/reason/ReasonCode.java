package io.trino.plugin.icebergmv.common.reason;

import com.google.errorprone.annotations.FormatMethod;

/**
 * The reasons for a full refresh that lie outside the query's text.
 */
public enum ReasonCode
{
    FIRST_REFRESH,
    POLICY_FULL("Set refresh_policy to 'AUTO'"),
    FULL_IS_CHEAPER("Refresh more often, or set refresh_policy to 'INCREMENTAL'"),
    INCREMENTAL_DISABLED("Set the session property incremental_refresh_enabled to true"),
    INCREMENTAL_FAILED,
    STATE_MISSING,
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

    @FormatMethod
    public Reason because(String format, Object... arguments)
    {
        return new Reason(name(), format.formatted(arguments), fix);
    }
}
