package io.trino.server.mv.advisor;

import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.server.mv.workload.Shape.Key;
import io.trino.server.mv.workload.Shape.Measure;
import io.trino.server.mv.workload.Shape.Period;
import io.trino.server.mv.workload.Shape.Use;
import io.trino.server.mv.workload.Term;

import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * The queries of one shape, with its tables known by their roles.
 *
 * @param inputs what its measures compute on each row
 * @param hazards the operations that can fail a view on rows which the queries never read
 * @param count of the queries that a new view would have served
 * @param cpuMicros of one of them on the tables
 * @param rowsRead by one of them
 */
record Family(
        String id,
        Star star,
        List<Key> keys,
        List<Measure> measures,
        Set<Term> inputs,
        Set<Term> hazards,
        long count,
        double cpuMicros,
        double rowsRead,
        Instant since)
{
    Family withRuns(long newCount, Instant newSince)
    {
        return new Family(id, star, keys, measures, inputs, hazards, newCount, cpuMicros, rowsRead, newSince);
    }

    /**
     * The views that could serve it, the most general first. Days serve bounds that differ from those seen so far.
     */
    List<Design> designs()
    {
        return Stream.of(design(Grain.DAY::meet, true), design(grain -> grain, true), design(Family::dayOrMore, true), design(Family::dayOrMore, false))
                .distinct()
                .toList();
    }

    /**
     * Whether its queries may join the role's table outside this block, as in a subquery. Rewrite then takes no view with that table for the block.
     */
    boolean mayJoinOtherwise(Star.Role role)
    {
        return star.find(role.id()).isEmpty()
                && role.on().stream().allMatch(equality -> keys.stream().anyMatch(key -> key.use() == Use.OTHER && key.term().equals(equality.left())));
    }

    /**
     * Those that size its views, and those that only must not fail.
     */
    Set<Term> sampledTerms()
    {
        return Stream.concat(designs().stream().flatMap(design -> design.sizingTerms().stream()), inputs.stream()).collect(toImmutableSet());
    }

    /**
     * A query of the shape with no constants. A view answers it if it can filter on each value that is not a group, and then roll up.
     */
    String probe()
    {
        List<Term> groups = keys.stream().filter(key -> key.use() == Use.GROUP).map(Key::term).toList();
        List<Term> conditions = keys.stream().filter(key -> key.use() != Use.GROUP).map(Family::conditionOn).toList();
        List<Term> outputs = Stream.concat(groups.stream(), measures.stream().map(Measure::call)).toList();
        UnaryOperator<String> aliases = star.aliases();
        return "SELECT " + (outputs.isEmpty() ? Measure.ROW_COUNT.call() : Term.join(", ", outputs)).sql(aliases)
                + "\n" + star.from("")
                + (conditions.isEmpty() ? "" : "\nWHERE " + Term.join(" AND ", conditions).sql(aliases))
                + (groups.isEmpty() ? "" : "\nGROUP BY " + Term.join(", ", groups).sql(aliases));
    }

    private Design design(UnaryOperator<Grain> bounds, boolean usesPeriods)
    {
        Set<Term> values = new HashSet<>();
        Map<Term, Grain> periods = new HashMap<>();
        for (Key key : keys) {
            key.period().filter(_ -> usesPeriods || key.use() == Use.BOUND).ifPresentOrElse(
                    period -> periods.merge(period.column(), key.use() == Use.BOUND ? bounds.apply(period.grain()) : period.grain(), Grain::meet),
                    () -> values.add(key.term()));
            // It adds next to no groups, and a view with joins may not record which rows a rounding moves
            if (key.roundsTime()) {
                values.add(key.term());
            }
        }
        return new Design(star, values, periods, Set.copyOf(measures));
    }

    private static Term conditionOn(Key key)
    {
        if (key.use() == Use.CONDITION) {
            return key.term();
        }
        Term value = key.period().filter(_ -> key.use() == Use.BOUND)
                .map(period -> new Period(period.column(), dayOrMore(period.grain())).term())
                .orElse(key.term());
        return Term.concat(value, " IS NOT NULL");
    }

    // The rewrite reads a day that a bound splits from the tables
    private static Grain dayOrMore(Grain grain)
    {
        return Comparators.max(grain, Grain.DAY);
    }
}
