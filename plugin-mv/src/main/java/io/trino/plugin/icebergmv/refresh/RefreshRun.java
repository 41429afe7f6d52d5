package io.trino.plugin.icebergmv.refresh;

import com.google.common.base.Ascii;
import io.airlift.log.Logger;
import io.airlift.slice.Slice;
import io.trino.plugin.iceberg.IcebergErrorCode;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.engine.Caller;
import io.trino.plugin.icebergmv.scan.PinnedScans;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.statistics.ComputedStatistics;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.spi.StandardErrorCode.CONSTRAINT_VIOLATION;

/**
 * One REFRESH statement, from its plan to its line in the history.
 */
final class RefreshRun
{
    private static final Logger log = Logger.get(RefreshRun.class);
    private static final String QUERY_FAILED = "QUERY_FAILED";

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
    RefreshRun(RefreshServices services, ConnectorSession session, ViewCatalog catalog, PinnedScans scans, MaterializedView view)
    {
        this.services = services;
        this.view = view;
        this.io = catalog.table(session, view.name()).orElseThrow().io();
        this.record = RefreshRecord.running(session.getQueryId(), session.getUser(), RefreshRecord.Trigger.MANUAL, session.getStart().toEpochMilli());
        try {
            plan = Optional.of(new RefreshPlanner(session, catalog, scans, view, record).plan(RefreshSessionProperties.refreshPolicy(session)));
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

    synchronized void start()
    {
        if (!Caller.isDryRun()) {
            phase = Phase.RUNNING;
            services.log().started(view.name(), record);
        }
        if (failure.isPresent()) {
            throw failure.get();
        }
    }

    synchronized void commit(ConnectorSession session, Collection<Slice> fragments, Collection<ComputedStatistics> statistics)
    {
        // A cancelled query's files may be gone already
        checkState(phase == Phase.RUNNING, "The refresh has ended");
        List<Expectation> expectations = view.definition().settings().expectations();
        WriteResult written = WriteResult.sum(fragments.stream().map(fragment -> services.resultCodec().fromJson(fragment.getInput())).toList(), expectations.size());
        violations = IntStream.range(0, expectations.size()).boxed()
                .collect(toImmutableMap(index -> expectations.get(index).text(), written.violations()::get, (first, _) -> first));
        List<String> unusedFiles = new ArrayList<>();
        AtomicReference<RefreshRecord> succeeded = new AtomicReference<>(record);
        ViewEntry committed;
        try {
            checkExpectations(expectations);
            committed = services.committer().commit(session, view, staged -> {
                RefreshCommit commit = new RefreshCommit(session, plan.orElseThrow(), written, staged, services.deletionVectorWriter());
                long rowsBefore = staged.view().intactState().map(RefreshState::rowCount)
                        .orElseGet(() -> SnapshotLineage.recordCount(staged.current(), SnapshotLineage.currentSnapshotId(staged.current())));
                long rowsAfter = commit.stage();
                services.statistics().stage(session, plan.orElseThrow(), statistics, staged);
                succeeded.set(record.succeeded(written.insertedRows(), rowsBefore + written.insertedRows() - rowsAfter, violations));
                staged.addToHistory(succeeded.get());
                unusedFiles.clear();
                unusedFiles.addAll(commit.unusedFiles());
            });
        }
        catch (CommitStateUnknownException e) {
            phase = Phase.IN_DOUBT;
            throw failed(new TrinoException(IcebergErrorCode.ICEBERG_COMMIT_ERROR, "The catalog did not confirm the commit of the refresh of %s. See system.mv_refresh_history for whether it was applied".formatted(view.name()), e));
        }
        catch (RuntimeException e) {
            throw failed(e);
        }
        phase = Phase.ENDED;
        services.log().ended(succeeded.get());
        services.upkeep().afterCommit(session, committed.usable(), io, unusedFiles);
    }

    /**
     * The only sign of a failure is that the query ends without a commit.
     */
    synchronized void end(ConnectorSession session)
    {
        if (phase != Phase.RUNNING && phase != Phase.IN_DOUBT) {
            return;
        }
        RefreshRecord failed = record.failed(failure.map(RefreshRun::codeOf).orElse(QUERY_FAILED), failure.flatMap(RefreshRun::messageOf).orElse("The query failed or was cancelled. Its error is in Trino's record of the query"), violations);
        boolean isUncommitted = phase == Phase.RUNNING;
        phase = Phase.ENDED;
        try {
            // Once this commit is in, one that was in doubt is either before it or can never be applied
            ViewEntry after = services.committer().commit(session, view, staged -> {
                if (!isRecorded(staged.current(), RefreshRecord.State.SUCCEEDED) && !isRecorded(staged.current(), RefreshRecord.State.FAILED)) {
                    staged.addToHistory(failed);
                }
            });
            isUncommitted = after instanceof MaterializedView usable && !isRecorded(usable.table(), RefreshRecord.State.SUCCEEDED);
        }
        catch (RuntimeException e) {
            log.warn("Cannot record the failed refresh of %s: %s", view.name(), e);
        }
        services.log().ended(failed);
        if (isUncommitted && plan.isPresent()) {
            services.upkeep().deleteFilesOfQuery(session, view, io);
        }
    }

    private boolean isRecorded(TableMetadata table, RefreshRecord.State state)
    {
        return RefreshHistory.of(table).refreshes().stream().anyMatch(past -> past.queryId().equals(record.queryId()) && past.startMillis() == record.startMillis() && past.state() == state);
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

    private RuntimeException failed(RuntimeException cause)
    {
        failure = Optional.of(cause);
        return cause;
    }

    private static String codeOf(RuntimeException failure)
    {
        return switch (failure) {
            case NotIncrementalException strict -> strict.reasonCode();
            case TrinoException known -> known.getErrorCode().getName();
            default -> QUERY_FAILED;
        };
    }

    private static Optional<String> messageOf(RuntimeException failure)
    {
        return Optional.ofNullable(failure.getMessage()).map(message -> Ascii.truncate(message, 500, "..."));
    }

    private enum Phase
    {
        PLANNED,
        RUNNING,
        IN_DOUBT,
        ENDED,
    }
}
