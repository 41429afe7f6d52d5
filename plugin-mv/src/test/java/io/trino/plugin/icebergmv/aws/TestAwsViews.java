package io.trino.plugin.icebergmv.aws;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueData;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.testing.TestingAccessControlManager.TestingPrivilegeType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.testing.TestingAccessControlManager.privilege;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The views here are reconstructions from AWS's API model. AWS made none of them.
 */
final class TestAwsViews
{
    private static final String QUERY = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";
    private static final String SPARK_SQL = "SELECT `shop`, sum(amount) total FROM glue_catalog.db.sales WHERE shop <> 'it''s' GROUP BY 1";
    private static final String REPORT = "SELECT %s FROM system.%s WHERE schema_name = '${schema}'";

    private final AwsServer aws = AwsServer.get();
    private Lake lake;
    private String account;

    @BeforeEach
    void createView()
    {
        createView("lake", GlueData.DEFAULT_ACCOUNT);
    }

    @Test
    void testListedAndReadWithoutAwsColumns()
    {
        for (String tableType : List.of("EXTERNAL_TABLE", "MATERIALIZED_VIEW", "VIRTUAL_VIEW")) {
            edit(entry -> entry.put("TableType", tableType));
            lake.assertSameRows("TABLE mv", QUERY);
            lake.assertRows("SHOW TABLES", "mv", "sales");
            lake.assertRows("SELECT column_name FROM information_schema.columns WHERE table_schema = '${schema}'", "shop", "total", "id", "shop", "amount");
            lake.assertRows(
                    "SELECT name, freshness FROM system.metadata.materialized_views WHERE catalog_name = 'lake' AND schema_name = '${schema}'",
                    "mv, FRESH");
        }
        assertThat(lake.query("DESCRIBE mv").getRowCount()).isEqualTo(2);
        lake.assertFails("SELECT __ivm_count FROM mv").hasMessageContaining("cannot be resolved");
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW mv")).contains("SPARK", "glue_catalog.db.sales");
        assertThat(aws.glueCalls(lake.schema(), () -> lake.run("TABLE mv"))).containsExactly("GetTable");
        lake.createView("own", "", "SELECT sum(total) AS total FROM mv").refreshFully("FOREIGN_SOURCE");
    }

    @Test
    void testRedirectedFromTheHiveConnector()
    {
        aws.addHiveCatalog();
        lake.assertSameRows("TABLE hive.${schema}.mv", QUERY);
        lake.assertFails("SELECT * FROM mv FOR VERSION AS OF " + snapshot("mv")).hasMessageContaining("cannot be read at a version");
        lake.assertFails("SELECT * FROM hive.${schema}.mv FOR VERSION AS OF " + snapshot("mv")).hasMessageContaining("through another catalog at a version");
        lake.assertFails("DELETE FROM hive.${schema}.mv").hasMessageContaining("redirected to 'lake.");
    }

    @Test
    void testMadeByRedshift()
    {
        edit(entry -> ((ObjectNode) entry.at("/ViewDefinition/Representations/0")).put("Dialect", "REDSHIFT").put(
                "ViewOriginalText",
                "SELECT shop, sum(amount)::int8 FROM sales GROUP BY 1"));
        lake.assertSameRows("TABLE mv", QUERY);
        lake.assertRows(REPORT.formatted("origin, freshness", "mv_freshness"), "AWS, FRESH");
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW mv")).contains("REDSHIFT", "::int8");
    }

    @Test
    void testEveryWriteIsRefused()
    {
        String before = aws.glue.data().table(lake.schema(), "mv").toString();
        for (String statement : List.of(
                "INSERT INTO mv TABLE mv",
                "UPDATE mv SET total = 0",
                "DELETE FROM mv",
                "MERGE INTO mv USING sales s ON mv.shop = s.shop WHEN MATCHED THEN DELETE",
                "TRUNCATE TABLE mv",
                "ANALYZE mv",
                "DROP TABLE mv",
                "DROP MATERIALIZED VIEW mv",
                "DROP SCHEMA ${schema} CASCADE",
                "ALTER TABLE mv ADD COLUMN x int",
                "ALTER TABLE mv RENAME TO other",
                "ALTER TABLE mv EXECUTE optimize",
                "ALTER TABLE mv SET PROPERTIES format = 'ORC'",
                "ALTER MATERIALIZED VIEW mv RENAME TO other",
                "ALTER MATERIALIZED VIEW mv SET PROPERTIES format = 'ORC'",
                "COMMENT ON TABLE mv IS 'x'",
                "COMMENT ON COLUMN mv.shop IS 'x'",
                "CREATE OR REPLACE TABLE mv (x int)",
                "CREATE OR REPLACE TABLE mv AS SELECT 1 AS x",
                "CREATE OR REPLACE VIEW mv AS SELECT 1 AS x",
                "CREATE OR REPLACE MATERIALIZED VIEW mv AS SELECT 1 AS x",
                "CREATE MATERIALIZED VIEW mv AS SELECT 1 AS x",
                "CALL system.unregister_table('${schema}', 'mv')",
                "CALL system.rollback_to_snapshot('${schema}', 'mv', %s)".formatted(snapshot("mv")))) {
            lake.assertFails(statement).hasMessageFindingMatch("(?i)materialized view|does not exist");
        }
        lake.run("CREATE MATERIALIZED VIEW IF NOT EXISTS mv AS SELECT 1 AS x");
        assertThat(aws.glue.data().table(lake.schema(), "mv").toString()).isEqualTo(before);
        lake.assertSameRows("TABLE mv", QUERY);

        lake.run("DROP TABLE iceberg.${schema}.mv");
        lake.assertRows(REPORT.formatted("view_name", "mv_freshness"));
        lake.run("CREATE TABLE mv (x int)", "INSERT INTO mv VALUES 1");
    }

    @Test
    void testLocationIsNotTakenOver()
    {
        String location = aws.glue.data().table(lake.schema(), "mv").at("/StorageDescriptor/Location").asText();
        String elsewhere = aws.newLake().schema();
        lake.assertFails("CALL system.register_table('%s', 'taken', '%s')".formatted(elsewhere, location)).hasMessageContaining("a materialized view is stored there");
        lake.assertFails("CREATE OR REPLACE TABLE taken (x int) WITH (location = '%s/')".formatted(location.replace("s3:", "s3a:"))).hasMessageContaining("a materialized view is stored there");
        lake.assertSameRows("TABLE mv", QUERY);

        lake.run("CALL iceberg.system.unregister_table('${schema}', 'mv')", "CALL system.register_table('${schema}', 'taken', '%s')".formatted(location));
    }

    @Test
    void testSourceWithOtherColumns()
    {
        lake.run("ALTER TABLE sales DROP COLUMN amount", "ALTER TABLE sales ADD COLUMN amount bigint");
        assertThat(lake.freshness("mv")).isEqualTo("UNKNOWN");
    }

    @Test
    void testMetadataTablesNeedTheRightToEveryColumn()
    {
        String user = "user_" + randomNameSuffix();
        aws.runner.getAccessControl().deny(privilege(user, "mv.total", TestingPrivilegeType.SELECT_COLUMN));
        lake.as(user).assertFails("TABLE \"mv$files\"").hasMessageContaining("without the right to all of");
    }

    @Test
    void testFreshness()
    {
        lake.assertRows(
                REPORT.formatted("origin, freshness, last_refresh_technique, next_refresh_time = last_refresh_time + INTERVAL '1' HOUR, row_count, error", "mv_freshness"),
                "AWS, FRESH, INCREMENTAL, true, 3, null");
        assertFreshnessWith(view -> view.putArray("SubObjectVersionIds"), "UNKNOWN");
        assertFreshnessWith(view -> view.put("ViewVersionId", 1), "UNKNOWN");
        assertFreshnessWith(view -> view.putArray("SubObjects").add(arn("sales").replace(account, AwsServer.OTHER_ACCOUNT)), "UNKNOWN");
        assertFreshnessWith(view -> view.putArray("SubObjects").add(arn("sales").replace("us-east-1", "eu-west-1")), "UNKNOWN");
        assertFreshnessWith(view -> view.putArray("SubObjects").add(arn("sales").replace("arn:aws:", "arn:aws-cn:")), "UNKNOWN");
        assertFreshnessWith(view -> view.putArray("SubObjects").add(arn("sales").replace(":table/", ":table/s3tablescatalog/bucket/")), "UNKNOWN");
        assertFreshnessWith(
                view -> ((ObjectNode) view.at("/Representations/0")).put("ViewOriginalText", SPARK_SQL + " HAVING max(day) < current_date"),
                "UNKNOWN");
        assertFreshnessWith(view -> view.putArray("Representations"), "UNKNOWN");
        assertFreshnessWith(view -> view.putArray("SubObjects").add(arn("dropped")), "STALE");
        assertFreshnessWith(view -> {
            view.withArrayProperty("SubObjects").add(arn("in_hive_format"));
            view.withArrayProperty("SubObjectVersionIds").add(-1);
        }, "UNKNOWN");
        assertFreshnessWith(view -> ((ObjectNode) view.at("/Representations/0")).put("IsStale", true), "UNKNOWN");
        assertFreshnessWith(ObjectNode::removeAll, "UNKNOWN");

        lake.run("INSERT INTO sales VALUES (6, 'a', 1)");
        recordRefresh();
        lake.run("ALTER TABLE sales EXECUTE optimize");
        assertThat(lake.freshness("mv")).isEqualTo("FRESH");
        lake.run("INSERT INTO sales VALUES (7, 'd', 1)");
        assertThat(lake.freshness("mv")).isEqualTo("STALE");
        lake.assertRows(REPORT.formatted("source_name, changed, pending_added_rows", "mv_sources"), "sales, true, 1");
        lake.assertRows("SELECT count(*) FROM mv", "3");

        edit(entry -> entry.withObjectProperty("Parameters").put("metadata_location", "s3://lake/gone/metadata/00001-a.metadata.json"));
        lake.assertRows(REPORT.formatted("origin, error IS NOT NULL", "mv_freshness"), "AWS, true");
        lake.assertRows("SHOW TABLES", "mv", "sales");
    }

    @Test
    void testRefreshRunsGluesTaskInAnotherAccount()
    {
        createView(
                aws.catalog("shared", "iceberg_mv", () -> aws.onGlue(Map.of("hive.metastore.glue.catalogid", AwsServer.OTHER_ACCOUNT))),
                AwsServer.OTHER_ACCOUNT);
        aws.refreshTasks.onRun(lake.schema(), "mv", () -> {
            edit(entry -> entry.without("IsMaterializedView"));
            lake.run("CREATE OR REPLACE TABLE mv AS SELECT *, 1 AS __ivm_count FROM (%s)".formatted(QUERY));
            recordRefresh();
            return Optional.empty();
        });
        lake.run("INSERT INTO sales VALUES (6, 'd', 1)", "EXPLAIN REFRESH MATERIALIZED VIEW mv");
        lake.assertRows(REPORT.formatted("state", "mv_refresh_history"));
        lake.run("REFRESH MATERIALIZED VIEW mv");
        lake.assertSameRows("TABLE mv", QUERY);
        assertThat(lake.freshness("mv")).isEqualTo("FRESH");
        lake.assertRows(
                REPORT.formatted("user, trigger, state, technique", "mv_refresh_history") + " AND query_id IN (SELECT query_id FROM system.runtime.queries)",
                "admin, MANUAL, SUCCEEDED, INCREMENTAL");
    }

    @Test
    void testRunUnderWayIsWaitedOutAndNotCounted()
    {
        aws.refreshTasks.onRun(lake.schema(), "mv", Optional::empty);
        aws.refreshTasks.startScheduled(account, lake.schema(), "mv");
        lake.assertRows(REPORT.formatted("state", "mv_refresh_history"), "RUNNING");
        lake.set("refresh_policy", "FULL");
        lake.run("REFRESH MATERIALIZED VIEW mv");
        lake.assertRows(
                REPORT.formatted("trigger, state, technique", "mv_refresh_history"),
                "null, SUCCEEDED, INCREMENTAL",
                "MANUAL, SUCCEEDED, FULL_RECOMPUTE");
    }

    @Test
    void testFailedAndForbiddenRuns()
    {
        aws.refreshTasks.onRun(lake.schema(), "mv", () -> Optional.of("The definer lost a grant"));
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("FAILED: The definer lost a grant");
        aws.glue.injectOnce(
                callTo("StartMaterializedViewRefreshTaskRun").and(call -> call.request().toString().contains(lake.schema())),
                GlueFault.fail(GlueError.accessDenied()));
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("Glue did not refresh");

        String user = "user_" + randomNameSuffix();
        aws.runner.getAccessControl().deny(privilege(user, "mv", TestingPrivilegeType.REFRESH_MATERIALIZED_VIEW));
        lake.setUser(user);
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("Access Denied");
        lake.assertRows(REPORT.formatted("state, reason", "mv_refresh_history"), "FAILED, The definer lost a grant");
        aws.runner.getAccessControl().deny(privilege(user, "sales", TestingPrivilegeType.SELECT_COLUMN));
        lake.assertRows(REPORT.formatted("state, reason LIKE '%definer%'", "mv_refresh_history"), "FAILED, false");
    }

    private void createView(String catalog, String catalogId)
    {
        lake = aws.newLake(catalog);
        account = catalogId;
        lake.run(Sales.TABLE, "CREATE TABLE mv WITH (partitioning = ARRAY['__ivm_count']) AS SELECT shop, count(*) AS __ivm_count, sum(amount) AS total FROM sales GROUP BY shop");
        recordRefresh();
    }

    private void recordRefresh()
    {
        long own = snapshot("mv");
        long source = snapshot("sales");
        edit(entry -> {
            ObjectNode view = entry.put("IsMaterializedView", true).putObject("ViewDefinition");
            view.put("ViewVersionId", own).put("RefreshSeconds", 3600).put("LastRefreshType", "INCREMENTAL");
            view.putArray("Representations").addObject().put("Dialect", "SPARK").put("ViewOriginalText", SPARK_SQL);
            view.putArray("SubObjects").add(arn("sales"));
            view.putArray("SubObjectVersionIds").add(source);
        });
    }

    private void assertFreshnessWith(Consumer<ObjectNode> change, String expected)
    {
        edit(entry -> change.accept(entry.withObjectProperty("ViewDefinition")));
        assertThat(lake.freshness("mv")).isEqualTo(expected);
        lake.assertSameRows("TABLE mv", QUERY);
        recordRefresh();
    }

    private void edit(Consumer<ObjectNode> change)
    {
        aws.glue.data().editTable(account, lake.schema(), "mv", entry -> {
            change.accept(entry);
            return entry;
        });
    }

    private long snapshot(String table)
    {
        return (long) lake.value("SELECT snapshot_id FROM \"%s$refs\" WHERE name = 'main'".formatted(table));
    }

    private String arn(String table)
    {
        return "arn:aws:glue:us-east-1:%s:table/%s/%s".formatted(account, lake.schema(), table);
    }
}
