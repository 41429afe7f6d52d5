package io.trino.plugin.icebergmv.aws;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.StorageDescriptor;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.testing.aws.AwsClients.glueClient;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The kinds of statement that dbt, Superset, Metabase and JDBC browsers issue, through Trino's JDBC driver. The tools themselves do not run here.
 */
final class TestTools
{
    private static final String DBT_COMMENT = "/* {\"app\": \"dbt\", \"node_id\": \"model.shop.mv\"} */\n";
    private static final String DBT_RELATIONS =
            """
            SELECT t.table_name, CASE WHEN mv.name IS NOT NULL THEN 'materialized_view' WHEN t.table_type = 'BASE TABLE' THEN 'table' ELSE lower(t.table_type) END
            FROM lake.information_schema.tables t
            LEFT JOIN (SELECT * FROM system.metadata.materialized_views WHERE catalog_name = 'lake' AND schema_name = '${schema}') mv
              ON mv.catalog_name = t.table_catalog AND mv.schema_name = t.table_schema AND mv.name = t.table_name
            WHERE t.table_schema = '${schema}'""";

    private final AwsServer aws = AwsServer.get();
    private final Lake lake = aws.newLake();
    private Connection connection;

    @BeforeEach
    void createView()
            throws SQLException
    {
        connection = DriverManager.getConnection(
                "jdbc:trino://127.0.0.1:%s/lake/%s".formatted(aws.runner.getCoordinator().getAddress().getPort(), lake.schema()),
                "admin",
                null);
        execute(Sales.TABLE);
        execute(DBT_COMMENT + "create materialized view \"lake\".\"${schema}\".\"mv\" comment 'Takings' with (partitioning = ARRAY['shop'], refresh_policy = 'incremental') as\n" + Sales.QUERY);
        execute("comment on column \"lake\".\"${schema}\".\"mv\".\"top\" is 'Largest'");
        execute(DBT_COMMENT + "refresh materialized view \"lake\".\"${schema}\".\"mv\"");
    }

    @AfterEach
    void disconnect()
            throws SQLException
    {
        connection.close();
    }

    @Test
    void testDbtRunAndFullRefresh()
            throws SQLException
    {
        assertThat(query(DBT_RELATIONS)).containsExactlyInAnyOrder("sales, table", "mv, materialized_view");
        Sales.changeAndRefresh(lake, lake.view("mv", Sales.QUERY));

        String query = "SELECT shop, count(*) AS n FROM sales GROUP BY shop";
        for (String statement : List.of(
                "drop materialized view if exists mv__dbt_tmp",
                "drop materialized view if exists mv__dbt_backup",
                "create materialized view mv__dbt_tmp as " + query,
                "refresh materialized view mv__dbt_tmp",
                "alter materialized view mv rename to mv__dbt_backup",
                "alter materialized view mv__dbt_tmp rename to mv",
                "drop materialized view if exists mv__dbt_backup")) {
            execute(DBT_COMMENT + statement);
        }
        assertThat(query(DBT_RELATIONS)).containsExactlyInAnyOrder("sales, table", "mv, materialized_view");
        Lake.View view = lake.view("mv", query);
        view.refresh(NO_OP);

        // A table model is rebuilt by the same swap
        for (String statement : List.of(
                "create table sales__dbt_tmp as select * from sales where id > 3",
                "alter table sales rename to sales__dbt_backup",
                "alter table sales__dbt_tmp rename to sales",
                "drop table if exists sales__dbt_backup")) {
            execute(DBT_COMMENT + statement);
        }
        view.refreshFully("SOURCE_REPLACED");
    }

    @Test
    void testCatalogBrowsing()
            throws SQLException
    {
        DatabaseMetaData metadata = connection.getMetaData();
        assertThat(rows(metadata.getTables("lake", lake.schema(), "%", null), "TABLE_NAME")).containsExactly("mv", "sales");
        for (String table : List.of("mv", "m%")) {
            assertThat(rows(metadata.getColumns("lake", lake.schema().replace("_", "\\_"), table, "%"), "COLUMN_NAME", "TYPE_NAME", "REMARKS"))
                    .containsExactly("shop, varchar, null", "mean, double, null", "top, integer, Largest");
        }
        assertThat(rows(metadata.getPrimaryKeys("lake", lake.schema(), "mv"))).isEmpty();
        String comments = "SELECT table_name, comment FROM system.metadata.table_comments WHERE catalog_name = 'lake' AND schema_name = '${schema}'";
        assertThat(query(comments)).containsExactlyInAnyOrder("mv, Takings", "sales, null");
        assertThat(query(comments + " AND table_name = 'mv'")).containsExactly("mv, Takings");
        assertThat(query("SELECT table_name FROM information_schema.views WHERE table_schema = '${schema}'")).isEmpty();
        assertThat(query("SHOW COLUMNS FROM \"${schema}\".\"mv\"")).containsExactly("shop, varchar, , ", "mean, double, , ", "top, integer, , Largest");
        assertThat(query("SELECT partition.shop FROM \"mv$partitions\"")).containsExactlyInAnyOrder("a", "b");
        assertThat(query("SELECT TRUE AS \"_\" FROM \"${schema}\".\"mv\" WHERE 1 <> 1 LIMIT 0")).isEmpty();
        assertThat(query("SHOW STATS FOR mv")).hasSize(4);
    }

    @Test
    void testPreparedStatements()
            throws SQLException
    {
        try (PreparedStatement refresh = connection.prepareStatement("REFRESH MATERIALIZED VIEW mv");
                PreparedStatement read = connection.prepareStatement("SELECT top FROM mv WHERE shop = ?")) {
            assertThat(read.getMetaData().getColumnTypeName(1)).isEqualTo("integer");
            assertThat(read.getParameterMetaData().getParameterCount()).isEqualTo(1);
            refresh.getMetaData();
            read.setString(1, "a");
            for (int amount : List.of(100, 200)) {
                execute("INSERT INTO sales VALUES (9, 'a', %s)".formatted(amount));
                refresh.execute();
                assertThat(rows(read.executeQuery())).containsExactly(String.valueOf(amount));
            }
        }
        assertThat(query("SELECT technique FROM system.mv_refresh_history WHERE schema_name = '${schema}' ORDER BY start_time"))
                .containsExactly("FULL_RECOMPUTE", "GROUP_AGGREGATE", "GROUP_AGGREGATE");
    }

    @Test
    void testHiveConnectorListsTheSameDatabase()
            throws SQLException
    {
        aws.addHiveCatalog();
        try (GlueClient glue = glueClient(aws.glue.endpoint())) {
            StorageDescriptor storage = StorageDescriptor.builder()
                    .location("s3://lake/events")
                    .columns(column -> column.name("id").type("bigint"))
                    .inputFormat("org.apache.hadoop.mapred.TextInputFormat")
                    .outputFormat("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat")
                    .serdeInfo(serde -> serde.serializationLibrary("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"))
                    .build();
            glue.createTable(request -> request.databaseName(lake.schema()).tableInput(table -> table.name("events").tableType("EXTERNAL_TABLE").storageDescriptor(storage)));
        }
        assertThat(query("SHOW TABLES FROM hive.${schema}")).containsExactly("events", "mv", "sales");
        assertThat(query("SELECT DISTINCT table_name FROM hive.information_schema.columns WHERE table_schema = '${schema}'")).contains("events", "sales");
        assertThat(query("SELECT table_name FROM system.metadata.table_comments WHERE catalog_name = 'hive' AND schema_name = '${schema}'")).contains("events", "sales");
        assertThat(query("SELECT view_name FROM system.mv_freshness WHERE schema_name = '${schema}'")).containsExactly("mv");
    }

    private void execute(String sql)
            throws SQLException
    {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql.replace("${schema}", lake.schema()));
        }
    }

    private List<String> query(String sql)
            throws SQLException
    {
        try (Statement statement = connection.createStatement()) {
            return rows(statement.executeQuery(sql.replace("${schema}", lake.schema())));
        }
    }

    /**
     * @param columns all if none is given
     */
    private static List<String> rows(ResultSet result, String... columns)
            throws SQLException
    {
        try (result) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                List<String> values = new ArrayList<>();
                for (int index = 0; index < (columns.length == 0 ? result.getMetaData().getColumnCount() : columns.length); index++) {
                    values.add(columns.length == 0 ? result.getString(index + 1) : result.getString(columns[index]));
                }
                rows.add(String.join(", ", values));
            }
            return rows;
        }
    }
}
