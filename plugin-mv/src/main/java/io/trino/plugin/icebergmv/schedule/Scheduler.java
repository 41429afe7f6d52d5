package io.trino.plugin.icebergmv.schedule;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Sets;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.CatalogAliases;
import io.trino.plugin.icebergmv.catalog.GraphMoment;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.refresh.plan.FailedRefreshes;
import io.trino.plugin.icebergmv.refresh.run.RefreshRequest;
import io.trino.plugin.icebergmv.refresh.run.RefreshTurns;
import io.trino.plugin.icebergmv.schedule.GraphRun.Failed;
import io.trino.plugin.icebergmv.schedule.GraphRun.HeldBack;
import io.trino.plugin.icebergmv.schedule.GraphRun.Overtaken;
import io.trino.plugin.icebergmv.schedule.GraphRun.Result;
import io.trino.plugin.icebergmv.schedule.GraphRun.Settled;
import io.trino.plugin.icebergmv.schedule.GraphRun.Step;
import io.trino.plugin.icebergmv.view.Freshness;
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
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.Executors.newFixedThreadPool;
import static java.util.concurrent.Executors.newSingleThreadScheduledExecutor;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Looks at the views that are due, all in one survey, and refreshes those whose sources have changed from that one moment,
 * together with the views beneath that they pull.
 */
public final class Scheduler
{
    private static final Logger log = Logger.get(Scheduler.class);

    private static final long TICK_MILLIS = 200;
    private static final int LOADS_BEFORE_LISTING = 2;
    // Two clusters that overtake each other must not both start again at once
    private static final long MAX_RESTART_DELAY_MILLIS = 1000;

    private final Timetable timetable;
    private final ViewSurveys surveys;
    private final GraphRun.Factory runs;
    private final CatalogAliases aliases;
    private final BackgroundSession session;
    private final RefreshClient client;
    private final RefreshTurns turns;
    private final boolean isEnabled;
    private final ScheduledExecutorService ticker = newSingleThreadScheduledExecutor(daemonThreadsNamed("iceberg-mv-scheduler"));
    private final ExecutorService refreshers;
    private final Map<SchemaTableName, CompletableFuture<?>> jobs = new HashMap<>();
    // If one of these waited its turn and then read the latest tables, it would overtake every round that was made meanwhile for a view above it
    private final Set<SchemaTableName> readByOthers = new HashSet<>();

    @Inject
    Scheduler(
            SchedulerConfig config,
            Node node,
            Timetable timetable,
            ViewSurveys surveys,
            GraphRun.Factory runs,
            CatalogAliases aliases,
            BackgroundSession session,
            RefreshClient client,
            RefreshTurns turns)
    {
        this.timetable = timetable;
        this.surveys = surveys;
        this.runs = runs;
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
            readByOthers.removeIf(name -> timetable.schedule(name).isEmpty());
            new Round(now, due).run();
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
        private final Map<SchemaTableName, Schedule> due;
        private final GraphRun run = runs.create(session);
        private final ViewGraph graph = run.graph();
        private final Map<SchemaTableName, Freshness> pending = new HashMap<>();
        private final Map<SchemaTableName, MaterializedView> chosen = new LinkedHashMap<>();
        private final Set<SchemaTableName> overTablesOnly = new HashSet<>();

        Round(Instant start, Map<SchemaTableName, Schedule> due)
        {
            this.start = start;
            this.due = due;
        }

        void run()
        {
            Multimaps.index(due.keySet(), SchemaTableName::getSchemaName).asMap().forEach(this::list);
            List<ViewEntry> looked = List.copyOf(due.keySet()).stream().<ViewEntry>flatMap(name -> look(name).stream()).toList();
            for (ViewEntry view : graph.inOrder(looked)) {
                graph.below(view).forEach(lower -> readByOthers.add(lower.name()));
                // A view whose time has come takes in a refresh that is under way beneath it
                if (due.containsKey(view.name()) && graph.below(view).stream().anyMatch(lower -> chosen.containsKey(lower.name()) || isAwaited(lower))) {
                    choose(view.usable());
                }
            }
            Sets.difference(due.keySet(), chosen.keySet()).forEach(name -> timetable.looked(name, start));

            Map<SchemaTableName, Step> steps = new LinkedHashMap<>();
            chosen.forEach((name, view) -> steps.put(name, stepFor(view, overTablesOnly.contains(name) && !readByOthers.contains(name))));
            for (MaterializedView view : chosen.values()) {
                graph.below(view).stream().filter(this::isAwaited).map(ViewEntry::name)
                        .forEach(name -> steps.putIfAbsent(name, new Step(jobOf(name), _ -> false, () -> run.takeAsItIs(name), _ -> {})));
            }
            Map<SchemaTableName, CompletableFuture<Result>> results = run.start(steps, refreshers);
            jobs.putAll(Maps.filterKeys(results, chosen::containsKey));
            var _ = CompletableFuture.allOf(results.values().toArray(CompletableFuture[]::new)).whenComplete((_, _) -> run.close());
        }

        private void list(String schema, Collection<SchemaTableName> views)
        {
            try {
                if (views.size() > LOADS_BEFORE_LISTING) {
                    run.survey().views(schema);
                }
            }
            catch (RuntimeException e) {
                log.warn("Cannot list the scheduled views of schema %s: %s", schema, e);
                views.forEach(due::remove);
                views.forEach(name -> timetable.failed(name, now()));
            }
        }

        /**
         * Loads all that lies beneath a view, and chooses it if its schedule calls for a refresh.
         */
        private Optional<MaterializedView> look(SchemaTableName name)
        {
            try {
                Optional<MaterializedView> found = graph.view(name).map(ViewEntry::usable).filter(this::isRunHere);
                if (found.isEmpty()) {
                    due.remove(name);
                    timetable.looked(name, start);
                    return found;
                }
                MaterializedView view = found.get();
                graph.inOrder(List.of(view)).stream().filter(lower -> lower.name().equals(name) || isPulled(lower)).forEach(lower -> pending(lower.usable()));
                Freshness freshness = pending(view);
                // What made a view beneath stale before this view's time still counts after that view has been refreshed
                Optional<Instant> since = freshness.lastFreshTime().map(time -> Comparators.min(time, graph.freshness(view).lastFreshTime().orElse(time)));
                if (callsForRefresh(view, new Freshness(freshness.status(), freshness.reason(), since))) {
                    if (graph.readsOnlyTables(view)) {
                        overTablesOnly.add(name);
                    }
                    choose(view);
                }
                return found;
            }
            catch (RuntimeException e) {
                due.remove(name);
                record(name, new Failed(e));
                return Optional.empty();
            }
        }

        /**
         * What refreshing a view and those that it pulls would mend. The latter have been asked about before.
         */
        private Freshness pending(MaterializedView view)
        {
            Freshness known = pending.get(view.name());
            if (known != null) {
                return known;
            }
            Freshness freshness = graph.ownFreshness(view);
            for (ViewEntry lower : graph.below(view)) {
                if (isPulled(lower) && view.intactState().isPresent()) {
                    freshness = freshness.and(pending.getOrDefault(lower.name(), Freshness.FRESH));
                }
            }
            pending.put(view.name(), freshness);
            return freshness;
        }

        private void choose(MaterializedView view)
        {
            if (chosen.putIfAbsent(view.name(), view) == null) {
                graph.below(view).stream()
                        .filter(lower -> isPulled(lower) && pending(lower.usable()).status() != Freshness.Status.FRESH)
                        .forEach(lower -> choose(lower.usable()));
            }
        }

        /**
         * @param isAlone whether it reads no view and no scheduled view reads it, so that it can take the latest of each table when its turn comes
         */
        private Step stepFor(MaterializedView view, boolean isAlone)
        {
            SchemaTableName name = view.name();
            // A view with a target lag reads a boundary as it stands. Views with fixed times wait for each other
            boolean hasLag = ViewGraph.isPulled(view);
            Set<SchemaTableName> needed = graph.below(view).stream()
                    .filter(lower -> !hasLag || ViewGraph.isPulled(lower))
                    .map(ViewEntry::name)
                    .collect(toImmutableSet());
            Optional<SchemaTableName> suspended = Suspensions.holdingBack(view, graph, session);
            Supplier<Result> work = () -> {
                if (suspended.isPresent()) {
                    return new HeldBack(suspended.get());
                }
                if (!due.containsKey(name) && timetable.retryTime(name).filter(start::isBefore).isPresent()) {
                    return new HeldBack(name);
                }
                return isAlone
                        ? refreshAlone(view)
                        : run.bringToMoment(name, false, ViewGraph::isRunByScheduler, (latest, moment) -> refreshEitherWay(latest, Optional.of(moment)));
            };
            return new Step(jobOf(name), needed::contains, work, result -> record(name, result));
        }

        // While it waited, the view may have been dropped, altered, or refreshed by a user or by another cluster
        private Result refreshAlone(MaterializedView seen)
        {
            ViewSurvey latest = surveys.start(session);
            Optional<MaterializedView> found = latest.view(seen.name()).map(ViewEntry::usable).filter(ViewGraph::isRunByScheduler);
            if (found.filter(view -> !view.hasDefinitionOf(seen)).isPresent()) {
                return new Overtaken("The view was replaced");
            }
            found.filter(view -> callsForRefresh(view, OutdatedRecord.consider(latest.freshness(view), latest, view)))
                    .ifPresent(view -> refreshEitherWay(view, Optional.empty()));
            return Result.SETTLED;
        }

        private void refreshEitherWay(MaterializedView view, Optional<GraphMoment> moment)
        {
            RefreshRequest request = new RefreshRequest(view.name(), Optional.empty(), Optional.empty(), moment, refreshers::isShutdown);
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

        private void record(SchemaTableName name, Result result)
        {
            switch (result) {
                // A refresh that changed the view has already given it a new slot, and one that did not must not be repeated at once
                case Settled _ -> timetable.looked(name, start);
                case Failed(RuntimeException failure) -> {
                    log.warn("The scheduled refresh of %s failed: %s", name, failure);
                    timetable.failed(name, now());
                }
                case HeldBack(SchemaTableName cause) -> {
                    if (due.containsKey(name)) {
                        timetable.heldBack(name, cause, now());
                    }
                }
                case Overtaken(String reason) -> {
                    log.debug("The scheduled refresh of %s starts again from a later moment: %s", name, reason);
                    if (due.containsKey(name)) {
                        timetable.postpone(name, now().plusMillis(ThreadLocalRandom.current().nextLong(MAX_RESTART_DELAY_MILLIS)));
                    }
                }
            }
        }

        private boolean callsForRefresh(MaterializedView view, Freshness freshness)
        {
            return requireNonNull(due.get(view.name())).callsForRefresh(freshness, view.state().map(RefreshState::startTime).orElse(start), now());
        }

        private boolean isRunHere(MaterializedView view)
        {
            return ViewGraph.isRunByScheduler(view) && view.state().filter(state -> aliases.isLeftToAnother(run.survey().catalog(), state)).isEmpty();
        }

        private boolean isPulled(ViewEntry view)
        {
            return ViewGraph.isPulled(view) && isRunHere(view.usable());
        }

        /**
         * Whether it is a boundary that an earlier round is still refreshing.
         */
        private boolean isAwaited(ViewEntry view)
        {
            return jobs.containsKey(view.name()) && !isPulled(view) && !graph.isFresh(view);
        }

        private CompletableFuture<?> jobOf(SchemaTableName name)
        {
            return jobs.getOrDefault(name, CompletableFuture.completedFuture(null));
        }

        private Instant now()
        {
            return start.plus(elapsed.elapsed());
        }
    }
}
