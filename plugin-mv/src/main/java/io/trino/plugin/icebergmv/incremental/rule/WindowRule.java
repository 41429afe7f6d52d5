package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Stability.Level;

import java.util.Collection;
import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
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
        return new Stability(result.levels(), input.rowsRepeat(), input.breaksTies() || !result.areStable(node.calls().keySet()));
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        return derivation.difference(node, touchedSlice(derivation));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        if (!node.partition().isEmpty() && isConstantInPartition(columns)) {
            return derivation.touched(node.input(), columns).orElseThrow();
        }
        return derivation.bothMoments(node, touchedSlice(derivation), columns);
    }

    @Override
    public Relation slice(Slice slice)
    {
        return isConstantInPartition(slice.keys()) ? slice.below(node, node.partition()) : slice.above(node);
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        return Stability.of(node.input()).stableAmong(node.partition()).stream().filter(Rule.splitsBy(node.input())).collect(toImmutableList());
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return node.partition().contains(column) && TypeTraits.equalMeansIdentical(column.type()) ? Rule.of(node.input()).origins(column) : ImmutableList.of();
    }

    private boolean isConstantInPartition(Collection<? extends Scalar> values)
    {
        // An expression can tell apart equal values of one partition
        return node.partition().containsAll(columnsOf(values))
                && values.stream().allMatch(value -> value instanceof Column || value.columns().stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical));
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
