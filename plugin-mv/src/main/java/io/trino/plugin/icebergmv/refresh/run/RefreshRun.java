package io.trino.plugin.icebergmv.refresh.run;

import com.google.inject.Inject;
import io.airlift.json.JsonCodec;
import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.catalog.GraphMoment;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.maintain.Prefetch;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.refresh.commit.RefreshCommitter;
import io.trino.plugin.icebergmv.refresh.commit.Upkeep;
import io.trino.plugin.icebergmv.refresh.plan.FailedRefreshes;
import io.trino.plugin.icebergmv.refresh.plan.NotIncrementalException;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlans;
import io.trino.plugin.icebergmv.refresh.write.WriteResult;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.Phases;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.statistics.ComputedStatistics;
import org.apache.iceberg.io.FileIO;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.icebergmv.refresh.run.RefreshLog.QUERY_FAILED;
import static io.trino.plugin.icebergmv.trino.Phases.Phase.UPKEEP;
import static io.trino.spi.StandardErrorCode.CONSTRAINT_VIOLATION;

/**
 * One REFRESH statement, from its plan to its line in the history.
 */
final class RefreshRun
{
    private final RefreshCommitter committer;
    private final RefreshLog log;
    private final RefreshTickets tickets;
    private final Upkeep upkeep;
    private final Engine engine;
    private final Phases phases;
    private final JsonCodec<WriteResult> resultCodec;
    private final MaterializedView view;
    private final FileIO io;
    private final FailedRefreshes failures;
    private final Optional<GraphMoment> moment;

    private RefreshRecord record;
    private Optional<RefreshPlan> plan = Optional.empty();
    private Optional<RuntimeException> failure = Optional.empty();
    private Map<String, Long> violations = Map.of();
    private Phase phase = Phase.PLANNED;

    /**
     * Plans the refresh. The engine has not yet checked the user's right to it, so a failure is kept for {@link #start}.
     */
    private RefreshRun(Factory factory, ConnectorSession session, MaterializedView view)
    {
        this.committer = factory.committer();
        this.log = factory.log();
        this.tickets = factory.tickets();
        this.upkeep = factory.upkeep();
        this.engine = factory.engine();
        this.phases = factory.phases();
        this.resultCodec = factory.resultCodec();
        this.view = view;
        this.io = factory.catalog().table(session, view.name()).orElseThrow().io();
        this.failures = new FailedRefreshes(log.historyOf(view));
        Optional<RefreshRequest> request = tickets.request(session, view.name());
        this.moment = request.flatMap(RefreshRequest::moment);
        long startMillis = session.getStart().toEpochMilli();
        this.record = request.map(found -> found.toRecord(session.getQueryId(), session.getUser(), startMillis))
                .orElseGet(() -> RefreshRecord.running(session.getQueryId(), session.getUser(), RefreshRecord.Trigger.MANUAL, startMillis));
        try {
            Optional<RefreshPolicy> policy = request.flatMap(RefreshRequest::policy).or(() -> RefreshSessionProperties.refreshPolicy(session));
            plan = Optional.of(new RefreshMoment(session, factory.catalog(), view, moment).plan(() -> {
                factory.prefetch().load(session, view);
                return factory.plans().plan(session, view, record, policy, failures);
            }));
            record = plan.get().record();
        }
        catch (RuntimeException e) {
            failure = Optional.of(e);
        }
    }

    synchronized Optional<RefreshPlan> plan()
    {
        return plan;
    }

    /**
     * The estimated work of a refresh that is not full. Empty if the view's history casts doubt on such estimates.
     */
    synchronized OptionalLong trustedWork()
    {
        long counted = plan.map(planned -> planned.query().proof().wholeRows()).orElse(0L);
        if (record.technique().equals(Optional.of(Technique.NO_OP))) {
            return OptionalLong.of(counted);
        }
        if (record.technique().equals(Optional.of(Technique.FULL_RECOMPUTE)) || failures.mayNeedWholeCluster()) {
            return OptionalLong.empty();
        }
        return record.estimates().incremental().stream().mapToLong(estimate -> estimate.work() + counted).findFirst();
    }

    synchronized void start(ConnectorSession session)
    {
        checkState(phase == Phase.PLANNED, "The refresh has ended");
        if (!Caller.isDryRun() && failure.filter(RefreshRequest::wasOvertaken).isEmpty()) {
            phase = Phase.RUNNING;
            log.started(session, view.name(), record);
        }
        if (failure.isPresent()) {
            throw failure.get();
        }
    }

    synchronized void commit(ConnectorSession session, Collection<Slice> fragments, Collection<ComputedStatistics> statistics)
    {
        // Under retry-policy=TASK the engine calls again if the task that committed then fails
        if (phase == Phase.COMMITTED) {
            return;
        }
        // A cancelled query's files may be gone already
        checkState(phase == Phase.RUNNING || phase == Phase.IN_DOUBT, "The refresh has ended");
        List<Expectation> expectations = view.definition().settings().expectations();
        List<WriteResult> results = fragments.stream().map(fragment -> resultCodec.fromJson(fragment.getInput())).toList();
        WriteResult written = WriteResult.sum(results, expectations.size());
        violations = IntStream.range(0, expectations.size()).boxed()
                .collect(toImmutableMap(index -> expectations.get(index).text(), written.violations()::get, (first, _) -> first));
        RefreshCommitter.Committed committed;
        try {
            checkExpectations(expectations);
            committed = committer.commit(
                    session,
                    plan.orElseThrow(),
                    new RefreshCommitter.Written(written, statistics, violations),
                    // This throws once whoever asked for the refresh has gone away
                    () -> tickets.request(session, view.name()),
                    () -> phase = Phase.IN_DOUBT);
        }
        catch (RuntimeException e) {
            failure = Optional.of(e);
            throw e;
        }
        phase = Phase.COMMITTED;
        moment.ifPresent(found -> found.settle(committed.view()));
        log.ended(session, committed.view().history().find(record.queryId()).orElseThrow());
        phases.run(UPKEEP, view.name(), () -> upkeep.afterCommit(session, committed.view(), io, committed.unusedFiles()));
    }

    /**
     * The only sign of a failure is that the query ends without a commit.
     */
    synchronized void end(ConnectorSession session)
    {
        Phase reached = phase;
        phase = Phase.ENDED;
        if (reached != Phase.RUNNING && reached != Phase.IN_DOUBT) {
            return;
        }
        failure = failure.or(() -> engine.failure(session));
        RefreshRecord failed = record.failed(
                failure.map(RefreshRun::codeOf).orElse(QUERY_FAILED),
                failure.map(RefreshLog::messageOf).orElse("The query failed or was cancelled. Its error is in Trino's record of the query"),
                violations);
        // A second task's failure can answer the client before the line is committed
        log.started(session, view.name(), failed);
        // Once this commit is in, one that was in doubt is either before it or can never be applied
        Optional<RefreshRecord> recorded = log.update(session, view, record.queryId(), earlier -> earlier.orElse(failed));
        log.ended(session, recorded.orElse(failed));
        if (plan.isPresent() && (reached == Phase.RUNNING || (recorded.isPresent() && !hasSucceeded(recorded)))) {
            upkeep.deleteFilesOfQuery(session, view, io);
        }
    }

    private static boolean hasSucceeded(Optional<RefreshRecord> recorded)
    {
        return recorded.filter(RefreshRecord::hasSucceeded).isPresent();
    }

    private void checkExpectations(List<Expectation> expectations)
    {
        for (Expectation expectation : expectations) {
            long count = violations.getOrDefault(expectation.text(), 0L);
            if (count > 0 && expectation.action() == Expectation.Action.FAIL) {
                throw new TrinoException(
                        CONSTRAINT_VIOLATION,
                        "Materialized view %s was left as it was: an expectation is violated: %s".formatted(view.name(), expectation.text()));
            }
        }
    }

    private static String codeOf(RuntimeException failure)
    {
        return switch (failure) {
            case NotIncrementalException strict -> strict.reasonCode();
            case TrinoException known -> known.getErrorCode().getName();
            default -> QUERY_FAILED;
        };
    }

    record Factory(
            ViewCatalog catalog,
            Prefetch prefetch,
            RefreshPlans plans,
            RefreshCommitter committer,
            RefreshLog log,
            RefreshTickets tickets,
            Upkeep upkeep,
            Engine engine,
            Phases phases,
            JsonCodec<WriteResult> resultCodec)
    {
        @Inject
        Factory {}

        RefreshRun create(ConnectorSession session, MaterializedView view)
        {
            return new RefreshRun(this, session, view);
        }
    }

    private enum Phase
    {
        PLANNED,
        RUNNING,
        IN_DOUBT,
        COMMITTED,
        ENDED,
    }
}
