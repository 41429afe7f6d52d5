package io.trino.plugin.icebergmv.dropin;

import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.testing.BaseConnectorTest;
import io.trino.testing.QueryRunner;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

import static io.trino.plugin.icebergmv.dropin.StandardTables.withStandardTables;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.onGlue;
import static org.junit.jupiter.api.extension.ConditionEvaluationResult.disabled;
import static org.junit.jupiter.api.extension.ConditionEvaluationResult.enabled;

/**
 * The tests of materialized views that Trino holds every connector to.
 */
@ExtendWith(TestMaterializedViewConnectorTest.OnlyMaterializedViews.class)
final class TestMaterializedViewConnectorTest
        extends BaseConnectorTest
{
    @Override
    protected QueryRunner createQueryRunner()
            throws Exception
    {
        return withStandardTables(onGlue(new GlueStandIn()).build());
    }

    static final class OnlyMaterializedViews
            implements ExecutionCondition
    {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context)
        {
            return context.getTestMethod().filter(method -> !method.getName().contains("MaterializedView")).isPresent()
                    ? disabled("It tests tables, which Trino's own code serves")
                    : enabled("It tests materialized views");
        }
    }
}
