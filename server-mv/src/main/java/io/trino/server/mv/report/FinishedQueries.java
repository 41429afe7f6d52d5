package io.trino.server.mv.report;

import com.google.common.annotations.VisibleForTesting;
import com.google.inject.Inject;
import com.google.inject.Provider;
import io.airlift.log.Logger;
import io.trino.execution.QueryInfo;
import io.trino.execution.QueryManager;
import io.trino.execution.QueryState;
import io.trino.spi.QueryId;
import jakarta.annotation.PreDestroy;

import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;

import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static java.util.concurrent.Executors.newSingleThreadExecutor;

/**
 * Hands the queries that succeed to those who asked for them while they were planned. That happens on a thread of its own.
 */
public final class FinishedQueries
{
    private static final Logger log = Logger.get(FinishedQueries.class);
    private static final int MAX_PENDING = 2_000;

    // It needs the optimizers, which need this
    private final Provider<QueryManager> queries;
    // Trino keeps a listener for as long as its query is in the history, so a step that holds a plan stays here
    private final Map<QueryId, Map<Object, Consumer<QueryInfo>>> pending = new ConcurrentHashMap<>();
    private final ExecutorService executor = newSingleThreadExecutor(daemonThreadsNamed("iceberg-mv-finished-queries"));

    @Inject
    public FinishedQueries(Provider<QueryManager> queries)
    {
        this.queries = queries;
    }

    @PreDestroy
    public void stop()
    {
        executor.shutdown();
    }

    /**
     * A follower's step replaces any that it gave for an earlier plan of the query.
     */
    public void follow(QueryId id, Object follower, Consumer<QueryInfo> step)
    {
        QueryManager manager = queries.get();
        // EXPLAIN and SHOW STATS plan their query before they are registered
        if (pending.size() >= MAX_PENDING || !manager.hasQuery(id)) {
            return;
        }
        Map<Object, Consumer<QueryInfo>> steps = new ConcurrentHashMap<>(Map.of(follower, step));
        Map<Object, Consumer<QueryInfo>> earlier = pending.putIfAbsent(id, steps);
        if (earlier != null) {
            earlier.putAll(steps);
            return;
        }
        try {
            manager.addFinalQueryInfoListener(id, this::deliverLater);
        }
        catch (NoSuchElementException _) {
            pending.remove(id);
        }
    }

    /**
     * Returns once the steps of every query that has ended are done. A client learns of the end before a listener does.
     */
    public synchronized void catchUp()
    {
        for (QueryId id : pending.keySet()) {
            try {
                if (queries.get().getQueryState(id).isDone()) {
                    deliver(queries.get().getFullQueryInfo(id));
                }
            }
            catch (NoSuchElementException _) {
                pending.remove(id);
            }
        }
    }

    @VisibleForTesting
    public boolean follows(QueryId id)
    {
        return pending.containsKey(id);
    }

    private void deliverLater(QueryInfo query)
    {
        if (!executor.isShutdown()) {
            executor.execute(() -> deliver(query));
        }
    }

    private synchronized void deliver(QueryInfo query)
    {
        Map<Object, Consumer<QueryInfo>> steps = pending.remove(query.getQueryId());
        if (steps == null || query.getState() != QueryState.FINISHED) {
            return;
        }
        for (Consumer<QueryInfo> step : steps.values()) {
            try {
                step.accept(query);
            }
            catch (RuntimeException e) {
                log.debug(e, "Cannot record query %s", query.getQueryId());
            }
        }
    }
}
