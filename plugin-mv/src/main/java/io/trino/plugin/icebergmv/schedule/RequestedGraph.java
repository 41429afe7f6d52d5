package io.trino.plugin.icebergmv.schedule;

import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.trino.plugin.icebergmv.refresh.run.RefreshRequest;
import io.trino.plugin.icebergmv.schedule.GraphRun.Failed;
import io.trino.plugin.icebergmv.schedule.GraphRun.HeldBack;
import io.trino.plugin.icebergmv.schedule.GraphRun.Overtaken;
import io.trino.plugin.icebergmv.schedule.GraphRun.Result;
import io.trino.plugin.icebergmv.schedule.GraphRun.Step;
import io.trino.plugin.icebergmv.schedule.RequestedRefreshes.UserStatement;
import io.trino.plugin.icebergmv.view.Bases;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.SchemaTableName;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_REFRESH_FAILED;
import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_REFRESH_OVERTAKEN;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

/**
 * Refreshes the views that a procedure chooses, from one moment. If another refresh overtakes it, it starts again from a later one.
 */
final class RequestedGraph
{
    private static final RetryPolicy<Object> FROM_A_LATER_MOMENT = RetryPolicy.builder()
            .handleIf(failure -> failure instanceof TrinoException known && RefreshRequest.wasOvertaken(known))
            .withBackoff(20, 1000, MILLIS)
            .withJitter(0.5)
            .withMaxAttempts(20)
            .build();
    // Where a scheduler keeps overtaking some view of many, only a run that leaves out what is done comes to an end
    private static final int ATTEMPTS_AT_ALL_VIEWS = 3;
    private static final int MAX_NAMES_SHOWN = 10;

    private final GraphRun.Factory runs;
    private final UserStatement statement;
    private final ConnectorAccessControl accessControl;
    private final Map<SchemaTableName, Failed> failures = new LinkedHashMap<>();
    private final Instant start = Instant.now();

    private Set<SchemaTableName> overtaken = Set.of();

    RequestedGraph(GraphRun.Factory runs, UserStatement statement, ConnectorAccessControl accessControl)
    {
        this.runs = runs;
        this.statement = statement;
        this.accessControl = accessControl;
    }

    void refresh(Function<GraphRun, List<Choice>> choose)
    {
        Failsafe.with(FROM_A_LATER_MOMENT).run(attempt -> {
            statement.checkAlive();
            try (GraphRun run = runs.create(statement.session())) {
                List<Choice> choices = choose.apply(run);
                refresh(run, attempt.getAttemptCount() < ATTEMPTS_AT_ALL_VIEWS ? choices : stillBehind(run, choices));
            }
        });
    }

    /**
     * The views that lack a change made before the call, with those beneath them.
     */
    private List<Choice> stillBehind(GraphRun run, List<Choice> choices)
    {
        List<ViewEntry> behind = choices.stream()
                .filter(choice -> overtaken.contains(choice.view()))
                .flatMap(choice -> run.graph().view(choice.view()).filter(view -> choice.isNamed() || !hasCaughtUp(run, view)).stream())
                .toList();
        Set<SchemaTableName> needed = run.graph().inOrder(behind).stream().map(ViewEntry::name).collect(toImmutableSet());
        return choices.stream().filter(choice -> needed.contains(choice.view()) || failures.containsKey(choice.view())).collect(toImmutableList());
    }

    private boolean hasCaughtUp(GraphRun run, ViewEntry entry)
    {
        return entry instanceof MaterializedView view &&
                run.graph().freshness(view).lastFreshTime().filter(start::isBefore).isPresent() &&
                view.intactState().filter(new Bases(run.survey())::isConsistent).isPresent();
    }

    private void refresh(GraphRun run, List<Choice> choices)
    {
        // From the top, so that a denial does not name what only a hidden view reads
        for (Choice choice : choices.reversed()) {
            // The engine supplies the user's identity, and takes no context from a connector
            accessControl.checkCanRefreshMaterializedView(null, choice.view());
        }
        Map<SchemaTableName, Step> steps = new LinkedHashMap<>();
        for (Choice choice : choices) {
            Optional<Result> earlier = Optional.ofNullable(failures.get(choice.view()));
            steps.put(choice.view(), new Step(completedFuture(true), _ -> true, () -> earlier.orElseGet(() -> refresh(run, choice)), _ -> {}));
        }
        Map<SchemaTableName, Result> results = ImmutableMap.copyOf(Maps.transformValues(run.start(steps, statement.executor()), CompletableFuture::join));
        results.forEach((view, result) -> {
            if (result instanceof Failed failed) {
                failures.put(view, failed);
            }
        });
        overtaken = Maps.filterValues(results, Overtaken.class::isInstance).keySet();
        for (Result result : results.values()) {
            if (result instanceof Overtaken(String reason)) {
                throw new TrinoException(MATERIALIZED_VIEW_REFRESH_OVERTAKEN, "Cannot refresh the views from one moment, after many attempts: " + reason);
            }
        }
        Optional<SchemaTableName> failed = failures.keySet().stream().filter(results::containsKey).findFirst();
        if (failed.isPresent()) {
            boolean isNamedByUser = choices.stream().anyMatch(choice -> choice.isNamed() && choice.view().equals(failed.get()));
            RuntimeException failure = requireNonNull(failures.get(failed.get())).failure();
            throw isNamedByUser ? failure : describe(failed.get(), failure, results);
        }
    }

    private Result refresh(GraphRun run, Choice choice)
    {
        return run.bringToMoment(choice.view(), choice.isNamed(), _ -> true, (view, moment) -> statement.refresh(view, choice.policy(), Optional.of(moment)));
    }

    private static TrinoException describe(SchemaTableName view, RuntimeException failure, Map<SchemaTableName, Result> results)
    {
        String message = "Cannot refresh %s: %s".formatted(view, failure.getMessage()) +
                list("Also failed", Maps.filterEntries(results, entry -> entry.getValue() instanceof Failed && !entry.getKey().equals(view)).keySet()) +
                list("Held back", Maps.filterValues(results, HeldBack.class::isInstance).keySet());
        return new TrinoException(failure instanceof TrinoException known ? known::getErrorCode : MATERIALIZED_VIEW_REFRESH_FAILED, message, failure);
    }

    private static String list(String label, Set<SchemaTableName> views)
    {
        if (views.isEmpty()) {
            return "";
        }
        String more = views.size() > MAX_NAMES_SHOWN ? " and %s more".formatted(views.size() - MAX_NAMES_SHOWN) : "";
        return ". %s: %s%s".formatted(label, Joiner.on(", ").join(Iterables.limit(views, MAX_NAMES_SHOWN)), more);
    }

    /**
     * @param isNamed whether the user asked for this very view, which is then refreshed even if it is fresh
     */
    record Choice(SchemaTableName view, boolean isNamed, Optional<RefreshPolicy> policy) {}
}
