package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.incremental.Recomputed;

import java.util.List;
import java.util.Optional;

/**
 * Which groups are recomputed when rows are removed, and how the user can avoid that.
 */
record Loss(Recomputed recomputed, Optional<String> advice)
{
    static final Loss NONE = in(Recomputed.NO_GROUPS);

    static Loss in(Recomputed recomputed)
    {
        return new Loss(recomputed, Optional.empty());
    }

    static Loss of(List<Accumulator> accumulators)
    {
        return accumulators.stream().map(accumulator -> accumulator.kind().loss()).reduce(NONE, Loss::with);
    }

    Loss advising(String text)
    {
        return new Loss(recomputed, Optional.of(text));
    }

    Loss with(Loss other)
    {
        return new Loss(Comparators.max(recomputed, other.recomputed()), advice.or(other::advice));
    }
}
