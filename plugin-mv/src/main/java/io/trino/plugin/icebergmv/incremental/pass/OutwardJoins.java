package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.InnerJoinRule;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Slice;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Orders an inner join outward from its few rows, which are a change or a slice, so that their keys prune each further table.
 */
final class OutwardJoins
        implements Pass
{
    /**
     * Takes one input at a time as R in dL ⋈ R0 + L1 ⋈ dR. The changed inputs come first, so that each of the others is read once.
     */
    @Override
    public Optional<Delta> delta(Derivation derivation, Relation node)
    {
        if (!(node instanceof InnerJoin join)) {
            return Optional.empty();
        }
        InnerJoinRule rule = new InnerJoinRule(join);
        JoinGraph graph = new JoinGraph(join.inputs(), join.conjuncts());
        Set<Integer> changed = rule.changedInputs(derivation);
        int first = Collections.min(changed);
        Set<Integer> joined = new LinkedHashSet<>(ImmutableList.of(first));
        Delta result = rule.deltaOf(derivation, first);
        while (joined.size() < join.inputs().size()) {
            int next = graph.next(joined, joined.containsAll(changed) ? graph.all() : changed, graph.all());
            result = result.through(rows -> graph.attach(rows, joined, next, derivation.at(rule.input(next), Moment.PREVIOUS)));
            joined.add(next);
            if (changed.contains(next)) {
                Delta term = rule.deltaOf(derivation, next)
                        .through(rows -> graph.outward(next, rows, joined, other -> derivation.at(rule.input(other), Moment.CURRENT)));
                result = Delta.union(ImmutableList.of(result, term), result.columns()).mixingMoments();
            }
        }
        return Optional.of(result);
    }

    @Override
    public Optional<Relation> touched(Derivation derivation, Relation node, Set<Column> columns)
    {
        if (!(node instanceof InnerJoin join)) {
            return Optional.empty();
        }
        InnerJoinRule rule = new InnerJoinRule(join);
        InnerJoin lenient = new InnerJoin(join.inputs(), rule.lenientConjuncts());
        List<Relation> terms = rule.changedInputs(derivation).stream()
                .map(start -> touchedFrom(derivation, lenient, start, ImmutableList.copyOf(columns)))
                .collect(toImmutableList());
        return Optional.of(UnionAll.of(terms, columns));
    }

    @Override
    public Optional<Relation> slice(Slice slice, Relation node)
    {
        if (!(node instanceof InnerJoin join)) {
            return Optional.empty();
        }
        JoinGraph graph = new JoinGraph(join.inputs(), join.conjuncts());
        return graph.all().stream()
                .filter(position -> slice.readsOnly(join.inputs().get(position).columns()))
                .findFirst()
                .map(start -> graph.outward(start, slice.of(join.inputs().get(start)), graph.all(), join.inputs()::get));
    }

    /**
     * Joins an input's touched rows to no more of the others than it takes to reach the columns.
     */
    private static Relation touchedFrom(Derivation derivation, InnerJoin join, int start, List<Column> columns)
    {
        JoinGraph graph = new JoinGraph(join.inputs(), join.conjuncts());
        Set<Integer> joined = new LinkedHashSet<>(ImmutableList.of(start));
        List<Column> values = new ArrayList<>();
        for (Column column : columns) {
            Set<Column> equivalents = join.equivalents(column);
            Set<Integer> holders = graph.ownersOf(equivalents);
            while (Collections.disjoint(holders, joined)) {
                joined.add(graph.next(joined, holders, graph.all()));
            }
            values.add(equivalents.stream().filter(equivalent -> joined.containsAll(graph.ownersOf(equivalent.columns()))).findFirst().orElseThrow());
        }

        Relation changed = join.inputs().get(start);
        Relation rows = derivation.touched(changed, Relation.concat(values, columnsOf(graph.conjunctsAmong(joined)))).orElseThrow();
        boolean isMatchable = rows.columns().stream().map(Column::type).allMatch(Equality::isMatchable);
        if (joined.size() > 1 && isMatchable && changed.descendants().stream().anyMatch(Aggregate.class::isInstance)) {
            // A group is touched by many rows, each of which would be joined
            rows = Aggregate.byIdentity(rows, rows.columns(), ImmutableMap.of());
        }
        Relation reached = graph.outward(start, rows, joined, other -> derivation.superset(join.inputs().get(other), InnerJoinRule.momentOf(other, start)));
        return Project.of(reached, columns, values);
    }
}
