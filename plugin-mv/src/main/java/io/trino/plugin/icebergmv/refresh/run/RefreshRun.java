package io.trino.plugin.icebergmv.refresh.run;

import com.google.common.base.Throwables;
import io.airlift.slice.Slice;
import io.trino.plugin.iceberg.IcebergErrorCode;
import io.trino.plugin.icebergmv.catalog.StagedTable;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.refresh.commit.RefreshCommit;
import io.trino.plugin.icebergmv.refresh.plan.FailedRefreshes;
import io.trino.plugin.icebergmv.refresh.plan.NotIncrementalException;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlans;
import io.trino.plugin.icebergmv.refresh.write.WriteResult;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.statistics.ComputedStatistics;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.icebergmv.refresh.run.RefreshLog.QUERY_FAILED;
import static io.trino.spi.StandardErrorCode.CONSTRAINT_VIOLATION;

/**
 * One REFRESH statement, from its plan to its line in the history.
 */
final class RefreshRun
{
    private static final int MAX_COMMIT_ATTEMPTS = 3;

    private final RefreshServices services;
    private final MaterializedView view;
    private final FileIO io;

    private RefreshRecord record;
    private Optional<RefreshPlan> plan = Optional.empty();
    private Optional<RuntimeException> failure = Optional.empty();
    private Map<String, Long> violations = Map.of();
    private Phase phase = Phase.PLANNED;

    /**
     * Plans the refresh. The engine has not yet checked the user's right to it, so a failure is kept for {@link #start}.
     */
    RefreshRun(RefreshServices services, RefreshPlans plans, ConnectorSession session, MaterializedView view, FileIO io)
    {
        this.services = services;
        this.view = view;
        this.io = io;
        Optional<RefreshRequest> request = services.tickets().request(session, view.name());
        long startMillis = session.getStart().toEpochMilli();
        this.record = request.map(found -> found.toRecord(session.getQueryId(), session.getUser(), startMillis))
                .orElseGet(() -> RefreshRecord.running(session.getQueryId(), session.getUser(), RefreshRecord.Trigger.MANUAL, startMillis));
        try {
            Optional<RefreshPolicy> policy = request.flatMap(RefreshRequest::policy).or(() -> RefreshSessionProperties.refreshPolicy(session));
            plan = Optional.of(plans.plan(session, view, record, policy, new FailedRefreshes(services.log().historyOf(view))));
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

    synchronized void start(ConnectorSession session)
    {
        checkState(phase == Phase.PLANNED, "The refresh has ended");
        if (!Caller.isDryRun()) {
            phase = Phase.RUNNING;
            services.log().started(session, view.name(), record);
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
        WriteResult written = WriteResult.sum(fragments.stream().map(fragment -> services.resultCodec().fromJson(fragment.getInput())).toList(), expectations.size());
        violations = IntStream.range(0, expectations.size()).boxed()
                .collect(toImmutableMap(index -> expectations.get(index).text(), written.violations()::get, (first, _) -> first));
        List<String> unusedFiles = new ArrayList<>();
        MaterializedView committed;
        try {
            checkExpectations(expectations);
            committed = commitUntilKnown(session, staged -> {
                if (!hasSucceeded(RefreshHistory.of(staged.current()).find(record.queryId()))) {
                    // This throws once whoever asked for the refresh has gone away
                    services.tickets().request(session, view.name());
                    List<String> unused = stage(session, written, statistics, staged);
                    unusedFiles.clear();
                    unusedFiles.addAll(unused);
                }
            });
        }
        catch (RuntimeException e) {
            failure = Optional.of(e);
            throw e;
        }
        phase = Phase.COMMITTED;
        services.log().ended(session, committed.history().find(record.queryId()).orElseThrow());
        services.upkeep().afterCommit(session, committed, io, unusedFiles);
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
        failure = failure.or(() -> services.engine().failure(session));
        RefreshRecord failed = record.failed(
                failure.map(RefreshRun::codeOf).orElse(QUERY_FAILED),
                failure.map(RefreshLog::messageOf).orElse("The query failed or was cancelled. Its error is in Trino's record of the query"),
                violations);
        // A second task's failure can answer the client before the line is committed
        services.log().started(session, view.name(), failed);
        // Once this commit is in, one that was in doubt is either before it or can never be applied
        Optional<RefreshRecord> recorded = services.log().update(session, view, record.queryId(), earlier -> earlier.orElse(failed));
        services.log().ended(session, recorded.orElse(failed));
        if (plan.isPresent() && (reached == Phase.RUNNING || (recorded.isPresent() && !hasSucceeded(recorded)))) {
            services.upkeep().deleteFilesOfQuery(session, view, io);
        }
    }

    /**
     * Trying again settles a commit that the catalog did not confirm: either the history has it by now, or only one of the two can win.
     */
    private MaterializedView commitUntilKnown(ConnectorSession session, Consumer<StagedTable> change)
    {
        for (int attempt = 1; ; attempt++) {
            try {
                return services.committer().commit(session, view, change).usable();
            }
            catch (CommitStateUnknownException | TrinoException e) {
                if (e instanceof TrinoException known && !known.getErrorCode().equals(IcebergErrorCode.ICEBERG_CATALOG_ERROR.toErrorCode())) {
                    throw e;
                }
                if (e instanceof CommitStateUnknownException) {
                    phase = Phase.IN_DOUBT;
                }
                if (attempt == MAX_COMMIT_ATTEMPTS) {
                    throw phase == Phase.IN_DOUBT ? unconfirmed(e) : e;
                }
            }
        }
    }

    private TrinoException unconfirmed(RuntimeException cause)
    {
        return new TrinoException(
                IcebergErrorCode.ICEBERG_COMMIT_ERROR,
                "The catalog did not confirm the commit of the refresh of %s (%s). See system.mv_refresh_history for whether it was applied"
                        .formatted(view.name(), Throwables.getRootCause(cause).getMessage()),
                cause);
    }

    /**
     * @return the files that were written and that the commit does without
     */
    private List<String> stage(ConnectorSession session, WriteResult written, Collection<ComputedStatistics> statistics, StagedTable staged)
    {
        RefreshCommit commit = new RefreshCommit(session, plan.orElseThrow(), written, staged, services.deletionVectorWriter());
        long rowsBefore = staged.view().intactState().map(RefreshState::rowCount)
                .orElseGet(() -> SnapshotLineage.recordCount(staged.current(), SnapshotLineage.currentSnapshotId(staged.current())));
        long rowsAfter = commit.stage();
        services.distinctCounts().stage(session, plan.orElseThrow(), statistics, staged);
        staged.addToHistory(record.succeeded(written.insertedRows(), rowsBefore + written.insertedRows() - rowsAfter, violations));
        return commit.unusedFiles();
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
                throw new TrinoException(CONSTRAINT_VIOLATION, "Materialized view %s was left as it was: an expectation is violated: %s".formatted(view.name(), expectation.text()));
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

    private enum Phase
    {
        PLANNED,
        RUNNING,
        IN_DOUBT,
        COMMITTED,
        ENDED,
    }
}
