package io.trino.server.mv.catalog;

import com.google.common.annotations.VisibleForTesting;
import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.airlift.units.Duration;
import io.trino.Session;
import io.trino.connector.CatalogHandle;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.StartupStatus;
import io.trino.server.mv.expression.Deadline;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.TimeZoneKey;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.PlanNodeIdAllocator;
import io.trino.sql.planner.SymbolAllocator;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static java.util.concurrent.Executors.newSingleThreadScheduledExecutor;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

/**
 * Plans views in the background where there are too many for a query to wait for: those of a crowded table as soon as its
 * catalog knows them, and any that a query has had to leave out.
 */
public final class ViewPreparer
{
    /**
     * A query prepares this many views itself. Preparing one costs calls to the catalog, which are wasted if no query reads its tables.
     */
    public static final int FEW_VIEWS = 8;

    private static final Logger log = Logger.get(ViewPreparer.class);
    private static final long LOOK_INTERVAL_MILLIS = 250;
    // They load the tables that they share once
    private static final int VIEWS_PER_TRANSACTION = 50;
    private static final int MAX_WAITING = 10_000;
    private static final Duration TIME_LIMIT = new Duration(1, MINUTES);
    private static final Duration RETRY_DELAY = new Duration(1, MINUTES);

    private final PlannerContext plannerContext;
    private final BackgroundTransactions transactions;
    private final StartupStatus startup;
    private final KnownCatalogs knownCatalogs;
    private final PlannedViews plannedViews;
    private final ScheduledExecutorService executor = newSingleThreadScheduledExecutor(daemonThreadsNamed("iceberg-mv-view-preparer"));
    private final Map<CatalogSchemaTableName, Candidate> waiting = new ConcurrentHashMap<>();
    private final Cache<ViewVersion, RuntimeException> failures = buildNonEvictableCache(CacheBuilder.newBuilder()
            .maximumSize(MAX_WAITING)
            .expireAfterWrite(RETRY_DELAY.toJavaTime()));
    private final Map<CatalogHandle, Look> looks = new HashMap<>();

    private record ViewVersion(CatalogSchemaTableName name, String version)
    {
        static ViewVersion of(Candidate view)
        {
            return new ViewVersion(view.name(), view.version());
        }
    }

    private record Look(long catalogVersion, Set<ViewVersion> views) {}

    @Inject
    public ViewPreparer(
            PlannerContext plannerContext,
            BackgroundTransactions transactions,
            StartupStatus startup,
            KnownCatalogs knownCatalogs,
            PlannedViews plannedViews)
    {
        this.plannerContext = plannerContext;
        this.transactions = transactions;
        this.startup = startup;
        this.knownCatalogs = knownCatalogs;
        this.plannedViews = plannedViews;
    }

    @PostConstruct
    public void start()
    {
        var _ = executor.scheduleWithFixedDelay(this::work, LOOK_INTERVAL_MILLIS, LOOK_INTERVAL_MILLIS, MILLISECONDS);
    }

    @PreDestroy
    public void stop()
    {
        executor.shutdownNow();
    }

    public void prepareSoon(Candidate view)
    {
        if (waiting.size() < MAX_WAITING && failures.getIfPresent(ViewVersion.of(view)) == null) {
            waiting.put(view.name(), view);
        }
    }

    /**
     * Why the view could not be prepared a moment ago. A fault does not count, since a query has other credentials.
     */
    public Optional<Rejection> recentRejection(Candidate view)
    {
        return failures.getIfPresent(ViewVersion.of(view)) instanceof Rejection rejection ? Optional.of(rejection) : Optional.empty();
    }

    /**
     * Ends when the views that are known now have been prepared.
     */
    @VisibleForTesting
    public Future<?> catchUp()
    {
        return executor.submit(this::work);
    }

    private void work()
    {
        // Access rules and catalogs are still being loaded
        if (!startup.isStartupComplete()) {
            return;
        }
        Set<CatalogHandle> catalogs = knownCatalogs.list();
        looks.keySet().retainAll(catalogs);
        catalogs.forEach(catalog -> attempt(catalog, () -> lookAt(catalog)));

        for (List<Candidate> views : Lists.partition(List.copyOf(waiting.values()), VIEWS_PER_TRANSACTION)) {
            attempt(views.getFirst().name(), () -> inTransaction(session -> {
                views.forEach(view -> attempt(view.name(), () -> prepare(session, view)));
                return views;
            }));
            views.forEach(view -> waiting.remove(view.name(), view));
        }
    }

    // Each version is taken up once, so views that do not all fit in memory are not planned over and over
    private void lookAt(CatalogHandle catalog)
    {
        long version = knownCatalogs.describe(catalog, name -> inTransaction(session -> catalogs(session).describe(name))).version().getAsLong();
        Look last = looks.getOrDefault(catalog, new Look(-1, Set.of()));
        if (last.catalogVersion() != version) {
            List<Candidate> views = inTransaction(session -> catalogs(session).crowds(catalog.getCatalogName().toString(), FEW_VIEWS));
            views.stream().filter(view -> !last.views().contains(ViewVersion.of(view))).forEach(this::prepareSoon);
            looks.put(catalog, new Look(version, views.stream().map(ViewVersion::of).collect(toImmutableSet())));
        }
    }

    private void prepare(Session background, Candidate view)
    {
        if (executor.isShutdown() || plannedViews.find(view).isPresent()) {
            return;
        }
        try {
            Reply.Outline outline = catalogs(background).outline(view);
            Session session = transactions.sessionIn(background.getQueryId(), background.getRequiredTransactionId())
                    .setTimeZoneKey(outline.timeZone().map(TimeZoneKey::getTimeZoneKey).orElse(background.getTimeZoneKey()))
                    .setLocale(outline.language().map(Locale::forLanguageTag).orElse(background.getLocale()))
                    .build();
            Ticker ticker = Ticker.systemTicker();
            Deadline deadline = new Deadline(ticker, ticker.read(), TIME_LIMIT, () -> "Planning the view took longer than " + TIME_LIMIT);
            plannedViews.prepare(
                    new Planning(plannerContext, session, new SymbolAllocator(List.of()), new PlanNodeIdAllocator(), deadline),
                    catalogs(session),
                    view);
        }
        catch (RuntimeException e) {
            failures.put(ViewVersion.of(view), e);
            throw e;
        }
    }

    // A query that needs the view meets the same error, and reports it
    private static void attempt(Object subject, Runnable step)
    {
        try {
            step.run();
        }
        catch (RuntimeException | StackOverflowError | LinkageError e) {
            log.debug(e, "Cannot prepare %s for query rewrite", subject);
        }
    }

    private <T> T inTransaction(Function<Session, T> work)
    {
        return transactions.run(_ -> {}, work);
    }

    private ViewCatalogs catalogs(Session session)
    {
        return new ViewCatalogs(plannerContext.getMetadata(), session);
    }
}
