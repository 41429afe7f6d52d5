package io.trino.server.mv.catalog;

import io.trino.server.mv.screen.ViewProfile;

import java.util.List;

/**
 * All that matching needs of one version of a view.
 *
 * @param variants its own query, and maybe one that also gives its state columns
 * @param sqlLength of those queries, which stands for the memory that their plans take
 */
public record PreparedView(String version, List<PlannedView> variants, ViewProfile profile, int sqlLength)
{
    public PlannedView own()
    {
        return variants.getFirst();
    }
}
