package io.trino.plugin.icebergmv.catalog;

import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.testing.Harm;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import io.trino.plugin.icebergmv.testing.RoutineStore;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.ViewExpression;
import io.trino.testing.TestingAccessControlManager;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.testing.TestingAccessControlManager.TestingPrivilegeType.CREATE_VIEW_WITH_SELECT_COLUMNS;
import static io.trino.testing.TestingAccessControlManager.TestingPrivilegeType.SELECT_COLUMN;
import static io.trino.testing.TestingAccessControlManager.privilege;
import static java.util.Locale.ENGLISH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

/**
 * When a replace or a new owner keeps a view's rows, and when it must not.
 */
final class TestRedeployment
{
    private static final String ROUTINES = "redeployment_routines";
    private static final String SUMS = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";
    private static final String IN_SCHEMA = " WHERE schema_name = '${schema}'";

    private final Lake lake = Lake.incremental().inOneTask();
    private final String otherName = "other_" + lake.schema();
    private final Lake other = lake.as(otherName);
    private final TestingAccessControlManager rules = lake.server().getAccessControl();

    @BeforeAll
    static void addRoutineStore()
    {
        Lake.addCatalog(ROUTINES, new RoutineStore("redeployment_routine_store"));
    }

    @BeforeEach
    void createSales()
    {
        lake.run("CREATE TABLE sales AS SELECT * FROM (VALUES ('a', 1), ('b', 20)) t (shop, amount)");
    }

    @Test
    void testRowsStateAndViewsAboveAreKept()
    {
        View sums = lake.createView("mv", "partitioning = ARRAY['bucket(shop, 2)'], sorted_by = ARRAY['total']", SUMS);
        View above = lake.createView("above", "", "SELECT sum(total) AS total FROM mv");
        lake.run("COMMENT ON COLUMN mv.total IS 'Kept'");
        String statement =
                """
                CREATE OR REPLACE MATERIALIZED VIEW lake.${schema}.mv GRACE PERIOD INTERVAL '1' HOUR WHEN STALE INLINE COMMENT 'New'
                WITH (partitioning = ARRAY['BUCKET(shop,2)'], sorted_by = ARRAY['total ASC'], query_rewrite = false, compression_codec = 'GZIP') AS -- a note\r
                select Sales."SHOP", SUM(${schema}.sales.amount) "Total" from ${schema}."sales" group by "shop"
                """;
        other.inSchema("elsewhere").run(statement.replace("${schema}", lake.schema()));
        sums.assertFresh();
        above.assertFresh();
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW mv")).contains("'New'", "query_rewrite = false", "GZIP", "GRACE PERIOD");
        lake.assertRows("DESCRIBE mv", "shop, varchar, , ", "total, bigint, , Kept");

        String metadata = lake.table("mv").operations().current().metadataFileLocation();
        other.inSchema("elsewhere").run(statement.replace("${schema}", lake.schema()));
        assertThat(lake.table("mv").operations().current().metadataFileLocation()).isEqualTo(metadata);

        lake.run("INSERT INTO sales VALUES ('a', 300)", "CREATE OR REPLACE MATERIALIZED VIEW above AS SELECT sum(total) AS total FROM mv");
        other.view("mv", SUMS).refresh(GROUP_AGGREGATE);
        above.refresh(GROUP_AGGREGATE);
        lake.assertRows("SELECT view_name, count(*) FROM system.mv_refresh_history" + IN_SCHEMA + " GROUP BY 1", "mv, 2", "above, 2");
    }

    @Test
    void testSpellingsOfOneQuery()
    {
        String query =
                """
                WITH w (k, v) AS (SELECT shop, CAST(s.amount AS bigint) FROM sales s JOIN sales u USING (shop) WHERE DATE '2020-01-01' < current_date)
                SELECT w.*, transform(ARRAY[v], x -> x + v) AS a, CAST(ROW(v) AS row(f bigint)).f AS f, rank() OVER win AS r,
                    (SELECT listagg(shop) WITHIN GROUP (ORDER BY shop) FROM sales) AS l
                FROM w, TABLE(sequence(1, 2)) WINDOW win AS (ORDER BY k) ORDER BY k LIMIT 5
                """;
        assertThat(keepsVersion(query, query.toUpperCase(ENGLISH).replace("ROW(F ", "ROW(f "))).isTrue();
        assertThat(keepsVersion(query, query.toLowerCase(ENGLISH).replace("sales", "\"sales\"").replace("s.amount", "\"S\".\"amount\""))).isTrue();
        String inline = "WITH FUNCTION twice(x integer) RETURNS integer RETURN 2 * x SELECT twice(amount) AS n FROM sales";
        assertThat(keepsVersion(inline, inline.replace("SELECT", "/* 𝒳 */ select"))).isTrue();
        assertThat(keepsVersion(inline, inline.replace("2 *", "3 *"))).isFalse();
        assertThat(keepsVersion("SELECT '𝒳' AS \"𝒳\"\"\", shop FROM sales", "SELECT '𝒳' \"𝒳\"\"\", SHOP FROM SALES")).isTrue();

        String subqueries =
                """
                select json_value(shop, 'lax $' returning varchar) j, exists (select shop from sales u where u.shop = s.shop) e
                from sales s where amount in (select amount from sales) and amount >= all (select amount from sales)
                """;
        assertThat(keepsVersion(subqueries, subqueries.toUpperCase(ENGLISH).replace("LAX", "lax"))).isTrue();
    }

    @Test
    void testCaseOfColumnsThatAViewAboveStores()
    {
        String json = "SELECT json_format(CAST((TABLE mv) AS json)) AS j";
        lake.createView("SELECT min(amount) AS low, max(amount) AS high FROM sales");
        View above = lake.createView("above", "", json);
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv AS SELECT min(amount) AS LOW, max(amount) AS HIGH FROM sales");
        above.assertFresh();
        lake.assertSameRows("TABLE above", json);
    }

    @Test
    void testQueriesThatOnlyLookAlike()
    {
        String labels = "SELECT * FROM sales MATCH_RECOGNIZE (ORDER BY amount MEASURES %s.amount AS m PATTERN (a \"a\") DEFINE a AS true)";
        String json = "SELECT %s AS v FROM (SELECT json_parse(shop) AS j FROM sales)";
        assertThat(keepsVersion(json.formatted("j.a[0].b"), json.formatted("J.a[0].b"))).isTrue();
        String[][] pairs = {
                {json.formatted("j.a"), json.formatted("j.A")},
                {json.formatted("j.a[0].b.bigint()"), json.formatted("j.A[0].b.bigint()")},
                {json.replace("AS v", "AS (v)").formatted("j.a.*"), json.replace("AS v", "AS (v)").formatted("j.A.*")},
                {"SELECT shop FROM sales WHERE shop = 'a'", "SELECT shop FROM sales WHERE shop = 'A'"},
                {"SELECT s.amount FROM sales s, sales u WHERE s.amount > 1", "SELECT u.amount FROM sales s, sales u WHERE s.amount > 1"},
                {"SELECT json_format(CAST(CAST(ROW(1) AS row(k integer)) AS json)) j", "SELECT json_format(CAST(CAST(ROW(1) AS row(K integer)) AS json)) j"},
                {"SELECT \"true\" AS b FROM (VALUES false) t (\"true\")", "SELECT true AS b FROM (VALUES false) t (\"true\")"},
                {"SELECT (SELECT max(s.amount + 0) FROM sales s) n FROM sales u", "SELECT (SELECT max(s.amount + 1) FROM sales s) n FROM sales u"},
                {labels.formatted("a"), labels.formatted("\"a\"")},
        };
        assertSoftly(softly -> Stream.of(pairs).forEach(pair -> softly.assertThat(keepsVersion(pair[0], pair[1])).as(pair[1]).isFalse()));
    }

    @Test
    void testSameTextWithAnotherMeaning()
    {
        String first = "%s.first_%s".formatted(ROUTINES, lake.schema());
        String second = "%s.second_%s".formatted(ROUTINES, lake.schema());
        String function = "CREATE OR REPLACE FUNCTION %s.f(x integer) RETURNS integer RETURN x + %s";
        lake.run(function.formatted(first, 1), function.formatted(second, 2), "CREATE VIEW named AS SELECT amount FROM sales");
        lake.run("CREATE SCHEMA b_${schema}", "CREATE TABLE b_${schema}.sales AS SELECT shop, -amount AS amount FROM sales");
        Lake tokyo = lake.as("admin");
        tokyo.setTimeZone("Asia/Tokyo");
        String call = "SELECT f(amount) AS n FROM sales";

        assertRebuilt(lake, lake.inSchema("b_" + lake.schema()), SUMS);
        assertRebuilt(lake, other, "SELECT current_user AS name FROM sales");
        assertRebuilt(lake, tokyo, "SELECT to_unixtime(TIMESTAMP '2020-01-01 00:00:00') + amount AS n FROM sales");
        assertRebuilt(lake.withPath(first), lake.withPath(second), call);
        assertRebuilt(lake.withPath(first), lake.withPath(first), call, function.formatted(first, 3));
        assertRebuilt(lake, lake, "TABLE named", "CREATE OR REPLACE VIEW named AS SELECT -amount AS amount FROM sales");
        lake.run("CREATE OR REPLACE VIEW named AS SELECT current_user AS name FROM sales WHERE current_date > DATE '2020-01-01'");
        assertRebuilt(lake, other, "TABLE named");
        assertRebuilt(lake, lake, "TABLE sales", "ALTER TABLE sales DROP COLUMN amount", "ALTER TABLE sales ADD COLUMN amount integer");
    }

    @Test
    void testRowsOfAnOwnerWithAFilter()
    {
        filterSalesFor(otherName);
        assertRebuilt(lake, other, SUMS);
        assertRebuilt(other, lake, SUMS);
    }

    @Test
    void testPropertiesThatShapeTheStoredRows()
    {
        lake.createView(SUMS);
        String properties = "";
        for (String property : List.of("partitioning = ARRAY['shop']", "format = 'ORC'", "expectations = ARRAY['total > 5 ON VIOLATION DROP ROW']")) {
            properties += (properties.isEmpty() ? "" : ", ") + property;
            lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv WITH (%s) AS %s".formatted(properties, SUMS));
            lake.view("mv", SUMS + (property.contains("DROP") ? " HAVING sum(amount) > 5" : "")).refreshFully("FIRST_REFRESH");
        }
        lake.assertRows("SELECT file_format, partition.shop FROM \"mv$files\"", "ORC, b");
    }

    @Test
    void testLostDataFileIsMended()
    {
        View view = lake.createView(SUMS);
        Harm.DELETE.inflictBehindCache(lake.server(), lake.table("mv").location(), ".*\\.parquet");
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv AS " + SUMS);
        view.refreshFully("FIRST_REFRESH");
    }

    @Test
    void testHandover()
    {
        lake.createView(SUMS);
        View above = lake.createView("above", "", "TABLE mv");
        lake.run("ALTER MATERIALIZED VIEW mv SET AUTHORIZATION " + otherName);
        lake.assertRows("SELECT owner, freshness FROM system.mv_freshness" + IN_SCHEMA + " AND view_name = 'mv'", otherName + ", FRESH");
        above.assertFresh();
        lake.run("INSERT INTO sales VALUES ('a', 300)");
        other.view("mv", SUMS).refresh(GROUP_AGGREGATE);

        lake.createView("mine", "", "SELECT current_user AS name");
        lake.run("ALTER MATERIALIZED VIEW mine SET AUTHORIZATION " + otherName);
        other.view("mine", "SELECT current_user").refreshFully("FIRST_REFRESH");
    }

    @Test
    void testHandoverGainsNothing()
    {
        String toAdmin = "ALTER MATERIALIZED VIEW %s SET AUTHORIZATION admin";
        lake.run("CREATE VIEW own_shop AS SELECT * FROM sales WHERE shop = current_user", "CREATE TABLE unshared AS TABLE sales");
        other.run(
                "CREATE MATERIALIZED VIEW by_user AS TABLE own_shop",
                "CREATE MATERIALIZED VIEW private AS TABLE unshared",
                "CREATE MATERIALIZED VIEW mv AS " + SUMS);
        other.assertFails(toAdmin.formatted("by_user")).hasMessageContainingAll("Access Denied", "session's user");
        rules.deny(privilege(otherName, "unshared", CREATE_VIEW_WITH_SELECT_COLUMNS));
        other.assertFails(toAdmin.formatted("private")).hasMessageContainingAll("Access Denied", "unshared");
        filterSalesFor(otherName);
        other.run("REFRESH MATERIALIZED VIEW mv");
        other.assertFails(toAdmin.formatted("mv")).hasMessageContainingAll("Access Denied", "row filter");

        // The new owner can take it, and the filtered rows go
        lake.run(toAdmin.formatted("mv"));
        lake.view("mv", SUMS).refreshFully("FIRST_REFRESH");
        rules.deny(privilege("blind_" + otherName, "sales.amount", SELECT_COLUMN));
        lake.assertFails("ALTER MATERIALIZED VIEW mv SET AUTHORIZATION blind_" + otherName).hasMessageContaining("Access Denied");
    }

    @Test
    void testComment()
    {
        View view = lake.createView("mv", "comment = 'First'", SUMS);
        String comments = "SELECT comment FROM system.metadata.table_comments WHERE catalog_name IN ('lake', 'stock') AND schema_name = '${schema}' " +
                "AND table_name = 'mv'";
        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES query_rewrite = false");
        lake.assertRows(comments, "First", "First");
        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES comment = 'It''s \"新\"'");
        lake.assertRows(comments, "It's \"新\"", "It's \"新\"");
        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES comment = DEFAULT");
        lake.assertRows(comments, "null", "null");
        view.assertFresh();
        lake.assertFails("CREATE MATERIALIZED VIEW twice COMMENT 'a' WITH (comment = 'b') AS " + SUMS).hasMessageContaining("not both");
    }

    @Test
    void testSuspensionIsStoredWithTheSchedule()
    {
        lake.run("CREATE MATERIALIZED VIEW mv WITH (target_lag = 'downstream', refresh_interval = '1 Hour 30 min', refresh_suspended = true) AS " + SUMS);
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW mv")).contains("'downstream'", "'1 Hour 30 min'", "refresh_suspended = true");
        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES refresh_suspended = false");
        assertThat((String) lake.value("SHOW CREATE MATERIALIZED VIEW mv")).contains("'downstream'").doesNotContain("refresh_suspended");
        lake.run("DROP MATERIALIZED VIEW mv");
    }

    private boolean keepsVersion(String before, String after)
    {
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv AS " + before);
        String version = version();
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv AS " + after);
        return version().equals(version);
    }

    private String version()
    {
        return ViewEntry.read(new SchemaTableName(lake.schema(), "mv"), lake.table("mv").operations().current()).orElseThrow().usable().definition().versionId();
    }

    private void assertRebuilt(Lake first, Lake second, String query, String... between)
    {
        String view = lake.schema() + ".mv";
        first.run("DROP MATERIALIZED VIEW IF EXISTS " + view, "CREATE MATERIALIZED VIEW %s AS %s".formatted(view, query), "REFRESH MATERIALIZED VIEW " + view);
        String version = version();
        lake.run(between);
        second.run("CREATE OR REPLACE MATERIALIZED VIEW %s AS %s".formatted(view, query));
        assertThat(version()).as(query).isNotEqualTo(version);
        second.assertSameRows("TABLE " + view, query);
    }

    private void filterSalesFor(String user)
    {
        rules.rowFilter(new QualifiedObjectName("lake", lake.schema(), "sales"), user, ViewExpression.builder().expression("shop = 'a'").build());
    }
}
