package io.trino.plugin.icebergmv.aws;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.testing.assertions.Assert.assertEventually;
import static org.assertj.core.api.Assertions.assertThat;

final class TestRestCatalog
{
    private static final AwsServer AWS = AwsServer.get();
    private static final RestCatalogServer REST = new RestCatalogServer(AWS.s3, false);

    private final Lake lake = AWS.newLake(AWS.catalog("rest", "iceberg_mv", REST::catalogProperties));

    @Test
    void testLifeOfAView()
    {
        String location = assertLifeOfAView(lake);
        assertThat(AWS.s3.requests(location)).anyMatch(request -> request.path().endsWith(".stats"));
    }

    @Test
    void testLocationsThatTheCatalogAssigns()
    {
        String catalog = AWS.catalog("table_buckets", "iceberg_mv", () -> new RestCatalogServer(AWS.s3, true).catalogProperties());
        String location = assertLifeOfAView(AWS.newLake(catalog));
        assertThat(location).endsWith("--table-s3");
        assertThat(AWS.s3.requests(location)).isNotEmpty().noneMatch(request -> request.operation().equals("LIST") || request.path().endsWith(".stats"));
    }

    @Test
    void testSchedule()
    {
        lake.run(Sales.TABLE);
        lake.createView("mv", "refresh_policy = 'INCREMENTAL'", Sales.QUERY);
        lake.run("INSERT INTO sales VALUES (6, 'c', 1)", "ALTER MATERIALIZED VIEW mv SET PROPERTIES target_lag = '1s'");
        assertEventually(() -> lake.assertRows(
                "SELECT state, technique FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND trigger = 'SCHEDULE'",
                "SUCCEEDED, GROUP_AGGREGATE"));
        lake.assertSameRows("TABLE mv", Sales.QUERY);
        lake.run("DROP MATERIALIZED VIEW mv");
    }

    @Test
    void testOfTwoRefreshesAtOnceOneCommits()
    {
        lake.run(Sales.TABLE);
        Lake.View view = lake.createView(Sales.QUERY);
        lake.run("INSERT INTO sales VALUES (6, 'a', 1)");
        REST.beforeNextCommit(lake.schema(), "mv", () -> lake.run("REFRESH MATERIALIZED VIEW mv"));
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("concurrent refresh");
        view.refresh(NO_OP);
    }

    @Test
    void testCommitsOfPropertiesAloneDoNotOverwriteEachOther()
    {
        lake.run(Sales.TABLE);
        lake.createView(Sales.QUERY);
        REST.beforeNextCommit(lake.schema(), "mv", () -> lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv AS SELECT 1 AS x"));
        lake.assertFails("ALTER MATERIALIZED VIEW mv SET PROPERTIES query_rewrite = false").hasMessageContaining("concurrent");
        lake.assertRows("TABLE mv", "1");

        REST.beforeNextCommit(lake.schema(), "mv", () -> lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv AS SELECT 2 AS x"));
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("replaced");
        lake.view("mv", "SELECT 2").refreshFully("FIRST_REFRESH");
    }

    @Test
    void testManyIdleRefreshesLeaveTheViewFresh()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS x");
        Lake.View view = lake.createView("TABLE t");
        for (int refresh = 0; refresh < 45; refresh++) {
            lake.run("REFRESH MATERIALIZED VIEW mv");
        }
        view.refresh(NO_OP);
        lake.assertRows("SELECT DISTINCT is_current_ancestor FROM (SELECT * FROM \"mv$history\" ORDER BY made_current_at DESC LIMIT 5)", "true");
        assertThat((Long) lake.value("SELECT count(*) FROM \"mv$snapshots\"")).isLessThan(45);
    }

    private static String assertLifeOfAView(Lake lake)
    {
        lake.run(Sales.TABLE);
        Lake.View view = lake.createView("mv", "partitioning = ARRAY['shop']", Sales.QUERY);
        view.refresh(NO_OP);
        Sales.changeAndRefresh(lake, view);
        lake.run(
                "COMMENT ON COLUMN mv.top IS 'Largest'",
                "ALTER MATERIALIZED VIEW mv SET PROPERTIES query_rewrite = false, format = 'ORC'",
                "ALTER MATERIALIZED VIEW mv RENAME TO moved");
        view = lake.view("moved", Sales.QUERY);
        view.assertFresh();
        Sales.changeAndRefresh(lake, view);
        lake.assertRows("SELECT view_name, count(*) FROM system.mv_refresh_history WHERE schema_name = '${schema}' GROUP BY 1", "moved, 4");
        lake.assertFails("DELETE FROM moved").hasMessageContaining("materialized view");

        String query = "SELECT amount, count(*) AS n FROM large GROUP BY amount";
        lake.run("CREATE VIEW large AS SELECT * FROM sales WHERE amount > 5", "CREATE OR REPLACE MATERIALIZED VIEW moved AS " + query);
        view = lake.view("moved", query);
        view.refreshFully("FIRST_REFRESH");
        Sales.changeAndRefresh(lake, view);
        lake.assertRows(
                "SELECT table_name, count(*) FROM information_schema.columns WHERE table_schema = '${schema}' GROUP BY 1",
                "sales, 3",
                "large, 3",
                "moved, 2");

        String statement = (String) lake.value("SHOW CREATE MATERIALIZED VIEW moved");
        String location = statement.replaceAll("(?s).*location = '(.*?)'.*", "$1");
        lake.run(statement.replace("CREATE", "CREATE OR REPLACE"), "DROP MATERIALIZED VIEW moved");
        lake.assertRows("SHOW TABLES", "sales", "large");
        return location;
    }
}
