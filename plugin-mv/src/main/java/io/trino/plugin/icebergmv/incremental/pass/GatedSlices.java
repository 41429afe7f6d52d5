package io.trino.plugin.icebergmv.incremental.pass;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.incremental.rule.GatedJoin;
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Slice;

import java.util.Optional;

/**
 * Computed keys, and those of types such as {@code double}, give a scan no dynamic filter.
 * This at least leaves it unread when the slice is empty, as that of the lost groups mostly is.
 */
final class GatedSlices
        implements Pass
{
    @Override
    public Optional<Relation> slice(Slice slice, Relation node)
    {
        if (!(node instanceof Read) || slice.keys().stream().anyMatch(key -> key instanceof Column && KeyJoin.anyValue(key.type()).isPresent())) {
            return Optional.empty();
        }
        Relation joined = GatedJoin.join(slice.derivation().inputs(), node, slice.values(), KeyJoin.sameKeys(slice.keys(), slice.values().columns()));
        return Optional.of(Project.keeping(joined, node.columns()));
    }
}
