package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Unnest;

import java.util.Collections;
import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * UNNEST changes by its input's change, unnested.
 */
record UnnestRule(Unnest node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        Stability input = Stability.of(node.input());
        return input.areExact(node.collections()) ? input : input.withVaryingRows().with(node.elements(), _ -> Stability.Level.UNSTABLE);
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        return derivation.delta(node.input()).orElseThrow().guarding(node.collections()).through(rows -> node.withInputs(ImmutableList.of(rows)));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        if (Collections.disjoint(columns, node.elements())) {
            return derivation.touched(node.input(), columns).orElseThrow();
        }
        return attempted(derivation.touched(node.input(), Sets.union(columns, columnsOf(node.collections()))).orElseThrow());
    }

    @Override
    public Relation superset(Derivation derivation, Moment moment)
    {
        Relation input = derivation.superset(node.input(), moment);
        return Stability.of(node.input()).areExact(node.collections()) ? attempted(input) : Project.addingNulls(input, node.elements());
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        return Rule.of(node.input()).sliceKeys();
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return node.elements().contains(column) ? ImmutableList.of() : Rule.of(node.input()).origins(column);
    }

    private Relation attempted(Relation rows)
    {
        List<Scalar> collections = node.collections().stream().map(Scalars::attempt).collect(toImmutableList());
        return new Unnest(rows, collections, node.elements(), node.withOrdinality(), node.outer() || !collections.equals(node.collections()));
    }
}
