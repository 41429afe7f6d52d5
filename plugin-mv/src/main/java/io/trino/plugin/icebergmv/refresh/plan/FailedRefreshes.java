package io.trino.plugin.icebergmv.refresh.plan;

import com.google.common.base.Enums;
import com.google.common.collect.Sets;
import io.trino.plugin.iceberg.IcebergErrorCode;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.refresh.run.RefreshLog;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.ViewErrorCode;
import io.trino.spi.ErrorType;
import io.trino.spi.StandardErrorCode;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.reason.ReasonCode.INCREMENTAL_FAILED;

/**
 * What a view's failed refreshes say about the way to try next.
 */
public record FailedRefreshes(RefreshHistory history)
{
    // These would end any other way too
    private static final Set<StandardErrorCode> OUTSIDE_CAUSES = Sets.immutableEnumSet(
            StandardErrorCode.USER_CANCELED,
            StandardErrorCode.ABANDONED_QUERY,
            StandardErrorCode.ABANDONED_TASK,
            StandardErrorCode.ADMINISTRATIVELY_KILLED,
            StandardErrorCode.ADMINISTRATIVELY_PREEMPTED,
            StandardErrorCode.PERMISSION_DENIED,
            StandardErrorCode.TRANSACTION_CONFLICT,
            StandardErrorCode.CONSTRAINT_VIOLATION,
            StandardErrorCode.QUERY_QUEUE_FULL,
            StandardErrorCode.SERVER_STARTING_UP,
            StandardErrorCode.SERVER_SHUTTING_DOWN,
            StandardErrorCode.NO_NODES_AVAILABLE,
            StandardErrorCode.REMOTE_HOST_GONE,
            StandardErrorCode.REMOTE_TASK_MISMATCH,
            StandardErrorCode.TOO_MANY_REQUESTS_FAILED,
            StandardErrorCode.PAGE_TRANSPORT_TIMEOUT);
    private static final Set<String> READ_ERRORS = Set.of(
            IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT.name(),
            IcebergErrorCode.ICEBERG_CURSOR_ERROR.name(),
            IcebergErrorCode.ICEBERG_BAD_DATA.name(),
            IcebergErrorCode.ICEBERG_INVALID_METADATA.name(),
            // In the earlier rows of a source view, if a tag or a resource link keeps them from being removed
            ViewErrorCode.MATERIALIZED_VIEW_FILE_LOST.name(),
            ViewErrorCode.MATERIALIZED_VIEW_FILE_CORRUPT.name());
    private static final Set<String> DATA_ERRORS = Set.of(
            StandardErrorCode.DIVISION_BY_ZERO.name(),
            StandardErrorCode.INVALID_CAST_ARGUMENT.name(),
            StandardErrorCode.INVALID_FUNCTION_ARGUMENT.name(),
            StandardErrorCode.NUMERIC_VALUE_OUT_OF_RANGE.name(),
            StandardErrorCode.SUBQUERY_MULTIPLE_ROWS.name());
    private static final Set<String> UNEXPECTED_ERRORS = Set.of(RefreshLog.QUERY_FAILED, StandardErrorCode.GENERIC_INTERNAL_ERROR.name());

    /**
     * Present if an incremental refresh has failed, and no full one has had its turn since.
     */
    Optional<Reason> againstIncremental()
    {
        List<RefreshRecord> failures = failuresNewestFirst().stream()
                .takeWhile(failure -> !(isFull(failure) && (isOwnFault(failure) || mayBeOwnFault(failure))))
                .toList();
        return failures.stream().filter(FailedRefreshes::isOwnFault).findFirst()
                .or(() -> failures.stream().filter(FailedRefreshes::mayBeOwnFault).skip(1).findFirst())
                .map(failure -> INCREMENTAL_FAILED.because("The incremental refresh of query %s failed with %s", failure.queryId(), code(failure)));
    }

    /**
     * Whether the latest full refresh ran out of resources, however cheap the estimate of the next.
     */
    boolean isFullTooLarge()
    {
        return history.refreshes().reversed().stream().filter(FailedRefreshes::isFull).findFirst().filter(FailedRefreshes::ranOutOfResources).isPresent();
    }

    /**
     * Whether a full refresh has failed in a way that building further stores can cause: they take memory, and hold rows that the query may never compute.
     */
    boolean areAgainstStores()
    {
        return history.refreshes().stream()
                .anyMatch(refresh -> isFull(refresh) && !refresh.hasSucceeded() && (ranOutOfResources(refresh) || DATA_ERRORS.contains(code(refresh))));
    }

    /**
     * Whether the next refresh takes a way that has not been tried since the last success, so that there is no point in waiting.
     */
    public boolean hasUntriedWay(RefreshPolicy policy)
    {
        List<RefreshRecord> failures = failuresNewestFirst();
        if (failures.isEmpty() || !allowsEitherWay(policy)) {
            return false;
        }
        RefreshRecord last = failures.getFirst();
        if (isFull(last)) {
            return failures.size() == 1 && ranOutOfResources(last) && last.estimates().incremental().isPresent();
        }
        return (isOwnFault(last) || mayBeOwnFault(last)) && failures.stream().noneMatch(FailedRefreshes::isFull) && againstIncremental().isPresent();
    }

    /**
     * Whether the last refresh failed, or any incremental one that the history still has ran out of resources.
     */
    public boolean mayNeedWholeCluster()
    {
        return !failuresNewestFirst().isEmpty() || history.refreshes().stream().anyMatch(refresh -> !isFull(refresh) && ranOutOfResources(refresh));
    }

    static boolean allowsEitherWay(RefreshPolicy policy)
    {
        return policy == RefreshPolicy.AUTO || policy == RefreshPolicy.INCREMENTAL;
    }

    private List<RefreshRecord> failuresNewestFirst()
    {
        return history.refreshes().reversed().stream().takeWhile(refresh -> !refresh.hasSucceeded()).toList();
    }

    private static boolean isFull(RefreshRecord refresh)
    {
        return refresh.technique().equals(Optional.of(Technique.FULL_RECOMPUTE));
    }

    private static boolean isOwnFault(RefreshRecord failure)
    {
        return failure.technique().filter(technique -> technique != Technique.NO_OP).isPresent()
                && engineError(failure).isPresent()
                && !DATA_ERRORS.contains(code(failure));
    }

    // Once, it can be the storage or the data that is at fault. Twice, it is more likely a file, a row or a rule that only this way needs
    private static boolean mayBeOwnFault(RefreshRecord failure)
    {
        return (failure.technique().isPresent() ? Sets.union(READ_ERRORS, DATA_ERRORS) : UNEXPECTED_ERRORS).contains(code(failure));
    }

    private static boolean ranOutOfResources(RefreshRecord refresh)
    {
        return engineError(refresh)
                .filter(error -> error == StandardErrorCode.QUERY_HAS_TOO_MANY_STAGES || error.toErrorCode().getType() == ErrorType.INSUFFICIENT_RESOURCES)
                .isPresent();
    }

    private static Optional<StandardErrorCode> engineError(RefreshRecord refresh)
    {
        return Enums.getIfPresent(StandardErrorCode.class, code(refresh)).toJavaUtil()
                .filter(error -> !refresh.hasSucceeded() && !OUTSIDE_CAUSES.contains(error));
    }

    private static String code(RefreshRecord refresh)
    {
        return refresh.reasonCode().orElse("");
    }
}
