package io.trino.sql.planner;

import io.trino.Session;
import io.trino.sql.PlannerContext;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.RelationType;
import io.trino.sql.tree.LambdaArgumentDeclaration;
import io.trino.sql.tree.NodeRef;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.sql.planner.LogicalPlanner.buildLambdaDeclarationToSymbolMap;

/**
 * Plans a query as a part of another plan. It is in Trino's package because the planner's
 * public entry makes its own symbols, which would clash with that plan's.
 */
public final class QueryPlans
{
    private QueryPlans() {}

    public static NodeAndMappings plan(PlannerContext context, Session session, Analysis analysis, SymbolAllocator symbols, PlanNodeIdAllocator ids)
    {
        Map<NodeRef<LambdaArgumentDeclaration>, Symbol> lambdaArguments = buildLambdaDeclarationToSymbolMap(analysis, symbols);
        RelationPlan plan = new RelationPlanner(analysis, symbols, ids, lambdaArguments, context, Optional.empty(), session, Map.of())
                .process(analysis.getStatement(), null);
        RelationType type = analysis.getOutputDescriptor();
        List<Symbol> fields = type.getVisibleFields().stream().map(field -> plan.getSymbol(type.indexOf(field))).toList();
        return new NodeAndMappings(plan.getRoot(), fields);
    }
}
