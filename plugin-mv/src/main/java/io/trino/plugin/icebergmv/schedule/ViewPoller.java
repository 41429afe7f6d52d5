package io.trino.plugin.icebergmv.schedule;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;
import com.google.inject.Inject;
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
            executor.execute(() -> pollAndRepeat(FIRST_RETRY));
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

    private void pollAndRepeat(Duration retryDelay)
    {
        Stopwatch work = Stopwatch.createStarted();
        try {
            boolean isWhole = poll();
            Duration rest = work.elapsed().multipliedBy(REST_PER_WORK);
            repeat(Comparators.max(isWhole ? interval : retryDelay, rest), isWhole ? FIRST_RETRY : doubled(retryDelay));
        }
        catch (Throwable e) {
            if (!executor.isShutdown()) {
                if (!(e instanceof TrinoException known && known.getErrorCode().equals(SERVER_STARTING_UP.toErrorCode()))) {
                    log.warn("Cannot list the materialized views, and will try again in %s s: %s", retryDelay.toSeconds(), e);
                }
                repeat(retryDelay, doubled(retryDelay));
            }
        }
    }

    private Duration doubled(Duration retryDelay)
    {
        return Comparators.min(interval, retryDelay.multipliedBy(2));
    }

    private void repeat(Duration delay, Duration retryDelay)
    {
        var _ = executor.schedule(() -> pollAndRepeat(retryDelay), delay.toMillis(), MILLISECONDS);
    }
}
