package io.trino.plugin.icebergmv.schedule;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;
import com.google.inject.Inject;
import dev.failsafe.ExecutionContext;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.Node;
import io.trino.spi.TrinoException;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;

import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static io.trino.spi.StandardErrorCode.SERVER_STARTING_UP;
import static java.util.concurrent.Executors.newSingleThreadScheduledExecutor;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Lists the catalog in the background, which keeps the {@link ViewDirectory} current and measures the views for JMX.
 */
public final class ViewPoller
{
    private static final Logger log = Logger.get(ViewPoller.class);

    private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
    // However large the catalog, listing it takes a small share of the time
    private static final int REST_PER_WORK = 10;

    private final ViewSurveys surveys;
    private final BackgroundSession session;
    private final ViewStats stats;
    private final Duration interval;
    private final Set<String> polledSchemas;
    private final Set<String> failingSchemas = ConcurrentHashMap.newKeySet();
    private final boolean isCoordinator;
    private final ScheduledExecutorService executor = newSingleThreadScheduledExecutor(daemonThreadsNamed("iceberg-mv-poller"));

    @Inject
    public ViewPoller(SchedulerConfig config, Node node, ViewSurveys surveys, BackgroundSession session, ViewStats stats)
    {
        this.surveys = surveys;
        this.session = session;
        this.stats = stats;
        this.interval = config.getPollInterval().toJavaTime();
        this.polledSchemas = config.getPolledSchemas();
        this.isCoordinator = node.isCoordinator();
    }

    @PostConstruct
    public void start()
    {
        if (isCoordinator) {
            pollUntilWhole();
        }
    }

    @PreDestroy
    public void stop()
    {
        executor.shutdownNow();
    }

    /**
     * @return whether every schema could be listed. The views that are known in any other stay as they were
     */
    boolean poll()
    {
        ViewSurvey survey = surveys.start(session);
        Set<String> schemas = Sets.filter(survey.schemas(), schema -> polledSchemas.isEmpty() || polledSchemas.contains(schema));
        failingSchemas.retainAll(schemas);
        List<ViewEntry> views = new ArrayList<>();
        for (String schema : schemas) {
            try {
                views.addAll(survey.views(schema));
                failingSchemas.remove(schema);
            }
            catch (RuntimeException e) {
                if (executor.isShutdown()) {
                    throw e;
                }
                if (failingSchemas.add(schema)) {
                    log.warn("Cannot list the materialized views of schema %s, and will keep trying: %s", schema, e);
                }
            }
        }
        if (surveys.isEngineCompatible()) {
            stats.measure(survey, views);
        }
        return failingSchemas.isEmpty();
    }

    private void pollUntilWhole()
    {
        RetryPolicy<Round> retries = RetryPolicy.<Round>builder()
                .handleIf((round, failure) -> failure != null || !round.isWhole())
                .withMaxAttempts(-1)
                .withDelayFn(this::retryDelay)
                .onFailedAttempt(attempt -> report(attempt.getLastException()))
                .build();
        var _ = Failsafe.with(retries).with(executor).getAsync(this::timedPoll).thenAccept(round -> {
            var _ = executor.schedule(this::pollUntilWhole, Comparators.max(interval, round.rest()).toMillis(), MILLISECONDS);
        });
    }

    private Round timedPoll()
    {
        Stopwatch work = Stopwatch.createStarted();
        boolean isWhole = poll();
        return new Round(isWhole, work.elapsed().multipliedBy(REST_PER_WORK));
    }

    private Duration retryDelay(ExecutionContext<Round> context)
    {
        Duration doubled = FIRST_RETRY.multipliedBy(1L << Math.clamp(context.getAttemptCount() - 1, 0, 30));
        Round last = context.getLastResult();
        return Comparators.max(Comparators.min(interval, doubled), last == null ? Duration.ZERO : last.rest());
    }

    private void report(@Nullable Throwable failure)
    {
        boolean isStarting = failure instanceof TrinoException known && known.getErrorCode().equals(SERVER_STARTING_UP.toErrorCode());
        if (failure != null && !isStarting && !executor.isShutdown()) {
            log.warn("Cannot list the materialized views, and will keep trying: %s", failure);
        }
    }

    private record Round(boolean isWhole, Duration rest) {}
}
