package io.trino.plugin.icebergmv.foreign;

import com.google.common.cache.Cache;
import com.google.inject.Inject;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.trino.cache.CacheUtils;
import io.trino.cache.EvictableCacheBuilder;
import io.trino.plugin.icebergmv.catalog.glue.SecondGlueClient;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.model.MaterializedViewRefreshState;
import software.amazon.awssdk.services.glue.model.MaterializedViewRefreshTaskRun;
import software.amazon.awssdk.services.glue.model.MaterializedViewRefreshTaskRunningException;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CATALOG_ERROR;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.util.Objects.requireNonNullElse;

/**
 * Glue's own refreshes of the views that AWS made.
 */
public final class AwsRefreshTasks
{
    private static final int MAX_STARTS = 3;
    private static final RetryPolicy<MaterializedViewRefreshTaskRun> WHILE_ACTIVE = RetryPolicy.<MaterializedViewRefreshTaskRun>builder()
            .handleResultIf(AwsRefreshTasks::isActive)
            .abortOn(Throwable.class)
            .withBackoff(50, 10_000, MILLIS)
            .withMaxRetries(-1)
            .build();

    private final SecondGlueClient glue;
    // Glue's record of a run does not tell who asked for it
    private final Cache<String, Request> requests = EvictableCacheBuilder.newBuilder().maximumSize(10_000).build();

    @Inject
    public AwsRefreshTasks(SecondGlueClient glue)
    {
        this.glue = glue;
    }

    public static Optional<String> technique(@Nullable String refreshType)
    {
        return Optional.ofNullable(refreshType).map(type -> type.equals("FULL") ? Technique.FULL_RECOMPUTE.name() : type);
    }

    public static boolean isActive(MaterializedViewRefreshTaskRun run)
    {
        return run.status() == MaterializedViewRefreshState.STARTING || run.status() == MaterializedViewRefreshState.RUNNING;
    }

    public List<MaterializedViewRefreshTaskRun> runs(AwsView view)
    {
        return glue.get().listMaterializedViewRefreshTaskRunsPaginator(request -> request
                        .catalogId(view.entry().catalogId())
                        .databaseName(view.entry().databaseName())
                        .tableName(view.entry().name()))
                .materializedViewRefreshTaskRuns().stream()
                .collect(toImmutableList());
    }

    /**
     * Present for a run that this coordinator started.
     */
    public Optional<Request> requestOf(MaterializedViewRefreshTaskRun run)
    {
        return Optional.ofNullable(requests.getIfPresent(run.materializedViewRefreshTaskRunId()));
    }

    /**
     * Cancelling ends the wait and not the run: Glue's call to stop one takes no id, and could stop someone else's.
     */
    CompletableFuture<?> refresh(AwsView view, boolean full)
    {
        CompletableFuture<?> done = new CompletableFuture<>();
        Thread waiter = Thread.ofVirtual().name("iceberg-mv-glue-refresh").start(() -> {
            try {
                run(view, full);
                done.complete(null);
            }
            catch (Throwable e) {
                done.completeExceptionally(e instanceof SdkException ? failure(view, e.getMessage(), e) : e);
            }
        });
        done.whenComplete((_, _) -> waiter.interrupt());
        return done;
    }

    private void run(AwsView view, boolean full)
    {
        String id = start(view, full);
        CacheUtils.uncheckedCacheGet(requests, id, () -> new Request(view.session().getQueryId(), view.session().getUser()));
        MaterializedViewRefreshTaskRun run = awaitEnd(view, id);
        if (run.status() != MaterializedViewRefreshState.SUCCEEDED) {
            throw failure(
                    view,
                    "run %s ended as %s: %s".formatted(id, run.statusAsString(), requireNonNullElse(run.errorMessage(), "no reason was given")),
                    null);
        }
    }

    private String start(AwsView view, boolean full)
    {
        for (int attempt = 1; ; attempt++) {
            try {
                return glue.get().startMaterializedViewRefreshTaskRun(request -> request
                                .catalogId(view.entry().catalogId())
                                .databaseName(view.entry().databaseName())
                                .tableName(view.entry().name())
                                .fullRefresh(full))
                        .materializedViewRefreshTaskRunId();
            }
            catch (MaterializedViewRefreshTaskRunningException e) {
                if (attempt == MAX_STARTS) {
                    throw e;
                }
                // The run under way may have read older snapshots, so it does not count as this one
                runs(view).stream().filter(AwsRefreshTasks::isActive).forEach(run -> awaitEnd(view, run.materializedViewRefreshTaskRunId()));
            }
        }
    }

    private MaterializedViewRefreshTaskRun awaitEnd(AwsView view, String id)
    {
        return Failsafe.with(WHILE_ACTIVE).get(() -> glue.get()
                .getMaterializedViewRefreshTaskRun(request -> request.catalogId(view.entry().catalogId()).materializedViewRefreshTaskRunId(id))
                .materializedViewRefreshTaskRun());
    }

    private static TrinoException failure(AwsView view, @Nullable String reason, @Nullable Throwable cause)
    {
        return new TrinoException(ICEBERG_CATALOG_ERROR, "Glue did not refresh materialized view %s: %s".formatted(view.name(), reason), cause);
    }

    public record Request(String queryId, String user) {}
}
