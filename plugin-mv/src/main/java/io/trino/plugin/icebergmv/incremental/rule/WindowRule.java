package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Stability.Level;

import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * Window functions change only in the partitions that their input touched, which are evaluated at both moments.
 */
record WindowRule(Window node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        Stability input = Stability.of(node.input());
        Stability result = input.with(node.calls().keySet(), column -> level(requireNonNull(node.calls().get(column)), input));
        return result.areStable(node.calls().keySet()) ? result : result.breakingTies();
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        return derivation.difference(node, touchedSlice(derivation));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        return derivation.bothMoments(node, touchedSlice(derivation), columns);
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        return Stability.of(node.input()).stableAmong(node.partition()).stream().filter(Rule.splitsBy(node.input())).collect(toImmutableList());
    }

    @Override
    public List<Origin> origins(Column column)
    {
        boolean isExactKey = node.partition().contains(column) && TypeTraits.equalMeansIdentical(column.type());
        return isExactKey ? Rule.of(node.input()).origins(column) : ImmutableList.of();
    }

    private Slice touchedSlice(Derivation derivation)
    {
        return derivation.touchedSlice(node, node.input(), Stability.of(node.input()).stableAmong(node.partition()));
    }

    private Level level(Window.Over over, Stability input)
    {
        return over.countsRows() ? Level.UNSTABLE : input.selectedBy(node.partition()).selectedBy(over.scalars()).level(over.call());
    }
}
