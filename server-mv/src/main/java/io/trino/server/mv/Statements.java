package io.trino.server.mv;

import io.trino.sql.analyzer.QueryExplainer;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrUtils;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.SampleNode;
import io.trino.sql.planner.plan.StatisticsWriterNode;
import io.trino.sql.planner.plan.TableExecuteNode;
import io.trino.sql.planner.plan.TableFinishNode;
import io.trino.sql.planner.plan.TableWriterNode;
import io.trino.sql.planner.plan.TableWriterNode.RefreshMaterializedViewReference;
import io.trino.sql.rewrite.ShowStatsRewrite;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NON_DETERMINISTIC;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SAMPLED;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressions;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;

/**
 * What kind of statement is being planned.
 */
final class Statements
{
    private Statements() {}

    /**
     * A refresh records what it read, and ANALYZE and OPTIMIZE work on the very files.
     */
    static boolean mustReadItsTables(PlanNode plan)
    {
        return searchFrom(plan)
                .where(node -> node instanceof StatisticsWriterNode
                        || node instanceof TableExecuteNode
                        || (node instanceof TableWriterNode writer && writer.getTarget() instanceof RefreshMaterializedViewReference))
                .matches();
    }

    static boolean writes(PlanNode plan)
    {
        return searchFrom(plan).whereIsInstanceOfAny(TableFinishNode.class).matches();
    }

    static void checkRepeatable(PlanNode plan)
    {
        if (extractExpressions(plan).stream().flatMap(IrUtils::preOrder).anyMatch(Statements::isNonDeterministic)) {
            throw NON_DETERMINISTIC.because("The query calls a function that is not deterministic");
        }
        if (searchFrom(plan).whereIsInstanceOfAny(SampleNode.class).matches()) {
            throw SAMPLED.because("The query uses TABLESAMPLE");
        }
    }

    /**
     * SHOW STATS reports what the optimized plan says of a table, which must not be a view's statistics.
     */
    static boolean isShowStats()
    {
        return isCalledBy(ShowStatsRewrite.class);
    }

    static boolean isOnlyExplained()
    {
        return isCalledBy(QueryExplainer.class);
    }

    // Trino declares TRY non-deterministic only to keep its optimizer off it
    private static boolean isNonDeterministic(Expression part)
    {
        return part instanceof Call call && !call.function().deterministic() && !builtinName(call).equals("$try");
    }

    // An optimizer is not told the statement
    private static boolean isCalledBy(Class<?> caller)
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(caller.getName())));
    }
}
