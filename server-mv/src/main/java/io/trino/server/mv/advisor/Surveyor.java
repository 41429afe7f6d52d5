package io.trino.server.mv.advisor;

import io.trino.Session;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.server.mv.advisor.Star.Role;
import io.trino.server.mv.workload.Shape.Period;
import io.trino.server.mv.workload.Term;
import io.trino.spi.TrinoException;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Gets the samples for the families of one fact table. One reading with all dimensions serves every view that might be made of them.
 */
final class Surveyor
{
    private static final double MAX_DIMENSION_SHARE = 0.05;
    // A much wider sample would not fit the cache of samples
    private static final int MAX_SHARED_TERMS = 150;

    private final Session session;
    private final Tables tables;
    private final Measurements measurements;
    private final List<Family> families;
    private final Map<String, Boolean> dimensions = new HashMap<>();
    private final Set<Survey> failed = new HashSet<>();

    Surveyor(Session session, Tables tables, Measurements measurements, List<Family> families)
    {
        this.session = session;
        this.tables = tables;
        this.measurements = measurements;
        this.families = families;
    }

    Sample sample(Star star, Set<Term> needed)
    {
        return measurements.knownSample(tables, star, needed)
                .or(() -> drawWidely(star, needed))
                .orElseGet(() -> drawAlone(star, needed));
    }

    /**
     * Whether the role is a small table with one row for each key.
     */
    boolean isDimension(Star star, Role role)
    {
        long factRows = tables.rows(star.fact().table());
        return dimensions.computeIfAbsent(role.id(), _ -> role.parents().size() == 1
                && (factRows < Tables.SMALL_ROWS || tables.rows(role.table()) <= MAX_DIMENSION_SHARE * factRows)
                && attempt(() -> measurements.hasUniqueKeys(session, tables, role)).orElse(false));
    }

    // The fault may be in a term or a table of another family
    private Optional<Sample> drawWidely(Star star, Set<Term> needed)
    {
        Survey survey = widen(star, needed);
        if (failed.contains(survey)) {
            return Optional.empty();
        }
        Optional<Sample> sample = attempt(() -> measurements.draw(session, tables, survey));
        if (sample.isEmpty()) {
            failed.add(survey);
        }
        return sample.map(rows -> rows.withValues(survey.markersFor(star)));
    }

    private Sample drawAlone(Star star, Set<Term> needed)
    {
        Survey survey = new Survey(star, Set.of(), needed);
        try {
            return measurements.draw(session, tables, survey);
        }
        catch (TrinoException e) {
            failed.add(survey);
            throw e;
        }
    }

    private Survey widen(Star star, Set<Term> needed)
    {
        List<Family> sound = families.stream().filter(family -> !failed.contains(new Survey(family.star(), Set.of(), family.sampledTerms()))).toList();
        Star wide = star;
        for (Family family : sound) {
            Star other = family.star();
            if (other.roles().stream().allMatch(role -> star.roles().contains(role) || isDimension(other, role))) {
                wide = wide.union(other);
            }
        }
        List<Role> roles = wide.roles().stream().map(role -> isDimension(star, role) ? new Role(role.id(), role.table(), true, role.on()) : role).toList();
        List<Role> optional = roles.stream().filter(role -> isDimension(star, role)).toList();

        Star surveyed = new Star(roles);
        Set<Term> terms = new HashSet<>(needed);
        optional.forEach(role -> terms.add(Survey.markerOf(role)));
        for (Family family : sound) {
            if (surveyed.hasRolesOf(family.star()) && terms.size() < MAX_SHARED_TERMS) {
                terms.addAll(family.sampledTerms());
                // A week and a month meet in a day
                family.designs().forEach(design -> design.periods().keySet().forEach(column -> terms.add(new Period(column, Grain.DAY).term())));
            }
        }
        return new Survey(surveyed, optional.stream().map(Role::id).collect(toImmutableSet()), terms);
    }

    private static <T> Optional<T> attempt(Supplier<T> query)
    {
        try {
            return Optional.of(query.get());
        }
        catch (OwnQueries.AbortedException e) {
            throw e;
        }
        catch (TrinoException _) {
            return Optional.empty();
        }
    }
}
