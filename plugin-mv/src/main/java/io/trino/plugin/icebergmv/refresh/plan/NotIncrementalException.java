package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;

import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_NOT_INCREMENTAL;

/**
 * A full refresh is needed, and the policy forbids one.
 */
public final class NotIncrementalException
        extends TrinoException
{
    private final String reasonCode;

    NotIncrementalException(SchemaTableName view, Reason reason)
    {
        super(
                MATERIALIZED_VIEW_NOT_INCREMENTAL,
                ("Materialized view %s cannot be refreshed incrementally (%s): %s. " +
                        "Its refresh_policy is INCREMENTAL_STRICT; to recompute it once, set the session's refresh_policy to 'FULL'")
                        .formatted(view, reason.code(), reason.message()));
        this.reasonCode = reason.code().name();
    }

    public String reasonCode()
    {
        return reasonCode;
    }
}
