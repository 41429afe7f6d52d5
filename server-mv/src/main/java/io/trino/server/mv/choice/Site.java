package io.trino.server.mv.choice;

import com.google.common.base.Suppliers;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.PlannedView;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.MatchFinder;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.screen.Demand;
import io.trino.server.mv.screen.Fit;
import io.trino.server.mv.screen.ViewProfile;
import io.trino.server.mv.shape.Leaf;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.sql.planner.plan.PlanNode;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A subplan, with what has been found out about it. That holds for as long as the plan has its node.
 */
final class Site
{
    private final Planning planning;
    private final Subplan subplan;
    private final MatchListener listener;
    private final MatchFinder finder;
    private final Supplier<Demand> demand;
    private final Map<CatalogSchemaTableName, Outcome> outcomes = new HashMap<>();

    /**
     * @param rejection why there are no options, if there are none
     */
    record Outcome(List<Option> options, Rejection rejection) {}

    record Key(PlanNode node, boolean grouped, List<String> leaves)
    {
        static Key of(Subplan subplan)
        {
            return new Key(subplan.node(), subplan.grouping().isPresent(), subplan.block().leaves().stream().map(Leaf::key).toList());
        }
    }

    Site(Planning planning, Subplan subplan, List<Subplan> subplans, MatchListener listener)
    {
        this.planning = planning;
        this.subplan = subplan;
        this.listener = listener;
        this.finder = new MatchFinder(planning, subplan, subplans);
        this.demand = Suppliers.memoize(() -> Demand.of(planning, subplan));
    }

    Subplan subplan()
    {
        return subplan;
    }

    Fit fit(ViewProfile view)
    {
        return demand.get().fit(view);
    }

    Outcome match(Prospect view)
    {
        return outcomes.computeIfAbsent(view.name(), _ -> matchVariants(view));
    }

    // The variants after the first add hidden state, which serves groupings only. What is still missing with it is the cause
    private Outcome matchVariants(Prospect view)
    {
        List<PlannedView> variants = view.prepared().variants();
        Rejection rejection = Rejection.differentShape();
        for (PlannedView variant : subplan.grouping().isPresent() ? variants : variants.subList(0, 1)) {
            try {
                List<Option> options = finder.find(variant.shape()).stream().map(match -> new Option(view.candidate(), variant, match)).toList();
                listener.matched(planning, subplan, view.prepared().profile());
                return new Outcome(options, rejection);
            }
            catch (RuntimeException e) {
                rejection = Rejection.furthest(Verdicts.rejectionFor(e), rejection);
            }
        }
        return new Outcome(List.of(), rejection);
    }
}
