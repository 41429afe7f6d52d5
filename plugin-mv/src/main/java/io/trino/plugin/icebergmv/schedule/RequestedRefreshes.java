package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import io.airlift.concurrent.BoundedExecutor;
import io.trino.plugin.icebergmv.catalog.GraphMoment;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.refresh.run.RefreshRequest;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import jakarta.annotation.PreDestroy;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static io.trino.spi.StandardErrorCode.USER_CANCELED;
import static java.util.concurrent.Executors.newCachedThreadPool;

/**
 * Refreshes that a user's statement asks for, and that run in their owners' sessions for as long as that statement lives.
 */
public final class RequestedRefreshes
{
    private final RefreshClient client;
    private final int maxConcurrentRefreshes;
    private final ExecutorService executor = newCachedThreadPool(daemonThreadsNamed("iceberg-mv-request-%s"));
    private final Map<String, CompletableFuture<?>> running = new ConcurrentHashMap<>();

    @Inject
    public RequestedRefreshes(RefreshClient client, SchedulerConfig config)
    {
        this.client = client;
        this.maxConcurrentRefreshes = config.getMaxConcurrentRefreshes();
    }

    @PreDestroy
    public void close()
    {
        running.keySet().forEach(this::cancel);
        executor.shutdownNow();
    }

    /**
     * The user's right to it must have been checked.
     */
    public CompletableFuture<?> start(ConnectorSession session, MaterializedView view)
    {
        Optional<RefreshPolicy> policy = RefreshSessionProperties.refreshPolicy(session);
        return start(session, statement -> statement.refresh(view, policy, Optional.empty()));
    }

    public void cancel(String queryId)
    {
        Optional.ofNullable(running.get(queryId)).ifPresent(refreshes -> refreshes.cancel(false));
    }

    CompletableFuture<?> start(ConnectorSession session, Consumer<UserStatement> work)
    {
        CompletableFuture<Boolean> result = new CompletableFuture<>();
        running.put(session.getQueryId(), result);
        executor.execute(() -> {
            try {
                work.accept(new UserStatement(session, client, new BoundedExecutor(executor, maxConcurrentRefreshes), result::isDone));
                result.complete(true);
            }
            catch (Throwable e) {
                result.completeExceptionally(e);
            }
            finally {
                running.remove(session.getQueryId(), result);
            }
        });
        return result;
    }

    /**
     * @param executor for refreshes that can run side by side
     */
    record UserStatement(ConnectorSession session, RefreshClient client, Executor executor, BooleanSupplier hasEnded)
    {
        void refresh(MaterializedView view, Optional<RefreshPolicy> policy, Optional<GraphMoment> moment)
        {
            // A graph that starts again from a later moment refreshes a view twice, and the history has one line for each query
            Optional<String> queryId = Optional.of(session.getQueryId()).filter(id -> view.history().find(id).filter(RefreshRecord::hasSucceeded).isEmpty());
            RefreshRequest request = request(view.name(), queryId, policy, moment);
            if (view.isOwnedBy(session)) {
                client.refresh(view, request, session.getTimeZoneKey().getId(), session.getLocale());
            }
            else {
                client.refreshAsBefore(view, request);
            }
        }

        /**
         * For a view that is none of this connector's making, the statement is the user's own.
         */
        void refreshForeign(SchemaTableName view, Optional<RefreshPolicy> policy)
        {
            RefreshRequest request = request(view, Optional.of(session.getQueryId()), policy, Optional.empty());
            client.submit(request, session.getUser(), session.getTimeZoneKey().getId(), session.getLocale(), _ -> {});
        }

        void checkAlive()
        {
            if (hasEnded.getAsBoolean()) {
                throw new TrinoException(USER_CANCELED, "The request to refresh was cancelled");
            }
        }

        private RefreshRequest request(SchemaTableName view, Optional<String> queryId, Optional<RefreshPolicy> policy, Optional<GraphMoment> moment)
        {
            checkAlive();
            return new RefreshRequest(view, Optional.of(new RefreshRequest.Requester(queryId, session.getUser())), policy, moment, hasEnded);
        }
    }
}
