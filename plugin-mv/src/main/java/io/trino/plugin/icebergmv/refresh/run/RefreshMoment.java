package io.trino.plugin.icebergmv.refresh.run;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.catalog.GraphMoment;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.view.Bases;
import io.trino.plugin.icebergmv.view.Basis;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_REFRESH_OVERTAKEN;

/**
 * Plans a refresh against the latest sources or against a graph's moment, and records which state of the tables that is.
 */
record RefreshMoment(ConnectorSession session, ViewCatalog catalog, MaterializedView view, Optional<GraphMoment> moment)
{
    RefreshPlan plan(Supplier<RefreshPlan> planner)
    {
        moment.ifPresent(found -> {
            catalog.moment().begin(found, view.name());
            refuseIfPresent(found.whyTooOldFor(view, catalog.lookup(session)));
        });
        RefreshPlan plan;
        try {
            plan = planner.get();
        }
        catch (RuntimeException e) {
            refuseIfPresent(catalog.moment().loss(List.of()));
            throw e;
        }
        RefreshState state = plan.state();
        refuseIfPresent(catalog.moment().loss(state.sources()));
        if (moment.isEmpty() && state.storedViews().isEmpty()) {
            return plan;
        }
        if (!plan.query().usesTokens()) {
            state = state.withSources(Lists.transform(state.sources(), catalog.moment()::asReadByName));
        }
        Basis basis = new Bases(catalog.lookup(session)).of(
                state,
                moment.map(GraphMoment::time).orElse(state.startTime()),
                lower -> moment.filter(found -> found.isUpToDate(lower)).isPresent());
        return plan.withState(state.withBasis(basis));
    }

    private static void refuseIfPresent(Optional<String> reason)
    {
        if (reason.isPresent()) {
            throw new TrinoException(MATERIALIZED_VIEW_REFRESH_OVERTAKEN, reason.get());
        }
    }
}
