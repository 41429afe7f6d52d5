package io.trino.server.mv.onenode;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.trino.sql.planner.plan.DynamicFilterId;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableScanNode;

import static io.trino.sql.DynamicFilters.extractDynamicFilters;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;

public final class FilteredScans
{
    private FilteredScans() {}

    /**
     * The scans of a plan that consume each dynamic filter.
     */
    public static ListMultimap<DynamicFilterId, TableScanNode> byFilter(PlanNode plan)
    {
        ListMultimap<DynamicFilterId, TableScanNode> consumers = ArrayListMultimap.create();
        for (PlanNode node : searchFrom(plan).whereIsInstanceOfAny(FilterNode.class).findAll()) {
            if (node instanceof FilterNode filter && filter.getSource() instanceof TableScanNode scan) {
                extractDynamicFilters(filter.getPredicate()).getDynamicConjuncts().forEach(conjunct -> consumers.put(conjunct.getId(), scan));
            }
        }
        return consumers;
    }
}
