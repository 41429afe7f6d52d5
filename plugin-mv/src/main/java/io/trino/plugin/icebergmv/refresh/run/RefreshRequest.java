package io.trino.plugin.icebergmv.refresh.run;

import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.spi.connector.SchemaTableName;

import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Why the connector submits a REFRESH statement as a view's owner.
 *
 * @param requester empty for the scheduler
 * @param policy stands in for the session property, which the owner may have no right to set
 * @param isWithdrawn whether whoever asked has gone away
 */
public record RefreshRequest(SchemaTableName view, Optional<Requester> requester, Optional<RefreshPolicy> policy, BooleanSupplier isWithdrawn)
{
    /**
     * The refresh's line in the history, given the statement that carries it out.
     */
    public RefreshRecord toRecord(String queryId, String owner, long startMillis)
    {
        return requester.map(asking -> RefreshRecord.running(asking.queryId(), asking.user(), RefreshRecord.Trigger.MANUAL, startMillis))
                .orElseGet(() -> RefreshRecord.running(queryId, owner, RefreshRecord.Trigger.SCHEDULE, startMillis));
    }

    public record Requester(String queryId, String user) {}
}
