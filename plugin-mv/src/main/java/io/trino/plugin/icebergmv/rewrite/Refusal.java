package io.trino.plugin.icebergmv.rewrite;

import java.util.Map;

/**
 * Why a view cannot answer a query, whether or not it matches.
 */
final class Refusal
        extends RuntimeException
{
    enum Code
    {
        DISABLED,
        SCHEMA_EXCLUDED,
        NOT_REFRESHED,
        UNTRACKED,
        ACCESS_POLICY,
        DROPS_ROWS,
        SESSION_DEPENDENT,
        EXTRA_TABLE,
        OTHER_SNAPSHOT,
        STALE,
        PARTITION_FILTER_REQUIRED;

        Refusal because(String reason)
        {
            return new Refusal(this, reason);
        }
    }

    private final Code code;
    private final String reason;

    private Refusal(Code code, String reason)
    {
        super(reason, null, false, false);
        this.code = code;
        this.reason = reason;
    }

    Map<String, Object> toReply()
    {
        return Map.of("code", code.name(), "reason", reason);
    }
}
