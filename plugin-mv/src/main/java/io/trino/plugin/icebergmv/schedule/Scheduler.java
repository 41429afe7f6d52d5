package io.trino.plugin.icebergmv.schedule;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.CatalogAliases;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.refresh.plan.FailedRefreshes;
import io.trino.plugin.icebergmv.refresh.run.RefreshRequest;
import io.trino.plugin.icebergmv.refresh.run.RefreshTurns;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.Node;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;

import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;

import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static java.util.concurrent.Executors.newFixedThreadPool;
import static java.util.concurrent.Executors.newSingleThreadScheduledExecutor;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Looks at the views that are due, all in one survey, and refreshes those whose sources have changed, each after the views that it reads.
 */
public final class Scheduler
{
    private static final Logger log = Logger.get(Scheduler.class);

    private static final long TICK_MILLIS = 200;
    private static final int LOADS_BEFORE_LISTING = 2;

    private final Timetable timetable;
    private final ViewSurveys surveys;
    private final Upstream upstreamViews;
    private final CatalogAliases aliases;
    private final BackgroundSession session;
    private final RefreshClient client;
    private final RefreshTurns turns;
    private final boolean isEnabled;
    private final ScheduledExecutorService ticker = newSingleThreadScheduledExecutor(daemonThreadsNamed("iceberg-mv-scheduler"));
    private final ExecutorService refreshers;
    private final Map<SchemaTableName, CompletableFuture<?>> jobs = new HashMap<>();

    @Inject
    public Scheduler(
            SchedulerConfig config,
            Node node,
            Timetable timetable,
            ViewSurveys surveys,
            Upstream upstreamViews,
            CatalogAliases aliases,
            BackgroundSession session,
            RefreshClient client,
            RefreshTurns turns)
    {
        this.timetable = timetable;
        this.surveys = surveys;
        this.upstreamViews = upstreamViews;
        this.aliases = aliases;
        this.session = session;
        this.client = client;
        this.turns = turns;
        this.isEnabled = config.isEnabled() && node.isCoordinator();
        this.refreshers = newFixedThreadPool(config.getMaxConcurrentRefreshes(), daemonThreadsNamed("iceberg-mv-refresh-%s"));
    }

    @PostConstruct
    public void start()
    {
        if (isEnabled) {
            var _ = ticker.scheduleWithFixedDelay(this::tickAndGoOn, TICK_MILLIS, TICK_MILLIS, MILLISECONDS);
        }
    }

    @PreDestroy
    public void stop()
    {
        ticker.shutdownNow();
        refreshers.shutdownNow();
    }

    /**
     * @return done when every refresh that is waiting or running now has ended
     */
    synchronized CompletableFuture<?> tick(Instant now)
    {
        if (!surveys.isEngineCompatible()) {
            return CompletableFuture.completedFuture(null);
        }
        jobs.values().removeIf(CompletableFuture::isDone);
        Map<SchemaTableName, Schedule> due = new HashMap<>(timetable.due(now));
        due.keySet().removeIf(name -> jobs.containsKey(name) || turns.isTaken(name));
        if (!due.isEmpty()) {
            Round round = new Round(now, due);
            Multimaps.index(due.keySet(), SchemaTableName::getSchemaName).asMap().forEach(round::list);
            List.copyOf(due.keySet()).forEach(round::look);
        }
        return CompletableFuture.allOf(jobs.values().toArray(CompletableFuture[]::new));
    }

    // An executor never repeats a task that threw
    private void tickAndGoOn()
    {
        try {
            var _ = tick(Instant.now());
        }
        catch (Throwable e) {
            log.error(e, "Cannot run the schedules");
        }
    }

    private final class Round
    {
        private final Instant start;
        private final Stopwatch elapsed = Stopwatch.createStarted();
        private final Map<SchemaTableName, Schedule> unseen;
        private final ViewSurvey survey = surveys.start(session);

        Round(Instant start, Map<SchemaTableName, Schedule> due)
        {
            this.start = start;
            this.unseen = due;
        }

        void list(String schema, Collection<SchemaTableName> views)
        {
            try {
                if (views.size() > LOADS_BEFORE_LISTING) {
                    survey.views(schema);
                }
            }
            catch (RuntimeException e) {
                log.warn("Cannot list the scheduled views of schema %s: %s", schema, e);
                views.forEach(unseen::remove);
                views.forEach(name -> timetable.failed(name, now()));
            }
        }

        void look(SchemaTableName name)
        {
            Schedule schedule = unseen.remove(name);
            if (schedule == null) {
                return;
            }
            backOffOnFailure(name, () -> {
                Optional<MaterializedView> view = survey.view(name).map(ViewEntry::usable)
                        .filter(found -> found.state().filter(state -> aliases.isLeftToAnother(survey.catalog(), state)).isEmpty());
                if (view.isEmpty() || OutdatedRecord.consider(survey.freshness(view.get()), survey, view.get()).status() == Freshness.Status.FRESH) {
                    timetable.looked(name, start);
                    return;
                }
                List<SchemaTableName> upstream = Lists.transform(upstreamViews.of(survey, view.get()), ViewEntry::name);
                upstream.forEach(this::look);
                CompletableFuture<?>[] earlier = upstream.stream().map(jobs::get).filter(Objects::nonNull).toArray(CompletableFuture[]::new);
                if (earlier.length == 0 && !needsRefresh(survey, view.get(), schedule)) {
                    timetable.looked(name, start);
                    return;
                }
                Runnable job = () -> backOffOnFailure(name, () -> refresh(name, schedule, earlier.length > 0));
                jobs.put(name, CompletableFuture.allOf(earlier).thenRunAsync(job, refreshers));
            });
        }

        // While it waited, the view may have been dropped, altered, or refreshed by a user or by another cluster
        private void refresh(SchemaTableName name, Schedule schedule, boolean followsUpstream)
        {
            ViewSurvey latest = surveys.start(session);
            Optional<MaterializedView> found = latest.view(name).map(ViewEntry::usable)
                    .filter(view -> view.definition().settings().isScheduled())
                    .filter(view -> needsRefresh(latest, view, schedule) || (followsUpstream && ownFreshness(latest, view).status() == Freshness.Status.STALE));
            if (found.isEmpty()) {
                timetable.looked(name, start);
                return;
            }
            refreshEitherWay(found.get());
            // A refresh that changed the view has already given it a new slot, and one that did not must not be repeated at once
            timetable.looked(name, start);
        }

        private void refreshEitherWay(MaterializedView view)
        {
            RefreshRequest request = new RefreshRequest(view.name(), Optional.empty(), Optional.empty(), refreshers::isShutdown);
            try {
                client.refreshAsBefore(view, request);
            }
            catch (TrinoException e) {
                MaterializedView failed = surveys.start(session).view(view.name()).map(ViewEntry::usable)
                        .filter(latest -> new FailedRefreshes(latest.history()).hasUntriedWay(latest.definition().settings().refreshPolicy()))
                        .orElseThrow(() -> e);
                client.refreshAsBefore(failed, request);
            }
        }

        private boolean needsRefresh(ViewSurvey source, MaterializedView view, Schedule schedule)
        {
            return schedule.callsForRefresh(ownFreshness(source, view), view.state().map(RefreshState::startTime).orElse(start), now());
        }

        private void backOffOnFailure(SchemaTableName name, Runnable step)
        {
            try {
                step.run();
            }
            catch (RuntimeException e) {
                log.warn("The scheduled refresh of %s failed: %s", name, e);
                timetable.failed(name, now());
            }
        }

        private Instant now()
        {
            return start.plus(elapsed.elapsed());
        }
    }

    // Refreshing a view does nothing for the staleness that it has from the views it reads
    private static Freshness ownFreshness(ViewSurvey survey, MaterializedView view)
    {
        return OutdatedRecord.consider(new FreshnessCheck(survey).apartFromUpstream(view), survey, view);
    }
}
