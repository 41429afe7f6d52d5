package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.incremental.Maintenance;

import java.util.List;

import static com.google.common.collect.MoreCollectors.onlyElement;

/**
 * The program for a view's backlog. A refresh stores its result, and a read of a stale view applies it on the fly.
 *
 * @param stored the view's own rows, visible and hidden
 */
public record Increment(Maintenance rules, Maintenance.Update update, PinnedInputs inputs, List<StoredRows> stored, CostModel.Work work)
{
    /**
     * The store that readers see.
     */
    public StoredRows rows()
    {
        return stored.stream().filter(part -> !part.store().isPrivate()).collect(onlyElement());
    }
}
