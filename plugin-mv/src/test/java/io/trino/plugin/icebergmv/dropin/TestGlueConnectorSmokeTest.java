package io.trino.plugin.icebergmv.dropin;

import io.trino.Session;
import io.trino.execution.FailureInjector;
import io.trino.execution.StageInfo;
import io.trino.execution.TestingFailureInjectionConfig;
import io.trino.execution.TestingFailureInjector;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.server.BasicQueryInfo;
import io.trino.testing.BaseConnectorSmokeTest;
import io.trino.testing.QueryRunner;
import org.junit.jupiter.api.Test;

import java.util.Optional;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static io.trino.execution.FailureInjector.InjectedFailureType.TASK_FAILURE;
import static io.trino.plugin.icebergmv.dropin.StandardTables.withStandardTables;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.onGlue;
import static io.trino.spi.ErrorType.INTERNAL_ERROR;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * On a cluster whose coordinator does no work, and which lacks Trino's own Iceberg plugin.
 */
final class TestGlueConnectorSmokeTest
        extends BaseConnectorSmokeTest
{
    private static final int STAGES_TO_FAIL = 4;

    @Override
    protected QueryRunner createQueryRunner()
            throws Exception
    {
        return withStandardTables(onGlue(new GlueStandIn())
                .overHttp()
                .setWorkerCount(2)
                .addCoordinatorProperty("node-scheduler.include-coordinator", "false")
                .withExchange("filesystem")
                .setAdditionalModule(binder -> {
                    configBinder(binder).bindConfig(TestingFailureInjectionConfig.class);
                    newOptionalBinder(binder, FailureInjector.class).setBinding().to(TestingFailureInjector.class).in(SINGLETON);
                })
                .build());
    }

    @Test
    @Override
    public void testShowCreateTable()
    {
        assertThat((String) computeScalar("SHOW CREATE TABLE region"))
                .startsWith("CREATE TABLE lake.test.region (\n   regionkey bigint,\n   name varchar,\n   comment varchar\n)\nWITH (")
                .contains("format = 'PARQUET'", "format_version = 2", "location = 'local:///lake/test.db/region-");
    }

    @Test
    @Override
    public void testRenameSchema()
    {
        assertQueryFails("ALTER SCHEMA test RENAME TO renamed", "renameNamespace is not supported for Iceberg Glue catalogs");
    }

    @Test
    void testRefreshOnWorkers()
    {
        try (SalesJob job = new SalesJob(getQueryRunner())) {
            job.assertRefresh("FULL_RECOMPUTE");
            job.changeSources();
            job.assertRefresh("GROUP_AGGREGATE");
            job.assertRefresh("NO_OP");
        }
    }

    @Test
    void testRefreshWithTaskRetries()
    {
        assertRefreshSurvivesFailures("TASK");
    }

    @Test
    void testRefreshWithQueryRetries()
    {
        assertRefreshSurvivesFailures("QUERY");
    }

    private void assertRefreshSurvivesFailures(String retryPolicy)
    {
        try (SalesJob job = new SalesJob(getQueryRunner())) {
            assertRefreshSurvivesFailures(job, retryPolicy, "FULL_RECOMPUTE");
            job.changeSources();
            assertRefreshSurvivesFailures(job, retryPolicy, "GROUP_AGGREGATE");
        }
    }

    private void assertRefreshSurvivesFailures(SalesJob job, String retryPolicy, String technique)
    {
        String token = job.schema() + technique;
        // Stage 0 commits, on the coordinator, and Trino never retries it
        for (int stage = 1; stage <= STAGES_TO_FAIL; stage++) {
            getQueryRunner().injectTaskFailure(token, stage, 0, 0, TASK_FAILURE, Optional.of(INTERNAL_ERROR));
        }
        job.assertRefresh(
                Session.builder(job.session())
                        .setTraceToken(Optional.of(token))
                        .setSystemProperty("retry_policy", retryPolicy)
                        .setSystemProperty("retry_initial_delay", "10ms")
                        .build(),
                technique);

        BasicQueryInfo refresh = getDistributedQueryRunner().getCoordinator().getQueryManager().getQueries().stream()
                .filter(query -> query.getSession().getTraceToken().equals(Optional.of(token)))
                .findFirst()
                .orElseThrow();
        assertThat(getDistributedQueryRunner().getCoordinator().getFullQueryInfo(refresh.getQueryId()).getStages().orElseThrow().getStages())
                .flatExtracting(StageInfo::tasks)
                .anyMatch(task -> task.taskStatus().taskId().attemptId() > 0);
    }
}
