package io.trino.server.mv.safety;

import io.airlift.log.Logger;
import io.trino.Session;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Deadline;
import io.trino.server.mv.expression.Simplifier;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.ApplyNode;
import io.trino.sql.planner.plan.CorrelatedJoinNode;
import io.trino.sql.planner.plan.ExchangeNode;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableScanNode;

import static io.trino.SystemSessionProperties.getQueryMaxStageCount;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_PLANNABLE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.PARTITION_FILTER_REQUIRED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.TIME_LIMIT;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.TOO_MANY_STAGES;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNSUPPORTED_SUBQUERY;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.StandardErrorCode.OPTIMIZER_TIMEOUT;
import static io.trino.spi.StandardErrorCode.QUERY_REJECTED;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressions;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;
import static io.trino.sql.planner.plan.ExchangeNode.Scope.REMOTE;
import static io.trino.sql.planner.sanity.PlanSanityChecker.DISTRIBUTED_PLAN_SANITY_CHECKER;

/**
 * Optimizes a rewritten plan, and checks it against the limits that Trino enforces before a query runs.
 * The result is the plan that runs, so a rewrite that passes is optimized only once.
 */
public final class TrialPlanning
{
    private static final Logger log = Logger.get(TrialPlanning.class);

    private final PlannerContext plannerContext;
    private final OptimizerSequence optimizers;

    /**
     * @param optimizers they must have no side effects, since they run again on the original plan if the trial fails
     */
    public TrialPlanning(PlannerContext plannerContext, OptimizerSequence optimizers)
    {
        this.plannerContext = plannerContext;
        this.optimizers = optimizers;
    }

    /**
     * @throws Rejection if the query should run as it was written
     */
    public PlanNode optimize(PlanNode plan, PlanOptimizer.Context context, TimeBudget budget)
    {
        validate(plan, context);
        PlanNode optimized = runOptimizers(plan, context, budget);
        checkStageCount(optimized, context.session());
        checkScans(optimized, context.session());
        return optimized;
    }

    // Trino's optimizers fail on some subqueries and lambdas in one form and not in another
    private PlanNode runOptimizers(PlanNode plan, PlanOptimizer.Context context, TimeBudget budget)
    {
        boolean hasClosure = extractExpressions(plan).stream().anyMatch(Simplifier::hasClosure);
        try {
            PlanNode optimized = optimizers.optimize(plan, context, budget.forPlanning()::check);
            if (hasClosure) {
                validate(optimized, context);
            }
            return optimized;
        }
        catch (Deadline.ExpiredException e) {
            throw e;
        }
        catch (RuntimeException e) {
            if (hasCode(e, OPTIMIZER_TIMEOUT)) {
                throw TIME_LIMIT.because("Optimizing the rewritten query took longer than iterative_optimizer_timeout");
            }
            if (hasCode(e, NOT_SUPPORTED) && searchFrom(plan).whereIsInstanceOfAny(ApplyNode.class, CorrelatedJoinNode.class).matches()) {
                throw UNSUPPORTED_SUBQUERY.because("Trino cannot plan the query's correlated subquery in the form that it takes over the view");
            }
            if (hasClosure) {
                log.debug(e, "Cannot optimize a rewritten plan");
                throw NOT_PLANNABLE.because("Trino cannot plan the query's lambda expressions in the form that they take over the view");
            }
            throw e;
        }
    }

    private static void checkStageCount(PlanNode optimized, Session session)
    {
        int stages = 1 + stagesBelow(optimized);
        int limit = getQueryMaxStageCount(session);
        if (stages > limit) {
            throw TOO_MANY_STAGES.because(
                    "Rewritten to all the views that match, the query has %s stages, and query.max-stage-count is %s. Refresh those that are stale"
                            .formatted(stages, limit));
        }
    }

    // Each input of a remote exchange becomes a stage
    private static int stagesBelow(PlanNode node)
    {
        int stages = node instanceof ExchangeNode exchange && exchange.getScope() == REMOTE ? node.getSources().size() : 0;
        for (PlanNode source : node.getSources()) {
            stages += stagesBelow(source);
        }
        return stages;
    }

    // A table can owe its partition filter to a join with a table that a view has replaced
    private void checkScans(PlanNode node, Session session)
    {
        if (node instanceof TableScanNode scan) {
            try {
                plannerContext.getMetadata().validateScan(session, scan.getTable());
            }
            catch (TrinoException e) {
                if (hasCode(e, QUERY_REJECTED)) {
                    throw PARTITION_FILTER_REQUIRED.because("Rewritten to the view, the query reads a table without the partition filter that it requires");
                }
                throw e;
            }
        }
        node.getSources().forEach(source -> checkScans(source, session));
    }

    private void validate(PlanNode plan, PlanOptimizer.Context context)
    {
        DISTRIBUTED_PLAN_SANITY_CHECKER.validateIntermediatePlan(plan, context.session(), plannerContext, context.warningCollector());
    }

    private static boolean hasCode(RuntimeException failure, StandardErrorCode code)
    {
        return failure instanceof TrinoException known && known.getErrorCode().equals(code.toErrorCode());
    }
}
