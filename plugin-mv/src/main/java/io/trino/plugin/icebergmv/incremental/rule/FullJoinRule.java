package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.FullJoin;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;

import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * A full join changes only in the rows with a key that either side touched, which are evaluated at both moments.
 */
public record FullJoinRule(FullJoin node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        Stability inputs = Stability.ofAll(node.inputs()).selectedBy(node.conjuncts());
        Stability keyed = inputs.with(node.keys().keySet(), column -> {
            Equal key = key(column);
            Stability.Level level = Comparators.max(inputs.level(key.left()), inputs.level(key.right()));
            return inputs.rowsRepeat() ? level : Comparators.max(level, inputs.representative(key.left()));
        });
        // Whether a side is NULL depends on the other's rows
        return inputs.rowsRepeat() ? keyed : keyed.with(Relation.concat(node.left().columns(), node.right().columns()), _ -> Stability.Level.UNSTABLE);
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        return derivation.difference(node, touchedSlice(derivation, stability().stableAmong(node.keys().keySet())));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        return derivation.bothMoments(node, touchedSlice(derivation, stability().stableAmong(node.keys().keySet())), columns);
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        Predicate<Scalar> left = Rule.splitsBy(node.left());
        Predicate<Scalar> right = Rule.splitsBy(node.right());
        return stability().stableAmong(node.keys().keySet()).stream()
                .filter(column -> left.test(key(column).left()) && right.test(key(column).right()))
                .collect(toImmutableList());
    }

    public Slice touchedSlice(Derivation derivation, List<Column> keys)
    {
        if (keys.isEmpty()) {
            return derivation.whole(node);
        }
        List<Slice.Source> sources = Relation.concat(
                derivation.touchedValues(node.left(), side(keys, Equal::left)).stream().toList(),
                derivation.touchedValues(node.right(), side(keys, Equal::right)).stream().toList());
        return Slice.fromSources(derivation, keys, sources);
    }

    /**
     * What one side has for these key columns of the join.
     */
    public List<Scalar> side(List<? extends Scalar> keys, Function<Equal, Scalar> side)
    {
        return keys.stream().map(column -> side.apply(key((Column) column))).collect(toImmutableList());
    }

    private Equal key(Column column)
    {
        return requireNonNull(node.keys().get(column));
    }
}
