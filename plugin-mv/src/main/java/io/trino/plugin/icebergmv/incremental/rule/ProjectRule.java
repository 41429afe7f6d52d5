package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.attempt;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * A projection changes by its input's change, projected.
 */
record ProjectRule(Project node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        Stability input = Stability.of(node.input());
        return input.with(node.columns(), column -> input.level(column.replace(node.assignments())));
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        List<Scalar> values = Relation.concat(node.scalars(), ImmutableList.of(Delta.WEIGHT));
        return derivation.delta(node.input()).orElseThrow()
                .guarding(node.scalars())
                .through(rows -> Project.of(rows, Delta.withWeight(node.columns()), values));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        List<Column> outputs = ImmutableList.copyOf(columns);
        List<Scalar> values = attempted(outputs);
        return Project.of(derivation.touched(node.input(), columnsOf(values)).orElseThrow(), outputs, values);
    }

    @Override
    public Relation superset(Derivation derivation, Moment moment)
    {
        return Project.of(derivation.superset(node.input(), moment), node.columns(), attempted(node.columns()));
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        List<Scalar> keys = new ArrayList<>();
        for (Scalar key : Rule.of(node.input()).sliceKeys()) {
            if (key.columns().stream().allMatch(node::passes)) {
                keys.add(key);
            }
            else {
                node.columns().stream().filter(column -> key.equals(node.assignments().get(column))).forEach(keys::add);
            }
        }
        return keys;
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return node.assignments().get(column) instanceof Column source ? Rule.of(node.input()).origins(source) : ImmutableList.of();
    }

    private List<Scalar> attempted(List<Column> columns)
    {
        return columns.stream().map(column -> attempt(column.replace(node.assignments()))).collect(toImmutableList());
    }
}
