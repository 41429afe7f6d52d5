package io.trino.plugin.icebergmv.incremental.pass;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Pass;

import java.util.Optional;
import java.util.Set;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Cancels the rows that a source only wrote again, as a copy-on-write update does, so that they touch no key.
 */
final class RewrittenRows
        implements Pass
{
    @Override
    public boolean addsStages()
    {
        return true;
    }

    @Override
    public Optional<Relation> touched(Derivation derivation, Relation node, Set<Column> columns)
    {
        if (!(node instanceof Scan scan) || !derivation.change(scan.table()).orElseThrow().rewritesRows()) {
            return Optional.empty();
        }
        return derivation.delta(scan).filter(Delta::canCancel).map(change -> change.totals(new Column(BIGINT)));
    }
}
