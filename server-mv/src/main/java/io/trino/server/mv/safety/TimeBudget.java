package io.trino.server.mv.safety;

import com.google.common.base.Ticker;
import io.airlift.units.Duration;
import io.trino.Session;
import io.trino.server.mv.expression.Deadline;

import java.util.Collections;
import java.util.List;

import static io.trino.SystemSessionProperties.QUERY_MAX_EXECUTION_TIME;
import static io.trino.SystemSessionProperties.QUERY_MAX_PLANNING_TIME;
import static io.trino.SystemSessionProperties.QUERY_MAX_RUN_TIME;
import static java.util.Comparator.comparing;

/**
 * How long a query may spend on a rewrite that it might have to give up.
 *
 * @param forSearch ends the search for views
 * @param forPlanning ends the optimization of the rewritten plan too
 */
public record TimeBudget(Deadline forSearch, Deadline forPlanning)
{
    // Trino counts planning against each of these
    private static final List<String> QUERY_LIMITS = List.of(QUERY_MAX_PLANNING_TIME, QUERY_MAX_EXECUTION_TIME, QUERY_MAX_RUN_TIME);
    private static final int QUARTERS = 4;

    /**
     * What the original plan would need is not known until it is optimized, so it is left three quarters of the session's tightest limit.
     */
    public static TimeBudget start(Ticker ticker, Session session, Duration searchLimit)
    {
        String tightest = Collections.min(QUERY_LIMITS, comparing(property -> session.getSystemProperty(property, Duration.class)));
        Duration limit = session.getSystemProperty(tightest, Duration.class);
        Duration share = new Duration(limit.getValue() / QUARTERS, limit.getUnit());
        long start = ticker.read();
        Deadline forPlanning = new Deadline(
                ticker,
                start,
                share,
                () -> "Rewriting the query took more than a quarter of %s, which is %s".formatted(tightest, limit));
        if (share.compareTo(searchLimit) < 0) {
            return new TimeBudget(forPlanning, forPlanning);
        }
        Deadline forSearch = new Deadline(
                ticker,
                start,
                searchLimit,
                () -> "Looking for views took longer than mv.rewrite.time-limit, which is " + searchLimit);
        return new TimeBudget(forSearch, forPlanning);
    }
}
