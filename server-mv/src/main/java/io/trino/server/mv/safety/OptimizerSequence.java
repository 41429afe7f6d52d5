package io.trino.server.mv.safety;

import com.google.common.collect.ImmutableList;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.Tracer;
import io.trino.sql.planner.iterative.IterativeOptimizer;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.PlanNode;

import java.util.List;

import static io.trino.tracing.ScopedSpan.scopedSpan;
import static io.trino.tracing.TrinoAttributes.OPTIMIZER_NAME;

/**
 * Some of Trino's optimizers, run in order and traced as Trino traces them.
 */
public final class OptimizerSequence
{
    private final Tracer tracer;
    private final List<PlanOptimizer> optimizers;

    public OptimizerSequence(Tracer tracer, List<PlanOptimizer> optimizers)
    {
        this.tracer = tracer;
        this.optimizers = ImmutableList.copyOf(optimizers);
    }

    public PlanNode optimize(PlanNode plan, PlanOptimizer.Context context)
    {
        return optimize(plan, context, () -> {});
    }

    PlanNode optimize(PlanNode plan, PlanOptimizer.Context context, Runnable beforeEach)
    {
        boolean isTraced = Span.current().isRecording();
        PlanNode result = plan;
        for (PlanOptimizer optimizer : optimizers) {
            beforeEach.run();
            result = isTraced ? optimizeInSpan(optimizer, result, context) : optimizer.optimize(result, context);
        }
        return result;
    }

    private PlanNode optimizeInSpan(PlanOptimizer optimizer, PlanNode plan, PlanOptimizer.Context context)
    {
        String name = optimizer instanceof IterativeOptimizer iterative ? "Iterative:" + iterative.getName() : optimizer.getClass().getSimpleName();
        try (var _ = scopedSpan(tracer.spanBuilder("optimize").setAttribute(OPTIMIZER_NAME, name).startSpan())) {
            return optimizer.optimize(plan, context);
        }
    }
}
