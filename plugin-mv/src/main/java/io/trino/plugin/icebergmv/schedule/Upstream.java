package io.trino.plugin.icebergmv.schedule;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.CatalogAliases;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.SourceLookup;

/**
 * Finds what views read. It goes by the queries' text, because a view that was never refreshed
 * has no record of its sources, and one over a stale view may not even analyze.
 */
public final class Upstream
{
    private final Engine engine;
    private final CatalogAliases aliases;

    @Inject
    Upstream(Engine engine, CatalogAliases aliases)
    {
        this.engine = engine;
        this.aliases = aliases;
    }

    /**
     * @param lookup the survey itself, or an earlier state of the sources
     */
    public ViewGraph graph(ViewSurvey survey, SourceLookup lookup)
    {
        return new ViewGraph(engine, name -> survey.catalog().contains(name) || aliases.contains(name), lookup);
    }
}
