package io.trino.server.mv.advisor;

import io.trino.server.mv.advisor.Star.Role;
import io.trino.server.mv.workload.Term;

import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * What one sample is drawn of. It also stands for each star that lacks some of its optional roles, or has them as inner joins.
 *
 * @param optional the ids of left joins that keep each row once
 */
record Survey(Star star, Set<String> optional, Set<Term> terms)
{
    boolean serves(Star other, Set<Term> needed)
    {
        return star.hasRolesOf(other)
                && star.roles().stream().allMatch(role -> optional.contains(role.id()) || other.roles().contains(role))
                && terms.containsAll(needed);
    }

    /**
     * The terms that are NULL on the rows which the other star's inner joins drop.
     */
    Set<Term> markersFor(Star other)
    {
        return other.roles().stream().filter(role -> optional.contains(role.id()) && !role.isLeftJoined()).map(Survey::markerOf).collect(toImmutableSet());
    }

    static Term markerOf(Role role)
    {
        return role.on().getFirst().right();
    }
}
