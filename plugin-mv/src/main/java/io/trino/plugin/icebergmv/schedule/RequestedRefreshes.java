package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.refresh.run.RefreshRequest;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import jakarta.annotation.PreDestroy;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;

import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static java.util.concurrent.Executors.newCachedThreadPool;

/**
 * Refreshes that a user's statement asks for, and that run in their owners' sessions for as long as that statement lives.
 */
public final class RequestedRefreshes
{
    private final RefreshClient client;
    private final ExecutorService executor = newCachedThreadPool(daemonThreadsNamed("iceberg-mv-request-%s"));
    private final Map<String, CompletableFuture<?>> running = new ConcurrentHashMap<>();

    @Inject
    public RequestedRefreshes(RefreshClient client)
    {
        this.client = client;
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
        return start(session, List.of(new Step(view.name(), Optional.of(view), RefreshSessionProperties.refreshPolicy(session))));
    }

    public void cancel(String queryId)
    {
        Optional.ofNullable(running.get(queryId)).ifPresent(refreshes -> refreshes.cancel(false));
    }

    CompletableFuture<?> start(ConnectorSession session, List<Step> steps)
    {
        CompletableFuture<Boolean> result = new CompletableFuture<>();
        running.put(session.getQueryId(), result);
        executor.execute(() -> {
            try {
                steps.stream().takeWhile(_ -> !result.isDone()).forEach(step -> run(session, step, result::isDone));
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

    private void run(ConnectorSession session, Step step, BooleanSupplier isWithdrawn)
    {
        RefreshRequest request = new RefreshRequest(
                step.name(),
                Optional.of(new RefreshRequest.Requester(session.getQueryId(), session.getUser())),
                step.policy(),
                isWithdrawn);
        String timeZone = session.getTimeZoneKey().getId();
        if (step.view().isEmpty()) {
            client.submit(request, session.getUser(), timeZone, session.getLocale(), _ -> {});
        }
        else if (step.view().get().isOwnedBy(session)) {
            client.refresh(step.view().get(), request, timeZone, session.getLocale());
        }
        else {
            client.refreshAsBefore(step.view().get(), request);
        }
    }

    /**
     * @param view empty if it is none of this connector's making, in which case the statement is the user's own
     */
    record Step(SchemaTableName name, Optional<MaterializedView> view, Optional<RefreshPolicy> policy) {}
}
