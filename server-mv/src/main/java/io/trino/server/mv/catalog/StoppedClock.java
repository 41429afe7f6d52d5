package io.trino.server.mv.catalog;

import com.google.inject.Inject;
import io.trino.Session;
import io.trino.cost.CostCalculator;
import io.trino.cost.StatsCalculator;
import io.trino.metadata.SessionPropertyManager;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.CastTraits;
import io.trino.plugin.icebergmv.common.semantics.Dependency;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrUtils;
import io.trino.sql.planner.RuleStatsRecorder;
import io.trino.sql.planner.iterative.IterativeOptimizer;
import io.trino.sql.planner.iterative.rule.ExpressionRewriteRuleSet;
import io.trino.sql.planner.plan.PlanNode;

import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.invocation;
import static io.trino.server.mv.expression.Simplifier.simplify;
import static io.trino.server.mv.expression.Simplifier.withoutCasts;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKey;
import static io.trino.sql.ir.IrUtils.preOrder;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressions;

/**
 * Reads a view's query at the moment, and in the zone, of its last refresh. A rolling window is then a range like any other.
 */
public final class StoppedClock
{
    private final SessionPropertyManager properties;
    private final StatsCalculator statsCalculator;
    private final CostCalculator costCalculator;

    @Inject
    public StoppedClock(SessionPropertyManager properties, StatsCalculator statsCalculator, CostCalculator costCalculator)
    {
        this.properties = properties;
        this.statsCalculator = statsCalculator;
        this.costCalculator = costCalculator;
    }

    /**
     * Whether the plan's rows can differ between time zones.
     */
    static boolean readsZone(PlanNode plan)
    {
        return extractExpressions(plan).stream().flatMap(IrUtils::preOrder).anyMatch(part -> switch (part) {
            case Cast cast -> CastTraits.dependencies(cast.expression().type(), cast.type()).stream().anyMatch(StoppedClock::canBeZone);
            // A JSON path can parse a time, and a cast can be tried
            case Call call -> builtinName(call).startsWith("$json") || builtinName(call).equals("$try_cast")
                    || FunctionTraits.dependencies(invocation(call)).stream().anyMatch(StoppedClock::canBeZone);
            default -> false;
        });
    }

    Planning at(Planning planning, Reply.Clock clock)
    {
        Session query = planning.session();
        Session session = Session.builder(properties)
                .setQueryId(query.getQueryId())
                .setTransactionId(query.getRequiredTransactionId())
                .setIdentity(query.getIdentity())
                .setOriginalIdentity(query.getOriginalIdentity())
                .setPath(query.getPath())
                .setLocale(query.getLocale())
                .setTimeZoneKey(getTimeZoneKey(clock.timeZone()))
                .setStart(clock.start())
                .build();
        return new Planning(planning.plannerContext(), session, planning.symbols(), planning.ids(), planning.deadline());
    }

    /**
     * The plan with what the clock says in the session in place of each call of it.
     *
     * @throws Rejection if some call is out of reach
     */
    PlanNode stop(Planning planning, PlanNode plan)
    {
        ExpressionRewriteRuleSet rules = new ExpressionRewriteRuleSet((expression, _) -> stop(planning, expression));
        PlanNode stopped = new IterativeOptimizer(
                "StopClock",
                planning.plannerContext(),
                new RuleStatsRecorder(),
                statsCalculator,
                costCalculator,
                rules.rules())
                .optimize(plan, SqlPlanner.context(planning));
        if (extractExpressions(stopped).stream().anyMatch(StoppedClock::readsClock)) {
            throw UNTRACKED.because("The view reads the clock in the condition of a lateral join. Read it in WHERE");
        }
        return stopped;
    }

    // A column without a zone is compared with now() through a cast, which would tie the view to this zone
    private static Expression stop(Planning planning, Expression expression)
    {
        if (!readsClock(expression)) {
            return expression;
        }
        Expression stopped = Expressions.replace(expression, part -> isClock(part) ? Optional.of(valueOf(planning, part)) : Optional.empty());
        return withoutCasts(planning, simplify(planning, stopped));
    }

    private static Expression valueOf(Planning planning, Expression clock)
    {
        return new Constant(clock.type(), planning.plannerContext().getExpressionEvaluator().evaluate(clock, planning.session(), Map.of()));
    }

    private static boolean readsClock(Expression expression)
    {
        return preOrder(expression).anyMatch(StoppedClock::isClock);
    }

    private static boolean isClock(Expression expression)
    {
        return expression instanceof Call call && FunctionTraits.dependencies(invocation(call)).contains(Dependency.CLOCK);
    }

    private static boolean canBeZone(Dependency dependency)
    {
        return dependency == Dependency.TIME_ZONE || dependency == Dependency.ANYTHING;
    }
}
