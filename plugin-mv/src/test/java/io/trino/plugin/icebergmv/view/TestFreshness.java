package io.trino.plugin.icebergmv.view;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static org.assertj.core.api.Assertions.assertThat;

final class TestFreshness
{
    private static final String TOTALS = "SELECT shop, avg(amount) AS mean FROM sales GROUP BY shop";

    private final Lake lake = Lake.incremental();

    @BeforeEach
    void createSales()
    {
        lake.run("CREATE TABLE sales AS SELECT * FROM (VALUES ('a', 1, 'x'), ('a', 2, 'y'), ('b', 3, 'z')) t (shop, amount, memo)");
    }

    @Test
    void testSourceIsAnotherTable()
    {
        View view = lake.createView(TOTALS);
        lake.run("CREATE TABLE twin AS SELECT * FROM sales", "ALTER TABLE sales RENAME TO retired");
        view.assertStale("no longer exists");
        lake.run("ALTER TABLE twin RENAME TO sales");
        view.assertStale("another table");
        view.refreshFully("SOURCE_REPLACED");
        lake.run("DROP TABLE sales", "CREATE TABLE sales AS SELECT * FROM retired");
        view.assertStale("another table");
    }

    @Test
    void testOnlyColumnsThatAreReadMatter()
    {
        View view = lake.createView(TOTALS);
        lake.run("ALTER TABLE sales DROP COLUMN memo", "ALTER TABLE sales ADD COLUMN mean date", "COMMENT ON COLUMN sales.amount IS 'gross'");
        view.assertFresh();
        lake.run("INSERT INTO sales VALUES ('a', 9, NULL)");
        view.refresh(GROUP_AGGREGATE);

        lake.run("ALTER TABLE sales ALTER COLUMN amount SET DATA TYPE bigint");
        view.assertStale("column amount");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
        lake.run("ALTER TABLE sales DROP COLUMN amount", "ALTER TABLE sales ADD COLUMN amount bigint");
        view.assertStale("column amount");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
    }

    @Test
    void testNewColumnCapturesAName()
    {
        lake.run("CREATE TABLE picks AS SELECT 2 AS pick");
        View view = lake.createView("SELECT memo FROM sales WHERE EXISTS (SELECT 1 FROM picks WHERE pick = amount)");
        lake.run("ALTER TABLE picks ADD COLUMN amount integer");
        view.assertStale("new column");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
    }

    @Test
    void testColumnsThatChangePlaces()
    {
        lake.run("CREATE TABLE pairs AS SELECT 1 AS a, 10 AS b");
        View view = lake.createView("SELECT sum(one) AS total FROM pairs AS p (one, other)");
        lake.table("pairs").updateSchema().moveFirst("b").commit();
        view.assertStale("moved");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
    }

    @Test
    void testInlinedViewDropsOtherRows()
    {
        lake.run("CREATE MATERIALIZED VIEW amounts AS SELECT amount FROM sales");
        View view = lake.createView("SELECT count(*) AS n FROM amounts");
        lake.run(
                "ALTER MATERIALIZED VIEW amounts SET PROPERTIES expectations = ARRAY['amount > 2 ON VIOLATION DROP ROW']",
                "REFRESH MATERIALIZED VIEW amounts");
        view.assertStale("drops other rows");
        view.refreshFully("SOURCE_VIEW_CHANGED");
    }

    @Test
    void testNewColumnUnderAStar()
    {
        View view = lake.createView("SELECT * FROM sales").expecting("SELECT shop, amount, memo FROM sales");
        lake.run("ALTER TABLE sales ADD COLUMN day date");
        view.assertStale("new column");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
        lake.assertRows("SELECT code FROM system.mv_insights WHERE schema_name = '${schema}'", "COLUMNS_DIFFER");
    }

    @Test
    void testWidenedColumnIsNeverRounded()
    {
        lake.run("CREATE TABLE readings AS SELECT REAL '0.5' AS level");
        lake.createView("SELECT level FROM readings");
        lake.run("ALTER TABLE readings ALTER COLUMN level SET DATA TYPE double", "INSERT INTO readings VALUES 0.1e0");
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("its column level is real, and its query now gives double");
    }

    @Test
    void testLogicalViewUnderneath()
    {
        lake.run("CREATE VIEW large AS SELECT amount FROM sales WHERE amount > 1");
        View view = lake.createView("SELECT amount FROM large");
        lake.run("COMMENT ON VIEW large IS 'over one'");
        view.assertFresh();
        lake.run("INSERT INTO sales VALUES ('c', 7, 'w')");
        view.refresh(APPEND_ONLY);
        lake.run("CREATE OR REPLACE VIEW large AS SELECT amount FROM sales WHERE amount > 2");
        view.assertStale("redefined");
        view.refreshFully("SOURCE_VIEW_CHANGED");
    }

    @Test
    void testMaterializedViewUnderneath()
    {
        View inner = lake.createView("totals", "", TOTALS);
        View outer = lake.createView("SELECT count(*) AS shops, max(mean) AS best FROM totals");
        lake.run("INSERT INTO sales VALUES ('c', 7, 'w')");
        outer.assertStale("is a stale view");
        outer.refresh(NO_OP);
        inner.refresh(GROUP_AGGREGATE);
        outer.assertStale("has changed");
        outer.refresh(GROUP_AGGREGATE);
        outer.assertFresh();

        lake.run("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT shop, avg(-amount) AS mean FROM sales GROUP BY shop");
        outer.assertStale("replaced");
        lake.run("REFRESH MATERIALIZED VIEW mv");
        outer.assertStale("is a stale view");
        lake.run("REFRESH MATERIALIZED VIEW totals");
        outer.assertFresh();
        lake.assertRows("SELECT * FROM mv", "3, -1.5");
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "INSERT INTO stock.${schema}.mv VALUES ('forged', 1)",
            "DELETE FROM stock.${schema}.mv WHERE shop = 'a'",
            "ALTER TABLE stock.${schema}.mv ADD COLUMN extra integer",
            "ALTER TABLE stock.${schema}.mv DROP COLUMN mean"})
    void testOutsideWrite(String write)
    {
        View view = lake.createView(TOTALS);
        lake.run(write);
        view.assertStale("other than a refresh");
        lake.assertFails("SELECT * FROM mv").hasMessageContaining("is stale");
        view.refreshFully("VIEW_CHANGED_OUTSIDE");
        lake.assertSameRows("SELECT * FROM stock.${schema}.mv", TOTALS);
    }

    @Test
    void testOutsideCompactionIsHarmless()
    {
        View view = lake.createView(TOTALS);
        lake.run("INSERT INTO sales VALUES ('a', 9, 'w')");
        view.refresh(GROUP_AGGREGATE);
        lake.run("ALTER TABLE stock.${schema}.mv EXECUTE optimize", "ALTER TABLE stock.${schema}.mv EXECUTE expire_snapshots(retention_threshold => '0s')");
        lake.run("ALTER TABLE stock.${schema}.mv EXECUTE remove_orphan_files(retention_threshold => '0s')");
        assertThat(lake.table("mv").currentSnapshot().operation()).isEqualTo("replace");
        view.assertFresh();
        lake.run("DELETE FROM sales WHERE amount = 1");
        view.refresh(GROUP_AGGREGATE);
        lake.assertSameRows("SELECT * FROM stock.${schema}.mv", TOTALS);
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "SELECT amount FROM sales WHERE random() < 2",
            "SELECT amount FROM sales WHERE current_date > DATE '2000-01-01'",
            "SELECT amount FROM sales WHERE amount < (SELECT year(now()))",
            "SELECT amount FROM sales, tpch.tiny.region",
            "SELECT \"$path\" AS file FROM sales",
            "SELECT record_count FROM \"sales$files\"",
            "SELECT amount FROM sales FOR VERSION AS OF 'main'"})
    void testUnknown(String query)
    {
        lake.createView(query);
        assertThat(lake.freshness("mv")).isEqualTo("UNKNOWN");
        lake.assertRows("SELECT freshness FROM system.metadata.materialized_views WHERE schema_name = '${schema}' AND catalog_name = 'lake'", "UNKNOWN");
        lake.run("REFRESH MATERIALIZED VIEW mv");
        lake.assertRows("SELECT count(*) FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND technique = 'NO_OP'", "0");
    }

    @Test
    void testRowsThatDependOnTheTimeZone()
    {
        lake.run("CREATE TABLE hits AS SELECT TIMESTAMP '2026-01-01 12:00:00.000000' AS at");
        View view = lake.createView("SELECT to_unixtime(at) AS epoch FROM hits");
        lake.setTimeZone("Asia/Tokyo");
        lake.run("INSERT INTO hits VALUES TIMESTAMP '2026-01-02 12:00:00'");
        view.refreshFully("SESSION_CHANGED");
        lake.run("INSERT INTO hits VALUES TIMESTAMP '2026-01-03 12:00:00'");
        view.refresh(APPEND_ONLY);
    }

    @Test
    void testGracePeriod()
    {
        lake.run(
                "CREATE MATERIALIZED VIEW patient AS SELECT count(*) AS n FROM sales",
                "CREATE MATERIALIZED VIEW exact GRACE PERIOD INTERVAL '0' SECOND AS SELECT count(*) AS n FROM sales",
                "REFRESH MATERIALIZED VIEW patient",
                "REFRESH MATERIALIZED VIEW exact",
                "INSERT INTO sales VALUES ('c', 7, 'w')");
        lake.assertRows("SELECT patient.n, exact.n FROM patient, exact", "3, 4");
        lake.assertRows(
                "SELECT stale_since = (SELECT max(committed_at) FROM \"sales$snapshots\"), row_count FROM system.mv_freshness WHERE schema_name = '${schema}'",
                "true, 1",
                "true, 1");
    }
}
