package io.trino.server.mv.catalog;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.Session;
import io.trino.cost.CostCalculator;
import io.trino.cost.RuntimeInfoProvider;
import io.trino.cost.StatsCalculator;
import io.trino.execution.warnings.WarningCollector;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.security.AllowAllAccessControl;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.statistics.TableStatistics;
import io.trino.sql.PlannerContext;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.AnalyzerFactory;
import io.trino.sql.parser.SqlParser;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.PlanOptimizers;
import io.trino.sql.planner.QueryPlans;
import io.trino.sql.planner.RuleStatsRecorder;
import io.trino.sql.planner.iterative.IterativeOptimizer;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.PlanNode;

import java.util.List;
import java.util.Map;

import static io.trino.execution.querystats.PlanOptimizersStatsCollector.createPlanOptimizersStatsCollector;

/**
 * Makes initial plans with Trino's analyzer and planner.
 */
public final class SqlPlanner
{
    private final SqlParser parser;
    // The analyzer needs the optimizers, for EXPLAIN
    private final Provider<AnalyzerFactory> analyzers;
    private final PlanOptimizer pruning;
    private final StoppedClock clock;

    @Inject
    public SqlPlanner(
            PlannerContext plannerContext,
            SqlParser parser,
            Provider<AnalyzerFactory> analyzers,
            StoppedClock clock,
            StatsCalculator statsCalculator,
            CostCalculator costCalculator)
    {
        this.parser = parser;
        this.analyzers = analyzers;
        this.clock = clock;
        this.pruning = new IterativeOptimizer(
                "PruneBeforeMatching",
                plannerContext,
                new RuleStatsRecorder(),
                statsCalculator,
                costCalculator,
                PlanOptimizers.columnPruningRules(plannerContext.getMetadata()));
    }

    /**
     * Applies no access rule, row filter or mask: the plan says what stored rows mean, whoever reads them.
     */
    public NodeAndMappings plan(Planning caller, Reply.Query query)
    {
        Planning planning = planningFor(caller, query);
        Session session = planning.session().createViewSession(query.catalog(), query.schema(), planning.session().getIdentity(), query.path());
        Analysis analysis = analyzers.get()
                .createAnalyzer(session, List.of(), new AllowAllAccessControl(), Map.of(), WarningCollector.NOOP, createPlanOptimizersStatsCollector())
                .analyze(parser.createStatement(query.sql()));
        NodeAndMappings plan = QueryPlans.plan(planning.plannerContext(), session, analysis, planning.symbols(), planning.ids());
        return query.clock().isPresent() ? new NodeAndMappings(clock.stop(planning, plan.getNode()), plan.getFields()) : plan;
    }

    /**
     * With the session in which the query's constants must be folded.
     */
    Planning planningFor(Planning caller, Reply.Query query)
    {
        return query.clock().map(time -> clock.at(caller, time)).orElse(caller);
    }

    /**
     * Leaves each node with only the outputs that are read.
     */
    public PlanNode prune(Planning planning, PlanNode plan)
    {
        return pruning.optimize(plan, context(planning));
    }

    static PlanOptimizer.Context context(Planning planning)
    {
        return new PlanOptimizer.Context(
                planning.session(),
                planning.symbols(),
                planning.ids(),
                WarningCollector.NOOP,
                createPlanOptimizersStatsCollector(),
                _ -> TableStatistics.empty(),
                RuntimeInfoProvider.noImplementation());
    }
}
