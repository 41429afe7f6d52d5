package io.trino.plugin.icebergmv.refresh.run;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static io.trino.spi.StandardErrorCode.GENERIC_INTERNAL_ERROR;

/**
 * Follows the refreshes of one transaction, by query, from the first call of the analyzer to the query's end.
 */
public final class RefreshRuns
{
    private final RefreshRun.Factory factory;
    private final RefreshTickets tickets;
    private final RefreshTurns turns;
    private final Map<String, RefreshRun> runs = new ConcurrentHashMap<>();
    // A query that is cancelled ends while its analysis goes on
    private final Set<String> endedQueries = ConcurrentHashMap.newKeySet();

    @Inject
    RefreshRuns(RefreshRun.Factory factory, RefreshTickets tickets, RefreshTurns turns)
    {
        this.factory = factory;
        this.tickets = tickets;
        this.turns = turns;
    }

    /**
     * To be called before the view is loaded.
     */
    public void awaitTurn(ConnectorSession session, SchemaTableName view)
    {
        boolean isPlain = tickets.request(session, view).filter(request -> request.requester().isEmpty() || request.moment().isPresent()).isEmpty();
        turns.await(session.getQueryId(), view, isPlain, () -> endedQueries.contains(session.getQueryId()));
    }

    /**
     * The query that the engine should run in place of the view's own.
     */
    public String prepare(ConnectorSession session, MaterializedView view)
    {
        RefreshRun run = factory.create(session, view);
        runs.put(session.getQueryId(), run);
        return run.plan().map(plan -> plan.query().sql()).orElse(view.definition().text().sql());
    }

    public void start(ConnectorSession session)
    {
        RefreshRun run = run(session);
        if (endedQueries.contains(session.getQueryId())) {
            run.end(session);
        }
        run.start(session);
    }

    public void end(ConnectorSession session)
    {
        endedQueries.add(session.getQueryId());
        try {
            Optional.ofNullable(runs.remove(session.getQueryId())).ifPresent(run -> run.end(session));
        }
        finally {
            turns.end(session.getQueryId());
        }
    }

    public boolean isRefreshing(ConnectorSession session)
    {
        return runs.containsKey(session.getQueryId());
    }

    public boolean usesTokens(ConnectorSession session)
    {
        return isRefreshing(session) && run(session).plan().filter(plan -> plan.query().usesTokens()).isPresent();
    }

    public OptionalLong trustedWork(ConnectorSession session)
    {
        return run(session).trustedWork();
    }

    RefreshRun run(ConnectorSession session)
    {
        RefreshRun run = runs.get(session.getQueryId());
        if (run == null) {
            throw new TrinoException(GENERIC_INTERNAL_ERROR, "The statement was not recognized as a refresh, or has ended");
        }
        return run;
    }

    RefreshPlan plan(ConnectorSession session)
    {
        return run(session).plan().orElseThrow();
    }
}
