package io.trino.server.mv.advisor;

import io.trino.server.mv.workload.Term;

import java.time.Instant;
import java.util.List;
import java.util.Set;

import static java.util.Comparator.naturalOrder;

/**
 * A view with its size, and the families that it is meant for.
 */
record Proposal(Design design, Size size, List<Family> families)
{
    long queryCount()
    {
        return families.stream().mapToLong(Family::count).sum();
    }

    /**
     * Its families all have the same.
     */
    Set<Term> hazards()
    {
        return families.getFirst().hazards();
    }

    Instant since()
    {
        return families.stream().map(Family::since).min(naturalOrder()).orElseThrow();
    }
}
