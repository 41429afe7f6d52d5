package io.trino.server.mv.automatic;

import io.airlift.units.DataSize;
import io.trino.server.mv.advisor.Recommendation;
import io.trino.server.mv.automatic.AutomaticConfig.Settings;
import io.trino.server.mv.automatic.Situation.View;

import java.time.Duration;

import static io.airlift.units.DataSize.succinctBytes;
import static io.airlift.units.Duration.succinctDuration;
import static io.trino.server.mv.automatic.Act.Cause.COSTS_MORE_THAN_IT_SAVES;
import static io.trino.server.mv.automatic.Act.Cause.DISPLACED;
import static io.trino.server.mv.automatic.Act.Cause.MERGED;
import static io.trino.server.mv.automatic.Act.Cause.NOT_BUILT;
import static io.trino.server.mv.automatic.Act.Cause.OVER_BUDGET;
import static io.trino.server.mv.automatic.Act.Cause.TOO_LARGE;
import static io.trino.server.mv.automatic.Act.Cause.UNUSED;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * The reasons for the policy's acts, in words.
 */
final class Explanations
{
    private Explanations() {}

    static String ofCreate(Recommendation view, int merged)
    {
        return "It would have saved %s of CPU time on %s queries, for %s of refreshes and an estimated %s%s".formatted(
                time(view.cpuSaved()),
                view.queryCount(),
                time(view.estimatedRefreshCpu()),
                succinctBytes(view.estimatedBytes()),
                merged == 0 ? "" : ". It takes the place of %s automatic %s".formatted(merged, merged == 1 ? "view" : "views"));
    }

    static String ofSchedule(View view, Settings settings)
    {
        return "It takes %s, which fits the budget of %s, and is now kept within %s of its tables"
                .formatted(succinctBytes(view.bytes()), succinctBytes(settings.limits().budget()), settings.targetLag());
    }

    static String ofDrop(Act.Drop drop, Limits limits)
    {
        DataSize size = succinctBytes(drop.view().bytes());
        DataSize budget = succinctBytes(limits.budget());
        return switch (drop.cause()) {
            case TOO_LARGE -> "It turned out to take %s, more than the other views leave of the budget of %s".formatted(size, budget);
            case OVER_BUDGET -> "The views exceed the budget of %s, and those that save more for each byte leave no room for its %s".formatted(budget, size);
            case DISPLACED -> "Its %s go to a view that is estimated to save more than twice as much".formatted(size);
            case MERGED -> "A more general automatic view now answers its queries";
            case UNUSED -> "No query here has used it, and no other cluster has renewed it, for " + time(limits.retention());
            case COSTS_MORE_THAN_IT_SAVES -> "Its refreshes take more CPU time than it saves, and no cluster has renewed it for " + time(limits.retention());
            case NOT_BUILT -> "Its first refresh did not finish";
        };
    }

    private static String time(Duration duration)
    {
        return succinctDuration(duration.toMillis(), MILLISECONDS).toString();
    }
}
