package io.trino.server.mv.advisor;

import com.google.common.collect.Maps;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.workload.Runs;
import io.trino.server.mv.workload.Shape;
import io.trino.server.mv.workload.Shape.Kind;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.server.mv.advisor.Omission.Code.ANSWERED;
import static io.trino.server.mv.advisor.Omission.Code.NOT_AGGREGATED;
import static io.trino.server.mv.advisor.Omission.Code.ONE_OFF;
import static io.trino.server.mv.advisor.Omission.Code.OUTRANKED;
import static io.trino.server.mv.advisor.Omission.Code.UNSUPPORTED;
import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

/**
 * Picks the shapes that recur, and that no view answers yet.
 */
final class Families
{
    private static final int MIN_QUERIES = 2;
    // Each takes planning, and maybe a sample
    private static final int MAX_FAMILIES = 100;
    // For a query that never ran on the tables
    private static final double CPU_MICROS_PER_ROW = 0.1;
    private static final double MIN_CPU_MICROS = 5_000;

    private final Tables tables;
    private final Rehearsal rehearsal;
    private final Predicate<CatalogSchemaTableName> ignoredViews;
    private final Omissions omissions;

    Families(Tables tables, Rehearsal rehearsal, Predicate<CatalogSchemaTableName> ignoredViews, Omissions omissions)
    {
        this.tables = tables;
        this.rehearsal = rehearsal;
        this.ignoredViews = ignoredViews;
        this.omissions = omissions;
    }

    List<Family> select(List<Runs> watched, List<Runs> imported)
    {
        Map<String, Runs> measured = Maps.uniqueIndex(watched, runs -> runs.shape().id());
        Map<String, Runs> all = new TreeMap<>(measured);
        imported.forEach(runs -> all.merge(runs.shape().id(), runs, Runs::plus));
        // A list with no repeats is not a history, but the queries that its user cares for
        boolean isHistory = imported.stream().anyMatch(runs -> runs.shape().kind() == Kind.GROUPS && runs.total().count() >= MIN_QUERIES);
        Set<String> chosen = imported.stream().filter(_ -> !isHistory).map(runs -> runs.shape().id()).collect(toImmutableSet());

        List<Family> recurring = new ArrayList<>();
        all.forEach((id, runs) -> {
            if (runs.shape().kind() == Kind.ROWS) {
                omissions.add(id, NOT_AGGREGATED.because("The query reads rows without aggregating them"));
            }
            else if (runs.shape().kind() == Kind.OPAQUE_GROUPS) {
                omissions.add(id, UNSUPPORTED.because("The query is not deterministic, or has an aggregate that cannot be stored without its constants"));
            }
            else if (runs.total().count() < MIN_QUERIES && !chosen.contains(id)) {
                omissions.add(id, ONE_OFF.because("The query ran only once"));
            }
            else {
                Optional<Runs.Cost> cost = Optional.ofNullable(measured.get(id)).map(Runs::onTables).filter(found -> found.count() > 0);
                omissions.attempt(id, UNSUPPORTED, () -> familyOf(id, runs, cost)).ifPresent(recurring::add);
            }
        });
        recurring.sort(comparingDouble(family -> -family.count() * family.cpuMicros()));

        List<Family> families = new ArrayList<>();
        for (Family family : recurring) {
            if (families.size() == MAX_FAMILIES) {
                omissions.add(family.id(), OUTRANKED.because("Only the %s costliest shapes are considered".formatted(MAX_FAMILIES)));
            }
            else {
                omissions.attempt(family.id(), UNSUPPORTED, () -> unanswered(family, requireNonNull(all.get(family.id())))).ifPresent(families::add);
            }
        }
        return families;
    }

    private Optional<Family> familyOf(String id, Runs runs, Optional<Runs.Cost> measured)
    {
        Shape shape = runs.shape();
        Optional<Star.Rooted> rooted = Star.of(shape, tables::rows);
        if (rooted.isEmpty()) {
            return omissions.add(id, UNSUPPORTED.because("The tables are not all joined by equalities"));
        }
        UnaryOperator<String> roles = source -> requireNonNull(rooted.get().roles().get(source));
        Star star = rooted.get().star();
        double allRows = star.roles().stream().mapToDouble(role -> tables.rows(role.table())).sum();
        return Optional.of(new Family(
                id,
                star,
                shape.keys().stream().map(key -> key.withSources(roles)).toList(),
                shape.measures().stream().map(measure -> measure.withSources(roles)).toList(),
                shape.inputs().stream().map(term -> term.withSources(roles)).collect(toImmutableSet()),
                shape.hazards().stream().map(term -> term.withSources(roles)).collect(toImmutableSet()),
                runs.total().count(),
                Math.max(MIN_CPU_MICROS, measured.map(cost -> cost.cpuMicros() / (double) cost.count()).orElse(allRows * CPU_MICROS_PER_ROW)),
                measured.map(cost -> cost.rows() / (double) cost.count()).orElse(allRows),
                runs.firstSeen()));
    }

    private Optional<Family> unanswered(Family family, Runs runs)
    {
        List<Candidate> views = rehearsal.existingViews(family).stream().filter(view -> !ignoredViews.test(view.name())).toList();
        // A view with a filter answers the queries that had its constants, though not the shape
        boolean lastViewRemains = runs.lastView()
                .map(name -> new SchemaTableName(name.schema(), name.name()))
                .filter(name -> views.stream().anyMatch(view -> view.name().getSchemaTableName().equals(name)))
                .isPresent();
        Runs.Misses missed = runs.missed();
        if ((lastViewRemains && missed.count() < MIN_QUERIES) || views.stream().anyMatch(view -> rehearsal.answers(view, family))) {
            return omissions.add(family.id(), ANSWERED.because("A view answers the query already"));
        }
        return Optional.of(lastViewRemains ? family.withRuns(missed.count(), missed.since()) : family);
    }
}
