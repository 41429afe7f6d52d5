package io.trino.plugin.icebergmv.incremental.rule;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.incremental.rule.Rule.Origin;

import java.util.List;
import java.util.Set;

/**
 * An operator with a store changes by the rows that merging its input's change replaces there.
 */
record StoredRule(Stored node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        if (!node.repeats()) {
            return Stability.of(node.definition());
        }
        return node.definition() instanceof Aggregate groups ? Stability.EXACT.with(groups.keys(), Stability.EXACT::representative) : Stability.EXACT;
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        return derivation.storedNodes().delta(derivation, node);
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        if (node.definition() instanceof Aggregate groups) {
            if (!groups.keys().isEmpty() && groups.keys().containsAll(columns)) {
                return derivation.touched(groups.input(), columns).orElseThrow();
            }
            // The operators above may have seen another of the possible values than the store did
            if (!node.repeats()) {
                return derivation.bothMoments(node, derivation.touchedSlice(node, groups.input(), groups.keys()), columns);
            }
        }
        return derivation.delta(node).orElseThrow().rows();
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        return Rule.of(node.definition()).sliceKeys();
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return Rule.of(node.definition()).origins(column);
    }
}
