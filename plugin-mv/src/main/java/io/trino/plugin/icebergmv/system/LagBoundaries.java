package io.trino.plugin.icebergmv.system;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.schedule.Schedule;
import io.trino.plugin.icebergmv.schedule.ViewGraph;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewSettings;
import io.trino.spi.connector.SchemaTableName;

import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the views beneath a view that are refreshed too seldom for its target lag, and that it cannot pull.
 */
final class LagBoundaries
{
    private final Lineage lineage;
    private final String target;
    private final Map<SchemaTableName, Duration> leastTimeLeft = new HashMap<>();
    private final Map<SchemaTableName, Reason> findings = new LinkedHashMap<>();

    private LagBoundaries(Lineage lineage, String target)
    {
        this.lineage = lineage;
        this.target = target;
    }

    static List<Reason> of(MaterializedView view, Lineage lineage)
    {
        ViewSettings settings = view.definition().settings();
        Optional<Duration> lag = Schedule.of(settings).flatMap(Schedule::lag);
        if (lag.isEmpty()) {
            return List.of();
        }
        LagBoundaries boundaries = new LagBoundaries(lineage, settings.targetLag().orElseThrow().strip());
        boundaries.checkBeneath(view, lag.get());
        return ImmutableList.copyOf(boundaries.findings.values());
    }

    // The waits of boundaries on one path add up
    private void checkBeneath(MaterializedView view, Duration timeLeft)
    {
        Duration checked = leastTimeLeft.get(view.name());
        if (checked != null && checked.compareTo(timeLeft) <= 0) {
            return;
        }
        leastTimeLeft.put(view.name(), timeLeft);
        for (MaterializedView lower : Iterables.filter(lineage.viewsBelow(view), MaterializedView.class)) {
            Optional<Schedule> schedule = Schedule.of(lower.definition().settings());
            if (ViewGraph.isPulled(lower)) {
                checkBeneath(lower, timeLeft);
            }
            else if (schedule.isEmpty()) {
                add(lower, "has no schedule", "Set target_lag = 'DOWNSTREAM' on " + lower.name());
            }
            else if (schedule.get().isSuspended()) {
                add(lower, "is suspended", "Set refresh_suspended = false on " + lower.name());
            }
            else {
                checkFixedTimes(lower, schedule.get().longestWait(), timeLeft);
            }
        }
    }

    private void checkFixedTimes(MaterializedView boundary, Duration wait, Duration timeLeft)
    {
        if (wait.compareTo(timeLeft) < 0) {
            checkBeneath(boundary, timeLeft.minus(wait));
            return;
        }
        add(boundary,
                "waits up to %s between refreshes".formatted(Insights.succinct(wait.toMillis())),
                "Set target_lag = 'DOWNSTREAM' on %s, or raise this view's target_lag".formatted(boundary.name()));
    }

    private void add(MaterializedView boundary, String fault, String fix)
    {
        String message = "A target_lag of %s cannot be met, because %s beneath this view %s".formatted(target, boundary.name(), fault);
        findings.putIfAbsent(boundary.name(), new Reason(ReasonCode.LAG_BOUNDARY, message, fix));
    }
}
