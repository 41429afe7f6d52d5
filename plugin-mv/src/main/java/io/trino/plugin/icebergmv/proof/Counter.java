package io.trino.plugin.icebergmv.proof;

import io.trino.plugin.icebergmv.view.JoinProof;

import java.util.Optional;

/**
 * Names one of the numbers of a {@link JoinProof}.
 */
record Counter(Measure measure, Optional<JoinProof.Key> join)
{
    static final Counter FACT_ROWS = new Counter(Measure.FACT_ROWS, Optional.empty());
    static final Counter JOINED_ROWS = new Counter(Measure.JOINED_ROWS, Optional.empty());

    enum Measure
    {
        DUPLICATE_KEYS,
        UNMATCHED_ROWS,
        REPEATED_ROWS,
        FACT_ROWS,
        JOINED_ROWS,
    }

    static Counter of(Measure measure, JoinProof.Key join)
    {
        return new Counter(measure, Optional.of(join));
    }
}
