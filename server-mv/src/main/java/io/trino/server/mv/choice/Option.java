package io.trino.server.mv.choice;

import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.PlannedView;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.shape.Leaf;

import java.util.Comparator;

import static java.util.Comparator.comparingInt;

/**
 * One way to answer a subplan from a view.
 */
record Option(Candidate view, PlannedView variant, Match match)
{
    // Of matches that read as many rows, the one that leaves less to do
    static final Comparator<Option> SIMPLEST_FIRST = comparingInt((Option option) -> -option.operatorsReplaced())
            .thenComparingInt(option -> option.match().subplan().block().leaves().size() - option.match().covered().size());

    private int operatorsReplaced()
    {
        long operatorLeaves = match.covered().stream().filter(leaf -> !(leaf.content() instanceof Leaf.Table)).count();
        return 2 * (int) operatorLeaves + (match.subplan().grouping().isPresent() ? 1 : 0);
    }
}
