package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.incremental.Inputs;

import java.util.List;
import java.util.Map;
import java.util.Set;

import static java.util.Objects.requireNonNull;

/**
 * A scan changes by its table's signed rows. Other leaves never change.
 */
record LeafRule(Relation node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        return Stability.EXACT;
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        Scan scan = (Scan) node;
        Inputs.Change change = derivation.change(scan.table()).orElseThrow();
        Map<Column, String> names = ImmutableMap.<Column, String>builder().putAll(scan.names()).put(Delta.WEIGHT, Inputs.SIGN).buildOrThrow();
        // A row can have come and gone since the last refresh
        return Delta.ofMixedMoments(new Read(change.signedRows(), names), signs(change));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        return delta(derivation).rows();
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return node instanceof Scan scan ? ImmutableList.of(new Origin(scan.table(), requireNonNull(scan.names().get(column)))) : ImmutableList.of();
    }

    private static Delta.Signs signs(Inputs.Change change)
    {
        if (change.removedRows() == 0) {
            return Delta.Signs.ADDS;
        }
        return change.addedRows() == 0 ? Delta.Signs.REMOVES : Delta.Signs.BOTH;
    }
}
