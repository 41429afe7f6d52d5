package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.base.Stopwatch;
import io.trino.dispatcher.DispatchQuery;
import io.trino.execution.QueryInfo;
import io.trino.execution.QueryStats;
import io.trino.execution.StageInfo;
import io.trino.execution.StagesInfo;
import io.trino.plugin.icebergmv.trino.QueryCost;
import io.trino.sql.planner.plan.TableFinishNode;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;

/**
 * Reads the cost of a query that is committing what it wrote. A task sends its last statistics only after its last rows.
 */
final class WriteCosts
{
    private static final Duration MAX_WAIT = Duration.ofSeconds(2);

    private WriteCosts() {}

    /**
     * Empty if a task does not report in time.
     */
    static Optional<QueryCost> await(DispatchQuery query)
    {
        Stopwatch waited = Stopwatch.createStarted();
        while (true) {
            QueryInfo info = query.getFullQueryInfo();
            if (info.getStages().filter(WriteCosts::haveWritersReported).isPresent()) {
                QueryStats stats = info.getQueryStats();
                return Optional.of(new QueryCost(
                        stats.getTotalCpuTime().toMillis(),
                        stats.getPhysicalInputPositions(),
                        stats.getPhysicalInputDataSize().toBytes()));
            }
            if (info.getState().isDone() || waited.elapsed().compareTo(MAX_WAIT) > 0) {
                return Optional.empty();
            }
            sleepUninterruptibly(waited.elapsed().dividedBy(4).plusMillis(1));
        }
    }

    private static boolean haveWritersReported(StagesInfo stages)
    {
        List<StageInfo> beforeCommit = stages.getStages().stream()
                .filter(WriteCosts::commits)
                .flatMap(stage -> stages.getSubStagesDeep(stage.stageId()).stream())
                .toList();
        return beforeCommit.stream().flatMap(stage -> stage.tasks().stream()).allMatch(task -> task.taskStatus().state().isDone());
    }

    private static boolean commits(StageInfo stage)
    {
        return stage.plan() != null && searchFrom(stage.plan().getRoot()).whereIsInstanceOfAny(TableFinishNode.class).matches();
    }
}
