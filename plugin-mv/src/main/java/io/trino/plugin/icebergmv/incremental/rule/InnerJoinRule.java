package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.UnionAll;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * An inner join changes by dL ⋈ R0 + L1 ⋈ dR, where d is the change, 0 is before and 1 is now. With more inputs there is a term
 * for each that changed: its change, joined to the inputs on its left as they are, and to those on its right as they were.
 */
public record InnerJoinRule(InnerJoin node)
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
        List<Delta> terms = new ArrayList<>();
        for (int changed : changedInputs(derivation)) {
            terms.add(deltaOf(derivation, changed).through(rows -> new InnerJoin(term(changed, rows, derivation::at), node.conjuncts())));
        }
        return terms.size() == 1 ? terms.getFirst() : Delta.union(terms, node.columns()).mixingMoments();
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        List<Scalar> conjuncts = lenientConjuncts();
        List<Relation> terms = new ArrayList<>();
        for (int changed : changedInputs(derivation)) {
            Relation rows = derivation.touched(input(changed), Sets.union(columns, columnsOf(conjuncts))).orElseThrow();
            terms.add(new InnerJoin(term(changed, rows, derivation::superset), conjuncts));
        }
        return UnionAll.of(terms, columns);
    }

    @Override
    public Relation superset(Derivation derivation, Moment moment)
    {
        return new InnerJoin(node.inputs().stream().map(input -> derivation.superset(input, moment)).collect(toImmutableList()), lenientConjuncts());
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
        Set<Column> equivalents = node.equivalents(column);
        return node.inputs().stream()
                .flatMap(input -> equivalents.stream().filter(input.columns()::contains).limit(1).flatMap(own -> Rule.of(input).origins(own).stream()))
                .collect(toImmutableList());
    }

    /**
     * An input's change, fit to be joined. Only keys can fail among a join's conjuncts, and each of their operands reads one input.
     */
    public Delta deltaOf(Derivation derivation, int position)
    {
        List<Scalar> operands = node.conjuncts().stream()
                .flatMap(conjunct -> conjunct.arguments().stream())
                .filter(operand -> input(position).columns().containsAll(operand.columns()))
                .collect(toImmutableList());
        return derivation.delta(input(position)).orElseThrow().guarding(operands);
    }

    /**
     * The conjuncts that are stable, in a form that cannot fail.
     */
    public List<Scalar> lenientConjuncts()
    {
        return Stability.ofAll(node.inputs()).stableAmong(node.conjuncts()).stream()
                .map(conjunct -> conjunct.withArguments(conjunct.arguments().stream().map(Scalars::attempt).toList()))
                .collect(toImmutableList());
    }

    public Set<Integer> changedInputs(Derivation derivation)
    {
        return IntStream.range(0, node.inputs().size()).filter(position -> derivation.hasChanged(input(position))).boxed().collect(toImmutableSet());
    }

    public Relation input(int position)
    {
        return node.inputs().get(position);
    }

    /**
     * The moment at which the term for one changed input reads another input.
     */
    public static Moment momentOf(int other, int changed)
    {
        return other < changed ? Moment.CURRENT : Moment.PREVIOUS;
    }

    private List<Relation> term(int changed, Relation rows, BiFunction<Relation, Moment, Relation> read)
    {
        return IntStream.range(0, node.inputs().size())
                .mapToObj(position -> position == changed ? rows : read.apply(input(position), momentOf(position, changed)))
                .collect(toImmutableList());
    }
}
