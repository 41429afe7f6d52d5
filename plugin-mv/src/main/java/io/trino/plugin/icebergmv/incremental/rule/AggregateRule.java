package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;

import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * An aggregate changes only in the groups that its input touched, which are evaluated at both moments.
 */
record AggregateRule(Aggregate node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        Stability input = Stability.of(node.input()).selectedBy(node.keys());
        return new Stability(ImmutableMap.of(), input.rowsRepeat() || node.keys().isEmpty(), input.breaksTies())
                .with(node.keys(), input::representative)
                .with(node.calls().keySet(), column -> input.level(requireNonNull(node.calls().get(column))));
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        return derivation.difference(node, derivation.touchedSlice(node, node.input(), node.keys()));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        List<Column> keys = Stability.of(node.input()).stableAmong(node.keys());
        return derivation.bothMoments(node, derivation.touchedSlice(node, node.input(), keys), columns);
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        return Stability.of(node.input()).stableAmong(node.keys()).stream().filter(Rule.splitsBy(node.input())).collect(toImmutableList());
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return node.keys().contains(column) && TypeTraits.equalMeansIdentical(column.type()) ? Rule.of(node.input()).origins(column) : ImmutableList.of();
    }
}
