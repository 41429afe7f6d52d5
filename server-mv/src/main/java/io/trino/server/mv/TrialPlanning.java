package io.trino.server.mv;

import com.google.common.collect.Iterables;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;
import io.trino.sql.PlannerContext;
import io.trino.sql.ir.IrUtils;
import io.trino.sql.ir.Lambda;
import io.trino.sql.planner.optimizations.BeginTableWrite;
import io.trino.sql.planner.optimizations.CheckSubqueryNodesAreRewritten;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.ApplyNode;
import io.trino.sql.planner.plan.CorrelatedJoinNode;
import io.trino.sql.planner.plan.PlanNode;

import java.util.List;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_PLANNABLE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNSUPPORTED_SUBQUERY;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressions;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;
import static io.trino.sql.planner.sanity.PlanSanityChecker.DISTRIBUTED_PLAN_SANITY_CHECKER;

/**
 * Checks that Trino can plan a rewritten query. Its optimizers fail on some subqueries and lambdas in one form and not in another,
 * so a plan that has either is optimized once on trial.
 */
final class TrialPlanning
{
    private static final Logger log = Logger.get(TrialPlanning.class);

    private final PlannerContext plannerContext;
    private final List<PlanOptimizer> optimizers;
    private final List<PlanOptimizer> decorrelation;

    TrialPlanning(PlannerContext plannerContext, List<PlanOptimizer> optimizers)
    {
        this.plannerContext = plannerContext;
        // This one begins the write of an INSERT, which must not happen twice
        this.optimizers = optimizers.subList(0, Iterables.indexOf(optimizers, BeginTableWrite.class::isInstance));
        this.decorrelation = optimizers.subList(0, Iterables.indexOf(optimizers, CheckSubqueryNodesAreRewritten.class::isInstance) + 1);
    }

    void check(PlanNode plan, PlanOptimizer.Context context)
    {
        validate(plan, context);
        if (searchFrom(plan).whereIsInstanceOfAny(ApplyNode.class, CorrelatedJoinNode.class).matches()) {
            try {
                optimize(plan, context, decorrelation);
            }
            catch (TrinoException e) {
                throw e.getErrorCode().equals(NOT_SUPPORTED.toErrorCode())
                        ? UNSUPPORTED_SUBQUERY.because("Trino cannot plan the query's correlated subquery in the form that it takes over the view")
                        : e;
            }
        }
        if (extractExpressions(plan).stream().flatMap(IrUtils::preOrder).anyMatch(part -> part instanceof Lambda && !symbols(part).isEmpty())) {
            try {
                validate(optimize(plan, context, optimizers), context);
            }
            catch (RuntimeException e) {
                log.debug(e, "Cannot optimize a rewritten plan");
                throw NOT_PLANNABLE.because("Trino cannot plan the query's lambda expressions in the form that they take over the view");
            }
        }
    }

    private void validate(PlanNode plan, PlanOptimizer.Context context)
    {
        DISTRIBUTED_PLAN_SANITY_CHECKER.validateIntermediatePlan(plan, context.session(), plannerContext, context.warningCollector());
    }

    private static PlanNode optimize(PlanNode plan, PlanOptimizer.Context context, List<PlanOptimizer> optimizers)
    {
        PlanNode result = plan;
        for (PlanOptimizer optimizer : optimizers) {
            result = optimizer.optimize(result, context);
        }
        return result;
    }
}
