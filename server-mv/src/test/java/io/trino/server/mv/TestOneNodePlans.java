package io.trino.server.mv;

import com.google.inject.Binder;
import io.airlift.configuration.ConfigurationAwareModule;
import io.airlift.configuration.ConfigurationFactory;
import io.trino.execution.QueryInfo;
import io.trino.execution.StageInfo;
import io.trino.execution.StagesInfo;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.testing.DistributedQueryRunner;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import java.util.List;
import java.util.Map;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * On two workers and a coordinator that runs no tasks, where a plan for one node gives wrong rows if it is spread.
 * The time limit is below the minute for which a scan waits for keys that never come.
 */
@Timeout(55)
final class TestOneNodePlans
{
    private static final String TOTALS = "SELECT region, count(*) AS sales, sum(amount) AS total FROM sales JOIN shops USING (shop) GROUP BY region";

    private static DistributedQueryRunner cluster;

    private final Lake lake = new Lake(cluster);

    @BeforeAll
    static void start()
            throws Exception
    {
        cluster = LakeQueryRunner.builder()
                .setAdditionalModule(new OnEachNode())
                .setWorkerCount(2)
                .setCoordinatorProperties(Map.of("node-scheduler.include-coordinator", "false"))
                .build();
    }

    @AfterAll
    static void stop()
    {
        cluster.close();
    }

    TestOneNodePlans()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.set("query_rewrite", "false");
        lake.setSystemProperty("task_concurrency", "2");
    }

    @Test
    void testSmallRefreshHasTwoStagesAndReadsWhatItsKeysName()
    {
        createTables(10);
        create("totals", TOTALS);
        assertThat(stages(refresh("totals", TOTALS, "NO_OP"))).hasSize(1);

        lake.run("INSERT INTO shops VALUES (3, 'new')", "INSERT INTO sales VALUES (4, 5), (7, 1)");
        QueryInfo refresh = refresh("totals", TOTALS, "GROUP_AGGREGATE");
        assertOnOneWorker(refresh, 2);
        // A tenth of the sales, with the shops, the changes and the view
        assertThat(refresh.getQueryStats().getPhysicalInputPositions()).isLessThan(13_000);

        lake.run("INSERT INTO sales VALUES (4, 5)");
        lake.set("one_node_plans_enabled", "false");
        assertSpread(refresh("totals", TOTALS, "GROUP_AGGREGATE"));
    }

    @Test
    void testManyKeysAndManyFilesGetStages()
    {
        createTables(80);
        // In a smaller table, so many keys would cost more than they save, and be dropped
        lake.run("INSERT INTO sales SELECT 79, n FROM " + numbers(600));
        create("totals", TOTALS);
        lake.run("INSERT INTO shops VALUES (3, 'new')");
        QueryInfo fewKeys = refresh("totals", TOTALS, "GROUP_AGGREGATE");
        assertOnOneWorker(fewKeys, 3);
        assertThat(fewKeys.getQueryStats().getPhysicalInputPositions()).isLessThan(2_000);

        // Proving the join would read the new keys again
        lake.run("ALTER MATERIALIZED VIEW totals SET PROPERTIES query_rewrite = false");
        lake.run("INSERT INTO shops SELECT 1000 + n, 'far' FROM %s UNION ALL VALUES (5, 'near')".formatted(numbers(22)));
        QueryInfo manyKeys = refresh("totals", TOTALS, "GROUP_AGGREGATE");
        assertOnOneWorker(manyKeys, 4);
        assertThat(manyKeys.getQueryStats().getPhysicalInputPositions()).isLessThan(25_000);
    }

    @Test
    void testGrandTotalsAndOrder()
    {
        createTables(10);
        String rollup = "SELECT shop, count(*) AS sales, max(amount) AS most FROM sales GROUP BY ROLLUP (shop)";
        String total = "SELECT count(*) AS sales, sum(amount) AS total FROM sales CROSS JOIN (VALUES 1, 2) AS twice(n)";
        create("rollup_of_sales", rollup);
        create("total", total);
        lake.run("INSERT INTO sales VALUES (4, 5), (70, 1)");
        assertOnOneWorker(refresh("rollup_of_sales", rollup, "GROUP_AGGREGATE"), 2);
        assertOnOneWorker(refresh("total", total, "GROUP_AGGREGATE"), 2);

        String ordered = "SELECT shop, n FROM rollup_of_sales CROSS JOIN UNNEST(sequence(1, 2000)) AS t(n) WHERE shop IS NOT NULL ORDER BY n DESC, shop";
        assertOnOneWorker(run(ordered), 1);
        List<?> rows = lake.query(ordered).getMaterializedRows();
        lake.set("one_node_plans_enabled", "false");
        assertThat(rows).isEqualTo(lake.query(ordered).getMaterializedRows());
    }

    @Test
    void testStaleReadButNoPlainQuery()
    {
        createTables(10);
        create("totals", TOTALS);
        lake.run("INSERT INTO sales VALUES (4, 5)");
        assertSpread(run(TOTALS));
        List<?> expected = lake.query(TOTALS + " ORDER BY 1").getMaterializedRows();

        lake.set("query_rewrite", "true");
        lake.set("query_rewrite_when_stale", "ALWAYS");
        assertOnOneWorker(run(TOTALS), 1);
        assertThat(lake.query(TOTALS + " ORDER BY 1").getMaterializedRows()).isEqualTo(expected);
    }

    @Test
    void testJoinThatMultipliesRowsIsSpread()
    {
        lake.run("CREATE TABLE numbers AS SELECT n FROM " + numbers(5));
        create("copy", "TABLE numbers");
        assertOnOneWorker(run("SELECT a.n, count(*) FROM copy a JOIN copy b ON a.n = b.n GROUP BY a.n"), 1);
        assertSpread(run("SELECT a.n, count(*) FROM copy a JOIN copy b ON a.n > b.n + 4990 GROUP BY a.n"));
    }

    @Test
    void testLargeRetriedOrFailedRefreshIsSpread()
    {
        createTables(2);
        create("totals", TOTALS);
        lake.run("INSERT INTO sales SELECT 1, 1 FROM " + numbers(1100));
        assertSpread(refresh("totals", TOTALS, "GROUP_AGGREGATE"));

        lake.run("INSERT INTO sales VALUES (1, 5)");
        lake.setSystemProperty("retry_policy", "QUERY");
        assertSpread(refresh("totals", TOTALS, "GROUP_AGGREGATE"));
        lake.setSystemProperty("retry_policy", "NONE");

        lake.run("INSERT INTO sales VALUES (1, 5)");
        lake.set("refresh_policy", "INCREMENTAL_STRICT");
        Lake cramped = lake.on(cluster);
        cramped.setSystemProperty("query_max_memory_per_node", "1kB");
        cramped.assertFails("REFRESH MATERIALIZED VIEW totals").hasMessageContaining("per-node memory limit");
        assertSpread(refresh("totals", TOTALS, "GROUP_AGGREGATE"));
        lake.run("INSERT INTO sales VALUES (1, 5)");
        assertSpread(refresh("totals", TOTALS, "GROUP_AGGREGATE"));
    }

    private void createTables(int shops)
    {
        lake.run(
                "CREATE TABLE shops AS SELECT n AS shop, CAST(n %% 3 AS varchar) AS region FROM UNNEST(sequence(0, %s)) AS t(n)".formatted(shops - 1),
                "CREATE TABLE sales WITH (partitioning = ARRAY['shop']) AS SELECT n %% %s AS shop, n AS amount FROM %s".formatted(shops, numbers(120)));
    }

    private static String numbers(int thousands)
    {
        return "(SELECT a * 1000 + b AS n FROM UNNEST(sequence(0, %s)) AS a(a), UNNEST(sequence(0, 999)) AS b(b))".formatted(thousands - 1);
    }

    private void create(String view, String query)
    {
        lake.run("CREATE MATERIALIZED VIEW %s AS %s".formatted(view, query), "REFRESH MATERIALIZED VIEW " + view);
    }

    private QueryInfo refresh(String view, String query, String technique)
    {
        QueryInfo refresh = run("REFRESH MATERIALIZED VIEW " + view);
        lake.assertRows(
                "SELECT technique FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND query_id = '%s'".formatted(refresh.getQueryId()),
                technique);
        assertThat(lake.query("TABLE " + view).getMaterializedRows()).containsExactlyInAnyOrderElementsOf(lake.query(query).getMaterializedRows());
        return refresh;
    }

    private QueryInfo run(String sql)
    {
        return cluster.getCoordinator().getQueryManager().getFullQueryInfo(cluster.executeWithPlan(lake.session(), sql).queryId());
    }

    private static void assertOnOneWorker(QueryInfo query, int stages)
    {
        assertThat(stages(query)).hasSize(stages);
        assertThat(workers(query)).hasSize(1).doesNotContain(cluster.getCoordinator().getCurrentNode().getNodeIdentifier());
    }

    private static void assertSpread(QueryInfo query)
    {
        assertThat(workers(query)).hasSize(2);
    }

    private static List<String> workers(QueryInfo query)
    {
        return stages(query).stream()
                .filter(stage -> !stage.coordinatorOnly())
                .flatMap(stage -> stage.tasks().stream())
                .map(task -> task.taskStatus().nodeId())
                .distinct()
                .toList();
    }

    private static List<StageInfo> stages(QueryInfo query)
    {
        return StagesInfo.getAllStages(query.getStages());
    }

    // A module of Airlift's can serve only one node
    private static final class OnEachNode
            implements ConfigurationAwareModule
    {
        private ExtensionModule extension = new ExtensionModule();

        @Override
        public void setConfigurationFactory(ConfigurationFactory configuration)
        {
            extension = new ExtensionModule();
            extension.setConfigurationFactory(configuration);
        }

        @Override
        public void configure(Binder binder)
        {
            binder.install(extension);
        }
    }
}
