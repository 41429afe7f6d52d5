package io.trino.server.mv.workload;

import com.google.common.annotations.VisibleForTesting;
import com.google.common.base.Ticker;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.airlift.stats.TimeStat;
import io.airlift.units.Duration;
import io.trino.Session;
import io.trino.execution.QueryInfo;
import io.trino.execution.QueryStats;
import io.trino.server.mv.catalog.KnownCatalogs;
import io.trino.server.mv.choice.Verdicts;
import io.trino.server.mv.expression.Deadline;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.report.FinishedQueries;
import io.trino.server.mv.report.RewriteLog;
import io.trino.server.mv.saved.SavedDocument;
import io.trino.server.mv.saved.SavedDocumentsConfig;
import io.trino.server.mv.workload.ShapeReader.Found;
import io.trino.spi.eventlistener.FilterMaskReferenceInfo;
import io.trino.spi.eventlistener.TableInfo;
import io.trino.spi.resourcegroups.QueryType;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.PlanNodeIdAllocator;
import io.trino.sql.planner.SymbolAllocator;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.PlanNodeId;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;

import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static java.util.concurrent.Executors.newSingleThreadScheduledExecutor;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.groupingBy;

/**
 * Records queries. While one is planned, it only notes the plan and the names of its tables. The rest is done once it has finished.
 */
public final class Watcher
{
    /**
     * The source of each of the product's own statements starts with this.
     */
    public static final String OWN_SOURCE = "iceberg_mv";

    private static final Logger log = Logger.get(Watcher.class);
    private static final long SAVE_INTERVAL_MILLIS = 2_000;
    private static final Duration TIME_LIMIT = new Duration(5, SECONDS);

    private final PlannerContext plannerContext;
    private final KnownCatalogs knownCatalogs;
    private final FinishedQueries queries;
    private final RewriteLog rewrites;
    private final boolean enabled;
    private final SavedDocument<Workload.Saved> saved;
    private final Workload workload = new Workload();
    private final ScheduledExecutorService executor = newSingleThreadScheduledExecutor(daemonThreadsNamed("iceberg-mv-watcher"));
    private final TimeStat addedTime = new TimeStat(MICROSECONDS);
    private final AtomicBoolean changed = new AtomicBoolean();

    @Inject
    public Watcher(
            PlannerContext plannerContext,
            KnownCatalogs knownCatalogs,
            FinishedQueries queries,
            RewriteLog rewrites,
            WorkloadConfig config,
            SavedDocumentsConfig documents)
    {
        this.plannerContext = plannerContext;
        this.knownCatalogs = knownCatalogs;
        this.queries = queries;
        this.rewrites = rewrites;
        this.enabled = config.isEnabled();
        this.saved = new SavedDocument<>(documents, "workload", Workload.Saved.VERSION, Workload.Saved.class);
    }

    @PostConstruct
    public void start()
    {
        if (enabled) {
            attempt(() -> saved.load().ifPresent(content -> content.entries().forEach(entry -> workload.add(entry.user(), entry.runs()))));
            var _ = executor.scheduleWithFixedDelay(this::save, SAVE_INTERVAL_MILLIS, SAVE_INTERVAL_MILLIS, MILLISECONDS);
        }
    }

    @PreDestroy
    public void stop()
    {
        executor.shutdown();
        queries.catchUp();
        save();
    }

    /**
     * To be given each query's initial plan. It never fails.
     */
    public void planned(Session session, PlanNode plan)
    {
        if (!enabled || session.getSource().filter(source -> source.startsWith(OWN_SOURCE)).isPresent()) {
            return;
        }
        try (TimeStat.BlockTimer _ = addedTime.time()) {
            attempt(() -> {
                Map<PlanNodeId, NamedScan> scans = NamedScan.findAll(plannerContext.getMetadata(), session, knownCatalogs, plan);
                if (!scans.isEmpty()) {
                    queries.follow(session.getQueryId(), this, query -> attempt(() -> {
                        if (isWorkload(query)) {
                            record(query, ShapeReader.read(planningFor(plannerContext, session), plan, scans));
                        }
                    }));
                }
            });
        }
    }

    /**
     * It has every query that has finished.
     */
    public List<Workload.Entry> entries()
    {
        queries.catchUp();
        return workload.entries(Instant.now());
    }

    /**
     * What watching adds to the planning of a query.
     */
    @VisibleForTesting
    public TimeStat getAddedTime()
    {
        return addedTime;
    }

    static Planning planningFor(PlannerContext plannerContext, Session session)
    {
        Ticker ticker = Ticker.systemTicker();
        Deadline deadline = new Deadline(ticker, ticker.read(), TIME_LIMIT, () -> "Finding the query's shape took longer than " + TIME_LIMIT);
        return new Planning(plannerContext, session, new SymbolAllocator(List.of()), new PlanNodeIdAllocator(), deadline);
    }

    /**
     * A row filter or a mask is part of the plan, and cannot be told from what the user wrote.
     */
    static boolean isRestricted(List<TableInfo> tables)
    {
        // A mask's subquery is planned even if the query does not name the masked column
        return tables.stream().anyMatch(table -> !table.getFilters().isEmpty()
                || table.getColumns().stream().anyMatch(column -> column.getMask().isPresent())
                || table.getReferenceChain().stream().anyMatch(FilterMaskReferenceInfo.class::isInstance));
    }

    private static boolean isWorkload(QueryInfo query)
    {
        return query.getQueryType().filter(type -> type == QueryType.SELECT || type == QueryType.INSERT).isPresent()
                && !isRestricted(query.getReferencedTables());
    }

    private void record(QueryInfo query, List<Found> blocks)
    {
        QueryStats stats = query.getQueryStats();
        Optional<Runs.ViewName> view = rewrites.verdicts(query.getQueryId()).stream()
                .filter(Verdicts.Verdict::used)
                .map(verdict -> verdict.view().getSchemaTableName())
                .map(name -> new Runs.ViewName(name.getSchemaName(), name.getTableName()))
                .findFirst();
        long groupings = blocks.stream().filter(block -> block.shape().kind() != Shape.Kind.ROWS).count();
        double allRows = blocks.stream().mapToDouble(block -> block.rows() + 1.0).sum();

        // A shape that a query has twice has still run once
        for (List<Found> alike : blocks.stream().collect(groupingBy(block -> block.shape().id())).values()) {
            Shape shape = alike.stream().map(Found::shape).reduce(Shape::meet).orElseThrow();
            double share = alike.stream().mapToDouble(block -> block.rows() + 1.0).sum() / allRows;
            Runs.Cost cost = new Runs.Cost(
                    1,
                    Math.round(share * stats.getTotalCpuTime().getValue(MICROSECONDS)),
                    Math.round(share * stats.getPhysicalInputPositions()),
                    Math.round(share * stats.getPhysicalInputDataSize().toBytes()));
            boolean isOnlyOne = blocks.size() == 1 || (groupings == 1 && shape.kind() != Shape.Kind.ROWS);
            Instant time = stats.getCreateTime();
            workload.add(query.getSession().getUser(), view.isPresent() && (isOnlyOne || !readsAllTables(query, shape))
                    ? Runs.ofView(shape, cost, view.get(), time)
                    : Runs.ofTables(shape, cost, time));
            changed.set(true);
        }
    }

    private static boolean readsAllTables(QueryInfo query, Shape shape)
    {
        return shape.sources().stream().allMatch(source -> query.getInputs().stream()
                .anyMatch(input -> input.schema().equals(source.schema()) && input.table().equals(source.table())));
    }

    private void save()
    {
        if (changed.getAndSet(false)) {
            saved.save(new Workload.Saved(workload.entries(Instant.now())));
        }
    }

    // The message of a failure can quote a literal, so only its class is logged
    private static void attempt(Runnable step)
    {
        try {
            step.run();
        }
        catch (RuntimeException | StackOverflowError | LinkageError e) {
            log.debug("Cannot record a query's shape: %s at %s", e.getClass().getName(), Arrays.stream(e.getStackTrace()).limit(3).toList());
        }
    }
}
