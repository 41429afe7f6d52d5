package io.trino.server.mv.catalog;

import io.trino.Session;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.ViewShape;
import io.trino.server.mv.safety.PossibleErrors;
import io.trino.server.mv.safety.TopPercentiles;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SESSION_DEPENDENT;

/**
 * One of the queries whose rows a view stores.
 *
 * @param stateTypes of the hidden columns that it gives after the declared ones
 * @param timeZone present if it reads the clock, and more than the bounds of its window depend on the zone of its refresh
 */
public record PlannedView(
        ViewShape shape,
        List<Type> stateTypes,
        ValueStores values,
        PossibleErrors errors,
        Optional<TopPercentiles> percentiles,
        Optional<String> timeZone)
{
    /**
     * What could fail on new rows for this match.
     */
    public PossibleErrors errorsFor(Planning planning, Match match)
    {
        return percentiles.filter(top -> top.addNoError(planning, match)).map(TopPercentiles::otherErrors).orElse(errors);
    }

    /**
     * @throws Rejection unless its rows mean the same in the session
     */
    public void checkZone(Session session)
    {
        if (timeZone.isPresent() && !timeZone.get().equals(session.getTimeZoneKey().getId())) {
            throw SESSION_DEPENDENT.because("The view's rows depend on the session's time zone, and it was refreshed in " + timeZone.get());
        }
    }
}
