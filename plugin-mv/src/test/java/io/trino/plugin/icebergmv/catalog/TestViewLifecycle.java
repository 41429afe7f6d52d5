package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestViewLifecycle
{
    private static final String TOTALS = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";

    private final Lake lake = Lake.incremental();

    @BeforeEach
    void createSales()
    {
        lake.run(
                "CREATE TABLE sales (shop varchar, amount integer, day date)",
                "INSERT INTO sales VALUES ('a', 1, DATE '2026-01-01'), ('a', 2, DATE '2026-02-01'), ('b', 3, NULL)");
    }

    @Test
    void testReplaceSwapsColumnsAndRowsAtTheNextRefresh()
    {
        View view = lake.createView("mv", "partitioning = ARRAY['shop'], sorted_by = ARRAY['total']", TOTALS);
        String replacement = "SELECT day, CAST(amount AS varchar) AS total FROM sales";
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv WITH (partitioning = ARRAY['month(day)']) AS " + replacement);
        view.assertStale("replaced");
        lake.assertSameRows("TABLE mv", replacement);
        lake.assertSameRows("TABLE stock.${schema}.mv", TOTALS);
        lake.assertRows("SELECT column_name FROM information_schema.columns WHERE table_schema = '${schema}' AND table_name LIKE 'm%'", "day", "total");
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW mv")).contains("month(day)").doesNotContain("sorted_by");

        view = view.expecting(replacement);
        view.refreshFully("FIRST_REFRESH");
        lake.assertSameRows("TABLE stock.${schema}.mv", replacement);
        lake.assertRows(
                "SELECT (SELECT count(*) FROM \"mv$partitions\"), (SELECT count(*) FROM \"mv$files\"), (SELECT count(*) > 0 FROM \"mv$snapshots\")",
                "3, 3, true");
        lake.run("DELETE FROM sales WHERE amount = 2");
        view.refresh(ROW_BASED);
    }

    @Test
    void testFailedReplaceChangesNothing()
    {
        View view = lake.createView(TOTALS);
        lake.assertFails("CREATE OR REPLACE MATERIALIZED VIEW mv WITH (partitioning = ARRAY['absent']) AS SELECT 1 AS n").hasMessageContaining("absent");
        lake.assertFails("CREATE OR REPLACE MATERIALIZED VIEW mv WITH (location = '%s') AS SELECT 1 AS n".formatted(lake.table("sales").location()))
                .hasMessageContaining("non-empty location");
        view.assertFresh();
    }

    @Test
    void testRenameKeepsRowsStateAndHistory()
    {
        lake.createView(TOTALS);
        Lake other = Lake.incremental();
        lake.run("ALTER MATERIALIZED VIEW mv RENAME TO %s.moved".formatted(other.schema()), "INSERT INTO sales VALUES ('b', 4, NULL)");
        other.run("REFRESH MATERIALIZED VIEW moved");
        other.assertRows("TABLE moved", "a, 3", "b, 7");
        other.assertRows("SELECT technique FROM system.mv_refresh_history WHERE schema_name = '${schema}'", "FULL_RECOMPUTE", "GROUP_AGGREGATE");
        lake.assertFails("TABLE mv").hasMessageContaining("does not exist");
    }

    @Test
    void testShowCreateCanBeRunAgain()
    {
        lake.run(
                """
                CREATE MATERIALIZED VIEW "売上 = 1" GRACE PERIOD INTERVAL '1' HOUR COMMENT 'it''s 🍣'
                WITH (refresh_policy = 'incremental', query_rewrite = false, expectations = ARRAY['"合計" > 0 on violation drop row']) AS
                SELECT shop, /* net; */ sum(amount) AS "合計" FROM sales GROUP BY shop -- done
                """);
        String statement = (String) lake.value("SHOW CREATE MATERIALIZED VIEW \"売上 = 1\"");
        assertThat(statement).contains("refresh_policy = 'INCREMENTAL'", "query_rewrite = false", "FROM\n  sales");
        lake.assertRows("SHOW TABLES", "sales", "売上 = 1");
        lake.run("DROP MATERIALIZED VIEW \"売上 = 1\"", statement);
        assertThat(lake.value("SHOW CREATE MATERIALIZED VIEW \"売上 = 1\"")).isEqualTo(statement);
    }

    @Test
    void testPropertiesChangeInPlace()
    {
        View view = lake.createView(TOTALS);
        lake.run(
                "ALTER MATERIALIZED VIEW mv SET PROPERTIES partitioning = ARRAY['shop'], format = 'ORC', query_rewrite = false",
                "COMMENT ON COLUMN mv.total IS 'gross'");
        view.assertFresh();
        lake.run("INSERT INTO sales VALUES ('a', 4, NULL)");
        view.refresh(GROUP_AGGREGATE);
        lake.assertRows(
                "SELECT column_name, comment FROM information_schema.columns WHERE table_schema = '${schema}' AND table_name = 'mv'",
                "shop, null",
                "total, gross");
        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES query_rewrite = DEFAULT");
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW mv")).contains("ORC", "partitioning").doesNotContain("query_rewrite");
    }

    @Test
    void testStatementsForTablesAreRefused()
    {
        View view = lake.createView(TOTALS);
        List<String> statements = List.of(
                "INSERT INTO mv VALUES ('x', 1)",
                "UPDATE mv SET total = 0",
                "DELETE FROM mv",
                "MERGE INTO mv USING sales ON true WHEN MATCHED THEN DELETE",
                "TRUNCATE TABLE mv",
                "DROP TABLE mv",
                "CREATE OR REPLACE TABLE mv AS SELECT 1 AS n",
                "CREATE OR REPLACE TABLE mv (n integer)",
                "ALTER TABLE mv RENAME TO other",
                "ALTER TABLE mv EXECUTE optimize",
                "CALL system.unregister_table('${schema}', 'mv')",
                "CALL system.rollback_to_snapshot('${schema}', 'mv', 1)",
                "CALL system.register_table('${schema}', 'copy', '%s')".formatted(lake.table("mv").location()),
                "CREATE TABLE forged WITH (extra_properties = MAP(ARRAY['iceberg-mv.definition'], ARRAY['{}'])) AS SELECT 1 AS n",
                "ALTER TABLE sales SET PROPERTIES extra_properties = MAP(ARRAY['iceberg-mv.definition'], ARRAY['{}'])");
        statements.forEach(statement -> lake.assertFails(statement).hasMessageFindingMatch("(?i)materialized view"));
        lake.assertFails("ALTER TABLE mv ADD COLUMN n integer").hasMessageContaining("does not exist");
        lake.assertFails("CREATE OR REPLACE MATERIALIZED VIEW sales AS SELECT 1 AS n").hasMessageContaining("already exists");
        lake.assertFails("CREATE MATERIALIZED VIEW mv AS SELECT 1 AS n").hasMessageContaining("already exists");
        lake.run("CREATE MATERIALIZED VIEW IF NOT EXISTS mv AS SELECT 1 AS n");
        view.assertFresh();
    }

    @Test
    void testListingsShowDeclaredColumns()
    {
        lake.run(
                "CREATE MATERIALIZED VIEW mv COMMENT 'small' AS SELECT CAST(shop AS varchar(1)) AS shop, avg(amount) AS mean FROM sales GROUP BY 1",
                "REFRESH MATERIALIZED VIEW mv");
        lake.assertRows(
                "SELECT column_name, type_name FROM system.jdbc.columns WHERE table_cat = 'lake' AND table_schem = '${schema}' AND table_name <> 'sales'",
                "shop, varchar(1)",
                "mean, double");
        lake.assertRows(
                "SELECT table_name, comment FROM system.metadata.table_comments WHERE catalog_name = 'lake' AND schema_name = '${schema}'",
                "mv, small",
                "sales, null");
        lake.assertRows(
                "SELECT name, freshness FROM system.metadata.materialized_views WHERE catalog_name = 'lake' AND schema_name = '${schema}'",
                "mv, FRESH");
        lake.run("DROP SCHEMA ${schema} CASCADE");
        lake.assertRows("SELECT view_name FROM system.mv_freshness WHERE schema_name = '${schema}'");
    }

    @Test
    void testRefreshFromAnotherSchemaReadsTheViewsOwnSources()
    {
        lake.run(
                "CREATE MATERIALIZED VIEW mv WHEN STALE FAIL AS WITH RECURSIVE t (n) AS (SELECT max(amount) " +
                        "FROM sales UNION ALL SELECT n - 1 FROM t WHERE n > 2) SELECT n FROM t");
        Lake other = new Lake();
        other.run("CREATE TABLE sales AS SELECT 9 AS amount", "REFRESH MATERIALIZED VIEW %s.mv".formatted(lake.schema()));
        lake.assertRows("TABLE mv", "3", "2");
    }
}
