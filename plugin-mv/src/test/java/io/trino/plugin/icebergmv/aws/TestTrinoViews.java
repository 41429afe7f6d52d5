package io.trino.plugin.icebergmv.aws;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.testing.TestingAccessControlManager.TestingPrivilegeType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.testing.TestingAccessControlManager.privilege;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Views that Trino's own Iceberg connector made.
 */
final class TestTrinoViews
{
    private static final String QUERY = Sales.QUERY.replace("sales", "lake.${schema}.sales");
    private static final String REPORT = "SELECT %s FROM system.%s WHERE schema_name = '${schema}'";

    private final AwsServer aws = AwsServer.get();
    private final Lake lake = aws.newLake();

    @Test
    void testEveryStatementStillWorks()
    {
        lake.run(Sales.TABLE, "CREATE MATERIALIZED VIEW iceberg.${schema}.mv WHEN STALE FAIL AS " + QUERY);
        lake.assertRows(REPORT.formatted("view_name, origin, freshness, owner, row_count, error", "mv_freshness"), "mv, TRINO, STALE, admin, null, null");
        lake.run("REFRESH MATERIALIZED VIEW mv");
        lake.assertSameRows("TABLE mv", QUERY);
        lake.assertRows(REPORT.formatted("freshness, row_count, last_refresh_time IS NOT NULL", "mv_freshness") + " AND view_name = 'mv'", "FRESH, 2, true");

        lake.run("INSERT INTO sales VALUES (6, 'c', 1)");
        lake.assertRows(REPORT.formatted("freshness, stale_since IS NOT NULL", "mv_freshness"), "STALE, true");
        lake.assertRows("SELECT freshness FROM system.metadata.materialized_views WHERE catalog_name = 'lake' AND schema_name = '${schema}'", "STALE");
        lake.assertRows(REPORT.formatted("source_name, changed, pending_added_rows", "mv_sources"), "sales, true, 1");
        lake.assertRows(REPORT.formatted("fix", "mv_insights"), "CALL system.convert_materialized_view('%s', 'mv')".formatted(lake.schema()));
        lake.assertRows(REPORT.formatted("state", "mv_refresh_history"));

        lake.run(
                "COMMENT ON COLUMN mv.shop IS 'Where'",
                "ALTER MATERIALIZED VIEW mv RENAME TO moved",
                "REFRESH MATERIALIZED VIEW moved",
                "CREATE MATERIALIZED VIEW IF NOT EXISTS moved AS SELECT 1 AS x");
        lake.assertSameRows("TABLE iceberg.${schema}.moved", QUERY);
        lake.assertRows("SELECT sum(record_count) FROM \"moved$files\"", "3");
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW moved")).contains("HAVING");
        lake.assertRows(REPORT.formatted("view_name", "mv_freshness"), "moved");
        lake.assertFails("ALTER MATERIALIZED VIEW moved SET PROPERTIES target_lag = '1m'").hasMessageContaining("convert_materialized_view");
        lake.assertFails("INSERT INTO moved TABLE moved").hasMessageContaining("materialized view");
        lake.run("DROP MATERIALIZED VIEW moved");
        lake.assertRows(REPORT.formatted("view_name", "mv_freshness"));
    }

    @Test
    void testOverAndUnderThisConnectorsViews()
    {
        lake.run(Sales.TABLE);
        String zoned = "SELECT id, from_unixtime(id, 'Asia/Tokyo') AS time FROM sales";
        lake.createView("own", "", zoned);
        lake.run(
                "CREATE MATERIALIZED VIEW iceberg.${schema}.theirs AS SELECT * FROM lake.${schema}.own",
                "REFRESH MATERIALIZED VIEW theirs",
                "REFRESH MATERIALIZED VIEW theirs");
        lake.assertSameRows("TABLE theirs", zoned);
        assertThat(lake.freshness("theirs")).isEqualTo("UNKNOWN");
        lake.createView("top", "", "SELECT count(*) AS n FROM theirs").refreshFully("FOREIGN_SOURCE");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void testConversionKeepsTheView(boolean hiddenStorage)
    {
        String stock = hiddenStorage
                ? "iceberg"
                : aws.catalog("with_storage_tables", "iceberg", () -> aws.onGlue(Map.of("iceberg.materialized-views.hide-storage-table", "false")));
        assertConverts(lake, stock);
        assertThat(aws.glue.data().table(lake.schema(), "mv").toString()).contains("EXTERNAL_TABLE", "\"Owner\":\"alice\"").doesNotContain("presto_view", "ViewOriginalText");
    }

    @Test
    void testConversionInTheEmbeddedCatalog()
    {
        assertConverts(Lake.incremental(), "stock");
    }

    @Test
    void testConversionNeedsTheRightsToDropAndCreate()
    {
        lake.run(Sales.TABLE, "CREATE MATERIALIZED VIEW iceberg.${schema}.mv AS " + QUERY);
        for (TestingPrivilegeType right : List.of(TestingPrivilegeType.DROP_MATERIALIZED_VIEW, TestingPrivilegeType.CREATE_MATERIALIZED_VIEW)) {
            String user = "user_" + randomNameSuffix();
            aws.runner.getAccessControl().deny(privilege(user, "mv", right));
            lake.setUser(user);
            lake.assertFails("CALL system.convert_materialized_view('${schema}', 'mv')").hasMessageContaining("Access Denied");
        }
        lake.setUser("admin");
        lake.assertFails("CALL system.convert_materialized_view('${schema}', 'sales')").hasMessageContaining("is not a materialized view that Trino's own");
        lake.assertFails("CALL system.convert_materialized_view('${schema}', 'missing')").hasMessageContaining("not found");
        lake.assertFails("CALL system.convert_materialized_view('${schema}', NULL)").hasMessageContaining("view_name cannot be null");
        aws.glue.data().editTable(lake.schema(), "mv", entry -> entry.without("Owner"));
        lake.assertFails("CALL system.convert_materialized_view('${schema}', 'mv')").hasMessageContaining("has no owner");
        lake.assertRows(REPORT.formatted("origin", "mv_freshness"), "TRINO");
    }

    @Test
    void testConversionIsOneConditionalStep()
    {
        lake.run(Sales.TABLE, "CREATE MATERIALIZED VIEW iceberg.${schema}.raced AS " + QUERY);
        aws.glue.injectOnce(
                callTo("UpdateTable", "raced"),
                GlueFault.before(() -> lake.run("CREATE OR REPLACE MATERIALIZED VIEW iceberg.${schema}.raced AS SELECT 1 AS x")));
        lake.assertFails("CALL system.convert_materialized_view('${schema}', 'raced')").hasMessageContaining("concurrent");

        aws.glue.injectOnce(callTo("UpdateTable", "raced"), GlueFault.applyThenFail(GlueError.timedOut()));
        lake.run("CALL system.convert_materialized_view('${schema}', 'raced')");
        lake.view("raced", "SELECT 1").refreshFully("FIRST_REFRESH");
    }

    @Test
    void testReplaceHasNoMomentWithoutTheView()
    {
        lake.run(Sales.TABLE, "CREATE MATERIALIZED VIEW iceberg.${schema}.mv AS SELECT 1 AS x");
        lake.assertFails("CREATE OR REPLACE MATERIALIZED VIEW mv WITH (partitioning = ARRAY['missing']) AS " + QUERY).hasMessageContaining("missing");
        lake.assertRows("TABLE mv", "1");
        assertThat(aws.glueCalls(lake.schema(), () -> lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv AS " + QUERY))).contains("UpdateTable").doesNotContain("DeleteTable");
        lake.view("mv", QUERY).refreshFully("FIRST_REFRESH");
    }

    @Test
    void testGoingBack()
    {
        lake.run(Sales.TABLE);
        lake.createView("mv", "partitioning = ARRAY['shop']", QUERY);
        String statement = (String) lake.value("SHOW CREATE MATERIALIZED VIEW mv");
        lake.run("DROP MATERIALIZED VIEW mv", statement.replaceFirst("VIEW lake", "VIEW iceberg"), "REFRESH MATERIALIZED VIEW iceberg.${schema}.mv");
        lake.assertSameRows("TABLE iceberg.${schema}.mv", QUERY);
    }

    private static void assertConverts(Lake lake, String stock)
    {
        lake.run(Sales.TABLE);
        lake.setUser("alice");
        lake.run(
                "CREATE MATERIALIZED VIEW %s.${schema}.mv GRACE PERIOD INTERVAL '1' HOUR COMMENT 'Takings' WITH (partitioning = ARRAY['shop'], sorted_by = ARRAY['top'], format = 'ORC') AS %s".formatted(stock, QUERY),
                "COMMENT ON COLUMN mv.top IS 'Largest'",
                "REFRESH MATERIALIZED VIEW mv");
        lake.assertRows(REPORT.formatted("origin, freshness", "mv_freshness"), "TRINO, FRESH");
        // It loses the place of its storage table, and gains every view's limit on metadata files
        String before = ((String) lake.value("SHOW CREATE MATERIALIZED VIEW mv"))
                .replaceAll(",\\s+storage_schema = '\\w+'", "")
                .replace("format = ", "delete_after_commit_enabled = true,\n   format = ")
                .replace("partitioning = ", "max_previous_versions = 30,\n   partitioning = ");

        lake.setUser("bob");
        lake.run("CALL system.convert_materialized_view(schema_name => '${schema}', view_name => 'MV')");
        assertThat(lake.value("SHOW CREATE MATERIALIZED VIEW mv")).isEqualTo(before);
        lake.assertRows(REPORT.formatted("origin, freshness, owner", "mv_freshness"), "NATIVE, STALE, alice");
        lake.assertRows("SHOW TABLES", "mv", "sales");
        lake.assertSameRows("TABLE mv", QUERY);
        lake.assertFails("CALL system.convert_materialized_view('${schema}', 'mv')").hasMessageContaining("is not a materialized view that Trino's own");

        lake.setUser("alice");
        Lake.View view = lake.view("mv", QUERY);
        view.refreshFully("FIRST_REFRESH");
        Sales.changeAndRefresh(lake, view);
        assertThat(lake.value("SHOW CREATE MATERIALIZED VIEW mv")).isEqualTo(before);
        lake.assertRows("SELECT comment FROM information_schema.columns WHERE table_schema = '${schema}' AND column_name = 'top'", "Largest");
    }
}
