package io.trino.plugin.icebergmv.refresh.run;

import io.trino.plugin.icebergmv.catalog.GraphMoment;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;

import java.util.Optional;
import java.util.function.BooleanSupplier;

import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_REFRESH_OVERTAKEN;

/**
 * Why the connector submits a REFRESH statement as a view's owner.
 *
 * @param requester empty for the scheduler
 * @param policy stands in for the session property, which the owner may have no right to set
 * @param moment the state of the sources to read, if the view is refreshed together with others
 * @param isWithdrawn whether whoever asked has gone away
 */
public record RefreshRequest(
        SchemaTableName view,
        Optional<Requester> requester,
        Optional<RefreshPolicy> policy,
        Optional<GraphMoment> moment,
        BooleanSupplier isWithdrawn)
{
    /**
     * Whether the refresh was called off before it began, because its moment is too old. That is no failure of the view.
     */
    public static boolean wasOvertaken(RuntimeException failure)
    {
        return failure instanceof TrinoException known && known.getErrorCode().equals(MATERIALIZED_VIEW_REFRESH_OVERTAKEN.toErrorCode());
    }

    /**
     * The refresh's line in the history, given the statement that carries it out.
     */
    public RefreshRecord toRecord(String queryId, String owner, long startMillis)
    {
        return requester.map(asking -> RefreshRecord.running(asking.queryId().orElse(queryId), asking.user(), RefreshRecord.Trigger.MANUAL, startMillis))
                .orElseGet(() -> RefreshRecord.running(queryId, owner, RefreshRecord.Trigger.SCHEDULE, startMillis));
    }

    /**
     * @param queryId empty if the view's history has a line for that query already
     */
    public record Requester(Optional<String> queryId, String user) {}
}
