package io.trino.plugin.icebergmv.incremental.pass;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Slice;

import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Slices each input of a UNION ALL apart. Each then finds the touched keys again, which pays only if it saves grouping.
 */
final class UnionSlicePushdown
        implements Pass
{
    @Override
    public boolean addsStages()
    {
        return true;
    }

    @Override
    public Optional<Relation> slice(Slice slice, Relation node)
    {
        if (!(node instanceof UnionAll) || node.descendants().stream().noneMatch(below -> below instanceof Aggregate || below instanceof Window)) {
            return Optional.empty();
        }
        return Optional.of(node.withInputs(node.inputs().stream().map(slice::of).collect(toImmutableList())));
    }
}
