package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

/**
 * The inputs of an inner join, by position, and the conjuncts between them. It orders joins outward from a small input,
 * which it keeps on the build side so that its dynamic filters prune each further table.
 */
final class JoinGraph
{
    private final List<Relation> inputs;
    private final List<Scalar> conjuncts;
    private final Map<Column, Integer> owners = new HashMap<>();
    private final SetMultimap<Integer, Integer> neighbors = LinkedHashMultimap.create();

    JoinGraph(List<Relation> inputs, List<Scalar> conjuncts)
    {
        this.inputs = inputs;
        this.conjuncts = conjuncts;
        for (int i = 0; i < inputs.size(); i++) {
            for (Column column : inputs.get(i).columns()) {
                owners.put(column, i);
            }
        }
        for (Scalar conjunct : conjuncts) {
            List<Integer> ends = ownersOf(conjunct.columns()).asList();
            if (conjunct instanceof Scalar.Equal && ends.size() == 2) {
                neighbors.put(ends.get(0), ends.get(1));
                neighbors.put(ends.get(1), ends.get(0));
            }
        }
    }

    Set<Integer> all()
    {
        return IntStream.range(0, inputs.size()).boxed().collect(toImmutableSet());
    }

    ImmutableSet<Integer> ownersOf(Collection<Column> columns)
    {
        return columns.stream().map(column -> requireNonNull(owners.get(column))).collect(toImmutableSet());
    }

    /**
     * The input to join next, on the shortest way to one of the targets. Of targets that are equally near, a filtered one comes first.
     */
    int next(Set<Integer> joined, Set<Integer> targets, Set<Integer> allowed)
    {
        Map<Integer, Integer> firstSteps = new LinkedHashMap<>();
        List<Integer> level = ImmutableList.copyOf(joined);
        while (!level.isEmpty()) {
            List<Integer> reached = new ArrayList<>();
            for (int from : level) {
                for (int to : neighbors.get(from)) {
                    if (allowed.contains(to) && !joined.contains(to) && firstSteps.putIfAbsent(to, firstSteps.getOrDefault(from, to)) == null) {
                        reached.add(to);
                    }
                }
            }
            Optional<Integer> target = reached.stream()
                    .filter(targets::contains)
                    .min(Comparator.comparing(input -> !(inputs.get(input) instanceof Filter)));
            if (target.isPresent()) {
                return requireNonNull(firstSteps.get(target.get()));
            }
            level = reached;
        }
        return Collections.min(Sets.difference(targets, joined));
    }

    /**
     * Joins one more input to the rows of those already joined.
     */
    Relation attach(Relation rows, Set<Integer> joined, int position, Relation input)
    {
        List<Scalar> ready = conjunctsAmong(Sets.union(joined, ImmutableSet.of(position))).stream()
                .filter(conjunct -> ownersOf(conjunct.columns()).contains(position))
                .collect(toImmutableList());
        return new InnerJoin(ImmutableList.of(input, rows), ready);
    }

    /**
     * Joins the chosen inputs to rows that stand for one of them.
     */
    Relation outward(int start, Relation rows, Set<Integer> chosen, IntFunction<Relation> input)
    {
        Set<Integer> joined = new LinkedHashSet<>(ImmutableList.of(start));
        Relation result = rows;
        while (!joined.containsAll(chosen)) {
            int next = next(joined, chosen, chosen);
            result = attach(result, joined, next, input.apply(next));
            joined.add(next);
        }
        return result;
    }

    List<Scalar> conjunctsAmong(Set<Integer> chosen)
    {
        return conjuncts.stream().filter(conjunct -> chosen.containsAll(ownersOf(conjunct.columns()))).collect(toImmutableList());
    }
}
