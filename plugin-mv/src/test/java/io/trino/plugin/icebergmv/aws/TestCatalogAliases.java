package io.trino.plugin.icebergmv.aws;

import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.spi.security.ViewExpression;
import io.trino.testing.TestingAccessControlManager.TestingPrivilegeType;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.testing.TestingAccessControlManager.privilege;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static org.assertj.core.api.Assertions.assertThat;

final class TestCatalogAliases
{
    private static final String QUERY = Sales.QUERY.replace("sales", "iceberg.${schema}.sales");

    private final AwsServer aws = AwsServer.get();
    private final Lake lake = aws.newLake();

    @Test
    void testFreshnessAndIncrementalRefresh()
    {
        lake.run(Sales.TABLE);
        Lake.View view = lake.createView(QUERY);
        view.assertFresh();
        view.refresh(NO_OP);
        Sales.changeAndRefresh(lake, view);
        lake.assertRows("SELECT source_catalog, source_name, changed FROM system.mv_sources WHERE schema_name = '${schema}'", "iceberg, sales, false");
    }

    @Test
    void testBothNamesAndALogicalView()
    {
        lake.run(Sales.TABLE, "CREATE VIEW iceberg.${schema}.large AS SELECT * FROM iceberg.${schema}.sales WHERE amount > 10");
        Lake.View view = lake.createView("SELECT a.shop, count(*) AS pairs FROM sales a JOIN iceberg.${schema}.large b ON a.shop = b.shop GROUP BY a.shop");
        Sales.changeAndRefresh(lake, view);
        lake.run("CREATE OR REPLACE VIEW large AS SELECT * FROM sales");
        view.assertStale("redefined");
    }

    @Test
    void testAnotherTableOfTheSameNameIsNotTracked()
    {
        aws.catalog("elsewhere", "iceberg", () -> aws.onGlue(Map.of("hive.metastore.glue.catalogid", AwsServer.OTHER_ACCOUNT)));
        lake.run(
                Sales.TABLE,
                "CREATE SCHEMA elsewhere.${schema}",
                "CREATE TABLE elsewhere.${schema}.sales AS SELECT id, shop, amount + 1 AS amount FROM sales");
        Lake.View view = lake.createView(QUERY.replace("iceberg", "elsewhere"));
        assertThat(lake.freshness("mv")).isEqualTo("UNKNOWN");
        view.refreshFully("FOREIGN_SOURCE");

        // The same table for a while, until the other catalog's entry is given to another
        String location = aws.glue.data().table(lake.schema(), "sales").at("/Parameters/metadata_location").asText();
        aws.glue.data().editTable(AwsServer.OTHER_ACCOUNT, lake.schema(), "sales", entry -> {
            entry.withObjectProperty("Parameters").put("metadata_location", location);
            return entry;
        });
        view.refreshFully("SOURCE_REPLACED");
        view.assertFresh();
        lake.run("INSERT INTO elsewhere.${schema}.sales VALUES (9, 'a', 1)");
        assertThat(lake.freshness("mv")).isEqualTo("UNKNOWN");
        view.refreshFully("FOREIGN_SOURCE");
    }

    @Test
    void testCommitBetweenTheTwoCatalogsLoads()
    {
        lake.run("CREATE TABLE racing AS SELECT 1 AS id", "CREATE MATERIALIZED VIEW mv AS SELECT id FROM iceberg.${schema}.racing");
        aws.glue.injectOnce(callTo("GetTable", "racing"), GlueFault.after(() -> lake.run("INSERT INTO racing VALUES 2")));
        lake.run("REFRESH MATERIALIZED VIEW mv");
        lake.assertRows("TABLE iceberg.${schema}.mv", "1");
        Lake.View view = lake.view("mv", "TABLE racing");
        view.assertStale("has changed");
        view.refresh(APPEND_ONLY);
    }

    @Test
    void testGraphReadsAnAliasAtItsMoment()
    {
        lake.run(
                "CREATE TABLE moving AS SELECT 1 AS id",
                "CREATE MATERIALIZED VIEW low AS SELECT id FROM moving",
                "CREATE MATERIALIZED VIEW high AS SELECT id FROM low UNION ALL SELECT id FROM iceberg.${schema}.moving",
                "CREATE MATERIALIZED VIEW whole WITH (refresh_policy = 'FULL') AS SELECT id FROM low UNION ALL SELECT id FROM iceberg.${schema}.moving");
        aws.glue.injectOnce(callTo("UpdateTable", "low"), GlueFault.after(() -> lake.run("INSERT INTO moving VALUES 2")));
        lake.run("CALL system.refresh_materialized_views('${schema}')");
        lake.assertRows("TABLE high UNION ALL TABLE whole", "1", "1", "1", "1");
        lake.run("REFRESH MATERIALIZED VIEW low");
        lake.view("high", "TABLE moving UNION ALL TABLE moving").refresh(APPEND_ONLY);
    }

    @Test
    void testAccessRulesOfBothCatalogsApply()
    {
        for (String catalog : List.of("iceberg", "lake")) {
            Lake filtered = aws.newLake();
            String owner = "owner_" + randomNameSuffix();
            filtered.run(Sales.TABLE);
            filtered.setUser(owner);
            Lake.View view = filtered.createView(QUERY);
            aws.runner.getAccessControl().rowFilter(
                    new QualifiedObjectName(catalog, filtered.schema(), "sales"),
                    owner,
                    ViewExpression.builder().expression("shop <> 'a'").build());
            filtered.as("admin").run("INSERT INTO sales VALUES (6, 'a', 1), (7, 'c', 1)");
            view.refreshFully("ACCESS_POLICY");
            filtered.assertRows("SELECT count(*) FROM mv WHERE shop = 'a'", catalog.equals("lake") ? "1" : "0");
        }
    }

    @Test
    void testOwnerWhoLosesTheAliasCannotRefresh()
    {
        String owner = "owner_" + randomNameSuffix();
        lake.run(Sales.TABLE);
        lake.setUser(owner);
        lake.createView(QUERY);
        lake.run("INSERT INTO sales VALUES (6, 'a', 1)");
        aws.runner.getAccessControl().deny(privilege(owner, "sales", TestingPrivilegeType.SELECT_COLUMN));
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("Access Denied").hasMessageContaining("iceberg.");
    }
}
