package io.trino.plugin.icebergmv.rewrite;

import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;

import java.util.List;
import java.util.Optional;

/**
 * A view that reads the clock is never fresh, but its rows are exactly those of its query at the moment, and in the zone, of its last refresh.
 */
final class RollingWindows
{
    // A refresh records only the words of the first cause, and a cause other than the clock comes first
    private static final String CLOCK_CAUSE = "The query reads the clock through ";

    private RollingWindows() {}

    /**
     * Present if, for all that the refresh recorded, nothing but the clock keeps the view from being fresh.
     */
    static Optional<Reply.Clock> clockOf(RefreshState state)
    {
        return state.context().uncertainty()
                .filter(cause -> cause.startsWith(CLOCK_CAUSE) && areTracked(state.sources()))
                .map(_ -> new Reply.Clock(state.startTime(), state.start().timeZone()));
    }

    /**
     * Whether that is so of the query itself. One that reads the clock in a routine, or anything else beside it, has no plan.
     */
    static boolean readsOnlyTheClock(RefreshState state, InspectedQuery query)
    {
        return clockOf(state).isPresent() && query.analyzed().plan() instanceof Outcome.Possible<?> && !query.isRestricted() && areTracked(query.sources());
    }

    private static boolean areTracked(List<SourceState> sources)
    {
        return sources.stream().noneMatch(source -> source.kind() == SourceState.Kind.UNTRACKED);
    }
}
