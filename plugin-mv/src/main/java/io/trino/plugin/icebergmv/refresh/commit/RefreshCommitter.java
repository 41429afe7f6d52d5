package io.trino.plugin.icebergmv.refresh.commit;

import com.google.common.base.Throwables;
import com.google.inject.Inject;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.trino.plugin.iceberg.delete.DeletionVectorWriter;
import io.trino.plugin.icebergmv.catalog.StagedTable;
import io.trino.plugin.icebergmv.catalog.ViewCommitter;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.refresh.write.WriteResult;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.Phases;
import io.trino.plugin.icebergmv.trino.QueryCost;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.statistics.ComputedStatistics;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CATALOG_ERROR;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_COMMIT_ERROR;
import static io.trino.plugin.icebergmv.trino.Phases.Phase.COMMIT;
import static io.trino.plugin.icebergmv.trino.Phases.Phase.STAGE;
import static java.util.Objects.requireNonNull;

/**
 * Commits what a refresh wrote, with its line in the history, and finds out whether a commit that the catalog did not confirm was applied.
 */
public final class RefreshCommitter
{
    // Trying again settles a commit that is in doubt: either the history has it by now, or only one of the two can win
    private static final RetryPolicy<Object> UNTIL_KNOWN = RetryPolicy.builder()
            .handle(CommitStateUnknownException.class)
            .handleIf(RefreshCommitter::isCatalogError)
            .withMaxAttempts(3)
            .build();

    private final ViewCommitter committer;
    private final DeletionVectorWriter deletionVectorWriter;
    private final ViewStatistics statistics;
    private final Engine engine;
    private final Phases phases;

    @Inject
    public RefreshCommitter(ViewCommitter committer, DeletionVectorWriter deletionVectorWriter, ViewStatistics statistics, Engine engine, Phases phases)
    {
        this.committer = committer;
        this.deletionVectorWriter = deletionVectorWriter;
        this.statistics = statistics;
        this.engine = engine;
        this.phases = phases;
    }

    /**
     * @param violations by the text of each expectation
     */
    public record Written(WriteResult result, Collection<ComputedStatistics> statistics, Map<String, Long> violations) {}

    /**
     * @param unusedFiles those that were written and that the commit does without
     */
    public record Committed(MaterializedView view, List<String> unusedFiles) {}

    /**
     * @param beforeStaging may throw, to call the commit off
     * @param onDoubt runs once the commit may have been applied, after which its files must be kept
     */
    public Committed commit(ConnectorSession session, RefreshPlan plan, Written written, Runnable beforeStaging, Runnable onDoubt)
    {
        AtomicReference<List<String>> unusedFiles = new AtomicReference<>(List.of());
        AtomicBoolean isInDoubt = new AtomicBoolean();
        Consumer<StagedTable> change = staged -> {
            if (RefreshHistory.of(staged.current()).find(plan.record().queryId()).filter(RefreshRecord::hasSucceeded).isEmpty()) {
                beforeStaging.run();
                unusedFiles.set(phases.trace(STAGE, plan.view().name(), () -> stage(session, plan, written, staged)));
            }
        };
        try {
            ViewEntry committed = Failsafe.with(UNTIL_KNOWN).get(() -> {
                try {
                    return phases.trace(COMMIT, plan.view().name(), () -> committer.commit(session, plan.view(), change));
                }
                catch (CommitStateUnknownException e) {
                    isInDoubt.set(true);
                    onDoubt.run();
                    throw e;
                }
            });
            return new Committed(committed.usable(), requireNonNull(unusedFiles.get()));
        }
        catch (CommitStateUnknownException | TrinoException e) {
            boolean isUnknown = e instanceof CommitStateUnknownException || (isInDoubt.get() && isCatalogError(e));
            throw isUnknown ? unconfirmed(plan.view().name(), e) : e;
        }
    }

    private List<String> stage(ConnectorSession session, RefreshPlan plan, Written written, StagedTable staged)
    {
        RefreshCommit commit = new RefreshCommit(session, plan, written.result(), staged, deletionVectorWriter);
        long rowsBefore = staged.view().intactState().map(RefreshState::rowCount)
                .orElseGet(() -> SnapshotLineage.recordCount(staged.current(), SnapshotLineage.currentSnapshotId(staged.current())));
        long rowsAfter = commit.stage();
        statistics.stage(session, plan, written.statistics(), staged);
        long inserted = written.result().insertedRows();
        // Asked last, by when the tasks have usually reported
        Optional<QueryCost> cost = engine.costBeforeCommit(session);
        RefreshRecord record = cost.filter(_ -> written.result().ranOutOfRunnersUp()).map(plan::recordAfterRereading).orElseGet(plan::record);
        staged.addToHistory(record.succeeded(inserted, rowsBefore + inserted - rowsAfter, written.violations(), cost));
        return commit.unusedFiles();
    }

    private static boolean isCatalogError(Throwable failure)
    {
        return failure instanceof TrinoException known && known.getErrorCode().equals(ICEBERG_CATALOG_ERROR.toErrorCode());
    }

    private static TrinoException unconfirmed(SchemaTableName view, RuntimeException cause)
    {
        return new TrinoException(
                ICEBERG_COMMIT_ERROR,
                "The catalog did not confirm the commit of the refresh of %s (%s). See system.mv_refresh_history for whether it was applied"
                        .formatted(view, Throwables.getRootCause(cause).getMessage()),
                cause);
    }
}
