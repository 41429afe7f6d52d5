package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * UNION ALL changes by the changes of its inputs.
 */
record UnionAllRule(UnionAll node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        return Stability.ofAll(node.inputs());
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        List<Delta> parts = node.inputs().stream().flatMap(input -> derivation.delta(input).stream()).collect(toImmutableList());
        return Delta.union(parts, node.columns()).through(rows -> Project.keeping(rows, Delta.withWeight(node.columns())));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        return UnionAll.of(node.inputs().stream().flatMap(input -> derivation.touched(input, columns).stream()).collect(toImmutableList()), columns);
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        List<Scalar> keys = new ArrayList<>(stability().stableAmong(node.columns()));
        boolean keyed = false;
        for (Relation input : node.inputs()) {
            List<Scalar> own = Rule.of(input).sliceKeys();
            if (!own.isEmpty() || Stability.of(input).breaksTies()) {
                keys.retainAll(own);
                keyed = true;
            }
        }
        return keyed ? keys : ImmutableList.of();
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return node.inputs().stream().flatMap(input -> Rule.of(input).origins(column).stream()).collect(toImmutableList());
    }
}
