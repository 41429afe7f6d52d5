package io.trino.server.mv.choice;

import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.screen.ViewProfile;

/**
 * Hears of each match, so that tests can hold the screen against the matcher however few views a query has.
 */
public interface MatchListener
{
    void matched(Planning planning, Subplan subplan, ViewProfile view);
}
