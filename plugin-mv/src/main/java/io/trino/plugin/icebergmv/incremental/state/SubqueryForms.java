package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.KeyLookup;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Stability;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Restates a subquery over aggregates that use no outer column, which can be stored.
 */
final class SubqueryForms
{
    private static final Pattern QUANTIFIED = Pattern.compile("(<|<=|>|>=) (ALL|ANY|SOME)");

    private SubqueryForms() {}

    /**
     * An IN, EXISTS, ALL or ANY that uses no outer column, as lookups of a key and of totals. Otherwise any change to it would touch every outer row.
     *
     * @param total gives an aggregate without keys its store
     * @param lookup the same for an EXISTS
     */
    static Optional<Relation> ofUncorrelated(Subquery subquery, Function<Aggregate, Relation> total, Function<Subquery, Relation> lookup)
    {
        Relation rows = subquery.query();
        Stability stability = Stability.of(rows);
        if (!stability.rowsRepeat() || !stability.areExact(subquery.selected())) {
            return Optional.empty();
        }
        Column count = new Column(BIGINT);
        if (subquery.operator().equals(Subquery.EXISTS)) {
            Relation counted = total.apply(new Aggregate(rows, List.of(), Map.of(count, Call.of("count"))));
            return Optional.of(withScalar(subquery.input(), counted, sql(BOOLEAN, "(? > 0)", count), subquery.result()));
        }
        Matcher quantified = QUANTIFIED.matcher(subquery.operator());
        boolean isQuantified = quantified.matches();
        if (!(isQuantified || subquery.operator().equals(Subquery.IN)) || !comparesPlainValues(subquery)) {
            return Optional.empty();
        }

        Column value = subquery.selected().getFirst();
        Column operand = new Column(value.type());
        Column values = new Column(BIGINT);
        // NULL if there is no row at all
        Column hasNull = new Column(BOOLEAN);
        Relation counts = total.apply(new Aggregate(rows, List.of(), ImmutableMap.of(count, Call.of("count"), values, Call.of("count", value))));
        Relation outer = Project.adding(subquery.input(), Map.of(operand, subquery.operand().orElseThrow()));

        boolean needsAll = isQuantified && quantified.group(2).equals("ALL");
        Scalar decides;
        if (isQuantified) {
            Column found = new Column(value.type());
            Column extreme = new Column(value.type());
            String function = quantified.group(1).startsWith(">") == needsAll ? "max" : "min";
            outer = withScalar(outer, total.apply(new Aggregate(rows, List.of(), Map.of(found, Call.of(function, value)))), found, extreme);
            Scalar holds = sql(BOOLEAN, "(? %s ?)".formatted(quantified.group(1)), operand, extreme);
            decides = needsAll ? not(holds) : holds;
        }
        else {
            Column isFound = new Column(BOOLEAN);
            Relation matches = new Filter(rows, List.of(new Equal(operand, value)));
            outer = lookup.apply(new Subquery(outer, Optional.empty(), Subquery.EXISTS, matches, List.of(), isFound));
            decides = isFound;
        }
        outer = withScalar(outer, counts, sql(BOOLEAN, "IF(? > 0, ? < ?)", count, values, count), hasNull);
        Scalar otherwise = needsAll ? TRUE : FALSE;
        Scalar result = sql(
                BOOLEAN,
                "CASE WHEN ? IS NULL THEN ? WHEN ? THEN ? WHEN ? OR ? IS NULL THEN NULL ELSE ? END",
                List.of(hasNull, otherwise, decides, not(otherwise), hasNull, operand, otherwise));
        return Optional.of(withResult(subquery, outer, result));
    }

    /**
     * An EXISTS on equal keys, over its stored keys.
     */
    static Optional<Relation> ofKeyLookup(Subquery subquery, Function<Aggregate, Optional<Relation>> store)
    {
        return KeyLookup.of(subquery)
                .filter(_ -> subquery.operator().equals(Subquery.EXISTS))
                .flatMap(lookup -> store.apply(lookup.distinctKeys()).map(keys -> new Filter(keys, lookup.matches())))
                .map(matches -> new Subquery(subquery.input(), Optional.empty(), Subquery.EXISTS, matches, List.of(), subquery.result()));
    }

    /**
     * An aggregate of the rows with the outer row's keys, as a left join with stored groups.
     */
    static Optional<Relation> ofCorrelatedAggregate(Subquery subquery, Function<Aggregate, Optional<Relation>> store)
    {
        Top above = Top.of(subquery.query());
        if (!subquery.isScalar()
                || subquery.selected().size() != 1
                || !above.steps().stream().allMatch(Project.class::isInstance)
                || !(above.core() instanceof Aggregate aggregate)
                || !aggregate.keys().isEmpty()
                || !aggregate.calls().values().stream().allMatch(SubqueryForms::hasKnownValueForNoRows)) {
            return Optional.empty();
        }
        List<Project> below = new ArrayList<>();
        Relation rows = aggregate.input();
        while (rows instanceof Project project) {
            below.addFirst(project);
            rows = project.input();
        }
        if (!(rows instanceof Filter filter)) {
            return Optional.empty();
        }
        List<Equal> keys = Equal.between(filter.conjuncts(), subquery.input().columns(), filter.input().columns());
        if (keys.size() != filter.conjuncts().size() || !keys.stream().allMatch(key -> TypeTraits.equalMeansIdentical(key.left().type()))) {
            return Optional.empty();
        }
        List<Column> groupKeys = Column.like(Lists.transform(keys, Equal::right));
        Relation keyed = Project.adding(filter.input(), Project.of(filter.input(), groupKeys, Lists.transform(keys, Equal::right)).assignments());
        for (Project project : below) {
            keyed = Project.of(keyed, Relation.concat(project.columns(), groupKeys), Relation.concat(project.scalars(), groupKeys));
        }
        Map<Column, Call> calls = new LinkedHashMap<>();
        Map<Column, Scalar> results = new LinkedHashMap<>();
        aggregate.calls().forEach((column, call) -> {
            Column ofGroup = new Column(column.type());
            calls.put(ofGroup, call);
            results.put(column, call.traits().isZeroForNoRows() ? coalesce(ofGroup, integer(0)) : ofGroup);
        });
        List<Scalar> matches = Streams.<Equal, Column, Scalar>zip(keys.stream(), groupKeys.stream(), (key, own) -> new Equal(key.left(), own)).toList();

        return store.apply(new Aggregate(keyed, groupKeys, calls)).map(groups -> {
            Relation joined = Project.adding(new LeftJoin(subquery.input(), groups, matches, LeftJoin.BuildSide.RIGHT), results);
            for (Relation step : above.steps()) {
                Project project = (Project) step;
                joined = Project.adding(joined, Maps.filterKeys(project.assignments(), column -> !project.passes(column)));
            }
            return withResult(subquery, joined, subquery.selected().getFirst());
        });
    }

    private static boolean hasKnownValueForNoRows(Call call)
    {
        return call.traits().isZeroForNoRows() || call.traits().ignoresNulls();
    }

    private static boolean comparesPlainValues(Subquery subquery)
    {
        Type type = subquery.operand().orElseThrow().type();
        return Lists.transform(subquery.selected(), Column::type).equals(List.of(type))
                && TypeTraits.groupsAsItCompares(type)
                && type.isOrderable();
    }

    private static Relation withScalar(Relation outer, Relation total, Scalar value, Column result)
    {
        Project selected = Project.computing(total, List.of(value));
        return new Subquery(outer, Optional.empty(), "", selected, selected.columns(), result);
    }

    private static Relation withResult(Subquery subquery, Relation rows, Scalar result)
    {
        return Project.of(rows, subquery.columns(), Relation.concat(subquery.input().columns(), List.of(result)));
    }
}
