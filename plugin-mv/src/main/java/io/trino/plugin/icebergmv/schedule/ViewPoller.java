package io.trino.plugin.icebergmv.schedule;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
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
import java.util.List;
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
    private final boolean isCoordinator;
    private final ScheduledExecutorService executor = newSingleThreadScheduledExecutor(daemonThreadsNamed("iceberg-mv-poller"));

    @Inject
    public ViewPoller(SchedulerConfig config, Node node, ViewSurveys surveys, BackgroundSession session, ViewStats stats)
    {
        this.surveys = surveys;
        this.session = session;
        this.stats = stats;
        this.interval = config.getPollInterval().toJavaTime();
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

    void poll()
    {
        ViewSurvey survey = surveys.start(session);
        List<ViewEntry> views = survey.allViews();
        if (surveys.isEngineCompatible()) {
            stats.measure(survey, views);
        }
    }

    private void pollAndRepeat(Duration retryDelay)
    {
        Stopwatch work = Stopwatch.createStarted();
        try {
            poll();
            repeat(Comparators.max(interval, work.elapsed().multipliedBy(REST_PER_WORK)), FIRST_RETRY);
        }
        catch (Throwable e) {
            if (!executor.isShutdown()) {
                if (!(e instanceof TrinoException known && known.getErrorCode().equals(SERVER_STARTING_UP.toErrorCode()))) {
                    log.warn("Cannot list the materialized views, and will try again in %s s: %s", retryDelay.toSeconds(), e);
                }
                repeat(retryDelay, Comparators.min(interval, retryDelay.multipliedBy(2)));
            }
        }
    }

    private void repeat(Duration delay, Duration retryDelay)
    {
        var _ = executor.schedule(() -> pollAndRepeat(retryDelay), delay.toMillis(), MILLISECONDS);
    }
}
