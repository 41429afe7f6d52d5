package io.trino.plugin.icebergmv.schedule;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.GraphMoment;
import io.trino.plugin.icebergmv.catalog.OpenReads;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.refresh.run.RefreshRequest;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.allOf;

/**
 * Refreshes views from one moment of the tables, each after the views that it reads.
 */
final class GraphRun
        implements AutoCloseable
{
    // Each conflict is another refresh's commit, which soon leaves the view at this moment or past it
    private static final int MAX_CONFLICTS = 3;

    private final Factory factory;
    private final ConnectorSession session;
    private final GraphMoment moment;
    private final ViewSurvey survey;
    private final ViewGraph graph;

    private GraphRun(Factory factory, ConnectorSession session)
    {
        this.factory = factory;
        this.session = session;
        this.moment = new GraphMoment(factory.openReads());
        this.survey = factory.surveys().start(session);
        this.graph = factory.upstream().graph(survey, moment.over(survey));
    }

    ViewSurvey survey()
    {
        return survey;
    }

    ViewGraph graph()
    {
        return graph;
    }

    /**
     * Takes the steps. The other views beneath theirs are read as they stand.
     *
     * @return the result for each view that has a step
     */
    Map<SchemaTableName, CompletableFuture<Result>> start(Map<SchemaTableName, Step> steps, Executor executor)
    {
        List<ViewEntry> views = graph.inOrder(steps.keySet().stream().map(name -> graph.view(name).orElseThrow()).toList());
        // No step may change the moment while it is being read here
        CompletableFuture<Boolean> planned = new CompletableFuture<>();
        Map<SchemaTableName, CompletableFuture<Result>> results = new LinkedHashMap<>();
        for (ViewEntry view : views) {
            if (view instanceof MaterializedView usable) {
                moment.settle(usable);
            }
            if (graph.isFresh(view)) {
                moment.markUpToDate(view.name());
            }
            // In a circle of views, which renames can close, one has no result yet
            List<SchemaTableName> lower = graph.below(view).stream().map(ViewEntry::name).filter(results::containsKey).toList();
            Map<SchemaTableName, CompletableFuture<Result>> earlier = Maps.toMap(lower, name -> requireNonNull(results.get(name)));
            CompletableFuture<?> ready = allOf(planned, allOf(earlier.values().toArray(CompletableFuture[]::new)));
            Step step = steps.get(view.name());
            results.put(view.name(), step == null
                    ? ready.thenApply(_ -> Result.SETTLED)
                    : allOf(ready, step.after()).thenApplyAsync(_ -> take(step, Maps.transformValues(earlier, CompletableFuture::join)), executor));
        }
        planned.complete(true);
        return ImmutableMap.copyOf(Maps.filterKeys(results, steps::containsKey));
    }

    /**
     * Refreshes a view from the moment, unless it has the moment's rows already.
     *
     * @param isForced whether to refresh it even then
     * @param submit runs a refresh that reads the moment given
     */
    Result bringToMoment(SchemaTableName name, boolean isForced, Predicate<MaterializedView> isStillWanted, BiConsumer<MaterializedView, GraphMoment> submit)
    {
        for (int conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
            ViewSurvey latest = factory.surveys().start(session);
            Optional<MaterializedView> found = latest.view(name).map(ViewEntry::usable).filter(isStillWanted);
            if (found.isEmpty()) {
                return new Overtaken("View %s was dropped or altered".formatted(name));
            }
            MaterializedView view = found.get();
            Optional<String> tooOld = moment.whyTooOldFor(view, latest);
            if (tooOld.isPresent()) {
                return new Overtaken(tooOld.get());
            }
            if (!isForced && isAtMoment(view, moment.over(latest))) {
                moment.settle(view);
                return markIfUpToDate(name);
            }
            try {
                submit.accept(view, moment);
                return markIfUpToDate(name);
            }
            catch (TrinoException e) {
                if (RefreshRequest.wasOvertaken(e)) {
                    return new Overtaken(e.getRawMessage());
                }
                if (!e.getErrorCode().equals(TRANSACTION_CONFLICT.toErrorCode())) {
                    throw e;
                }
            }
        }
        return new Overtaken("Other refreshes of %s kept committing first".formatted(name));
    }

    /**
     * Has the views above read a view as it is now, and not as the moment first had it.
     */
    Result takeAsItIs(SchemaTableName name)
    {
        if (factory.surveys().start(session).view(name).orElse(null) instanceof MaterializedView view) {
            moment.settle(view);
        }
        return Result.SETTLED;
    }

    @Override
    public void close()
    {
        moment.close();
    }

    private static Result take(Step step, Map<SchemaTableName, Result> lower)
    {
        Optional<Result> obstacle = Optional.empty();
        for (Entry<SchemaTableName, Result> entry : lower.entrySet()) {
            if (step.needs().test(entry.getKey())) {
                switch (entry.getValue()) {
                    case Settled _ -> {}
                    case Overtaken overtaken -> obstacle = obstacle.or(() -> Optional.of(overtaken));
                    case Failed _ -> obstacle = Optional.of(new HeldBack(entry.getKey()));
                    case HeldBack held -> obstacle = Optional.of(held);
                }
            }
        }
        Result result;
        try {
            result = obstacle.orElseGet(step.work());
        }
        catch (RuntimeException e) {
            result = new Failed(e);
        }
        step.listener().accept(result);
        return result;
    }

    private boolean isAtMoment(MaterializedView view, SourceLookup sources)
    {
        return switch (OutdatedRecord.consider(new FreshnessCheck(sources).apartFromUpstream(view), sources, view).status()) {
            case FRESH -> true;
            case UNKNOWN -> moment.wasRefreshedSince(view);
            case STALE -> false;
        };
    }

    // The graph has remembered these answers, so that threads only read it
    private Result markIfUpToDate(SchemaTableName name)
    {
        if (graph.below(graph.view(name).orElseThrow()).stream().map(ViewEntry::name).allMatch(moment::isUpToDate)) {
            moment.markUpToDate(name);
        }
        return Result.SETTLED;
    }

    /**
     * @param after what else must end first
     * @param needs whether the step is given up if that of a view which it reads is
     */
    record Step(CompletableFuture<?> after, Predicate<SchemaTableName> needs, Supplier<Result> work, Consumer<Result> listener) {}

    sealed interface Result
    {
        Result SETTLED = new Settled();
    }

    /**
     * The views above can read it.
     */
    record Settled()
            implements Result {}

    /**
     * It, or a view beneath, can be refreshed only from a later moment.
     */
    record Overtaken(String reason)
            implements Result {}

    record Failed(RuntimeException failure)
            implements Result {}

    /**
     * @param cause the view beneath that failed, or is suspended
     */
    record HeldBack(SchemaTableName cause)
            implements Result {}

    record Factory(ViewSurveys surveys, Upstream upstream, OpenReads openReads)
    {
        @Inject
        Factory {}

        GraphRun create(ConnectorSession session)
        {
            return new GraphRun(this, session);
        }
    }
}
