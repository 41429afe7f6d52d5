package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.UnionAll;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * An inner join changes by dL ⋈ R0 + L1 ⋈ dR, taking one input at a time as R. The changed inputs come first,
 * so that each of the others is read once.
 */
record InnerJoinRule(InnerJoin node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        return Stability.ofAll(node.inputs()).selectedBy(node.conjuncts());
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        JoinGraph graph = new JoinGraph(node.inputs(), node.conjuncts());
        Set<Integer> changed = changedInputs(derivation);
        int first = Collections.min(changed);
        Set<Integer> joined = new LinkedHashSet<>(ImmutableList.of(first));
        Delta result = deltaOf(derivation, first);

        while (joined.size() < node.inputs().size()) {
            int next = graph.next(joined, joined.containsAll(changed) ? graph.all() : changed, graph.all());
            result = result.through(rows -> graph.attach(rows, joined, next, derivation.at(input(next), Moment.PREVIOUS)));
            joined.add(next);
            if (changed.contains(next)) {
                Delta term = deltaOf(derivation, next).through(rows -> graph.outward(next, rows, joined, other -> derivation.at(input(other), Moment.CURRENT)));
                result = Delta.union(ImmutableList.of(result, term), result.columns()).mixingMoments();
            }
        }
        return result;
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        JoinGraph graph = new JoinGraph(node.inputs(), lenientConjuncts());
        return UnionAll.of(changedInputs(derivation).stream().map(start -> touchedFrom(derivation, graph, start, ImmutableList.copyOf(columns))).collect(toImmutableList()), columns);
    }

    /**
     * Joins an input's touched rows to no more of the others than it takes to reach the columns.
     */
    private Relation touchedFrom(Derivation derivation, JoinGraph graph, int start, List<Column> columns)
    {
        Set<Integer> joined = new LinkedHashSet<>(ImmutableList.of(start));
        List<Column> values = new ArrayList<>();
        for (Column column : columns) {
            Set<Column> equivalents = graph.equivalents(column);
            Set<Integer> holders = graph.ownersOf(equivalents);
            while (Collections.disjoint(holders, joined)) {
                joined.add(graph.next(joined, holders, graph.all()));
            }
            values.add(equivalents.stream().filter(equivalent -> joined.containsAll(graph.ownersOf(equivalent.columns()))).findFirst().orElseThrow());
        }

        Relation rows = derivation.touched(input(start), Relation.concat(values, columnsOf(graph.conjunctsAmong(joined)))).orElseThrow();
        if (joined.size() > 1 && input(start).descendants().stream().anyMatch(Aggregate.class::isInstance)) {
            // A group is touched by many rows, each of which would be joined
            rows = Aggregate.distinct(rows, rows.columns());
        }
        Relation reached = graph.outward(start, rows, joined, other -> derivation.superset(input(other), other < start ? Moment.CURRENT : Moment.PREVIOUS));
        return Project.of(reached, columns, values);
    }

    @Override
    public Relation superset(Derivation derivation, Moment moment)
    {
        return new InnerJoin(node.inputs().stream().map(input -> derivation.superset(input, moment)).collect(toImmutableList()), lenientConjuncts());
    }

    @Override
    public Relation slice(Slice slice)
    {
        JoinGraph graph = new JoinGraph(node.inputs(), node.conjuncts());
        return graph.all().stream()
                .filter(position -> slice.readsOnly(input(position).columns()))
                .findFirst()
                .map(start -> graph.outward(start, slice.of(input(start)), graph.all(), this::input))
                .orElseGet(() -> slice.above(node));
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        List<Relation> tied = node.inputs().stream().filter(input -> Stability.of(input).breaksTies()).collect(toImmutableList());
        if (tied.isEmpty()) {
            return node.inputs().stream()
                    .sorted(Comparator.comparing(input -> Stability.of(input).areExact(input.columns())))
                    .map(input -> Rule.of(input).sliceKeys())
                    .filter(keys -> !keys.isEmpty())
                    .findFirst()
                    .orElse(ImmutableList.of());
        }
        List<Scalar> keys = new ArrayList<>(Rule.of(tied.getFirst()).sliceKeys());
        for (Relation other : tied.subList(1, tied.size())) {
            List<Scalar> otherKeys = Rule.of(other).sliceKeys();
            keys.retainAll(Equal.between(node.conjuncts(), tied.getFirst().columns(), other.columns()).stream()
                    .filter(equal -> otherKeys.contains(equal.right()))
                    .map(Equal::left)
                    .toList());
        }
        return keys;
    }

    @Override
    public List<Origin> origins(Column column)
    {
        Set<Column> equivalents = new JoinGraph(node.inputs(), node.conjuncts()).equivalents(column);
        return node.inputs().stream()
                .flatMap(input -> equivalents.stream().filter(input.columns()::contains).limit(1).flatMap(own -> Rule.of(input).origins(own).stream()))
                .collect(toImmutableList());
    }

    /**
     * Only keys can fail among a join's conjuncts, and each of their operands reads one input.
     */
    private Delta deltaOf(Derivation derivation, int position)
    {
        List<Scalar> operands = node.conjuncts().stream()
                .flatMap(conjunct -> conjunct.arguments().stream())
                .filter(operand -> input(position).columns().containsAll(operand.columns()))
                .collect(toImmutableList());
        return derivation.delta(input(position)).orElseThrow().guarding(operands);
    }

    private List<Scalar> lenientConjuncts()
    {
        return Stability.ofAll(node.inputs()).stableAmong(node.conjuncts()).stream()
                .map(conjunct -> conjunct.withArguments(conjunct.arguments().stream().map(Scalars::attempt).toList()))
                .collect(toImmutableList());
    }

    private Set<Integer> changedInputs(Derivation derivation)
    {
        return IntStream.range(0, node.inputs().size()).filter(position -> derivation.hasChanged(input(position))).boxed().collect(toImmutableSet());
    }

    private Relation input(int position)
    {
        return node.inputs().get(position);
    }
}
