package io.trino.plugin.icebergmv;

import com.google.inject.Injector;
import com.google.inject.Key;
import io.trino.Session;
import io.trino.metastore.Column;
import io.trino.metastore.HiveMetastore;
import io.trino.metastore.HiveMetastoreFactory;
import io.trino.metastore.HiveType;
import io.trino.metastore.PrincipalPrivileges;
import io.trino.metastore.RawHiveMetastoreFactory;
import io.trino.metastore.Table;
import io.trino.plugin.hive.HiveStorageFormat;
import io.trino.plugin.icebergmv.connector.ConnectorServices;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import io.trino.plugin.icebergmv.view.StoredFormat;
import org.apache.iceberg.BaseTable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.testing.GlueLake.TOTALS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The users are those of access-rules.json.
 */
@Tag("quick")
final class TestAccessControl
{
    private static final String REFRESH = "REFRESH MATERIALIZED VIEW totals";
    private static final String IN_SCHEMA = " WHERE schema_name = '${schema}'";
    private static final List<String> METADATA_TABLES = List.of(
            "files", "entries", "all_entries", "manifests", "all_manifests",
            "partitions", "snapshots", "history", "refs", "properties", "metadata_log_entries");

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake admin = fixture.lake();

    @Test
    void testViewAndSourceHaveSeparateGrants()
    {
        admin.createView("totals", "", TOTALS);
        admin.as("no_sales").assertRows("SELECT * FROM totals", "a, 1", "b, 20");
        admin.as("no_sales").assertFails(TOTALS).hasMessageContaining("Access Denied");
        admin.as("no_amount_column").assertFails(TOTALS).hasMessageContaining("Access Denied");
        admin.as("sees_one_shop").assertRows(TOTALS, "a, 1");
        admin.as("sees_no_amounts").assertRows(TOTALS, "a, 0", "b, 0");
        admin.as("no_totals").assertRows(TOTALS, "a, 1", "b, 20");
        admin.as("no_totals").assertFails("SELECT * FROM totals").hasMessageContaining("Access Denied");
    }

    @Test
    void testReaderChangesNothing()
    {
        admin.createView("totals", "", TOTALS);
        admin.run("INSERT INTO sales VALUES ('a', 300)");
        for (String statement : List.of(
                REFRESH,
                "EXPLAIN " + REFRESH,
                "CALL system.refresh_materialized_view('${schema}', 'totals')",
                "ALTER MATERIALIZED VIEW totals SET PROPERTIES target_lag = '1m'",
                "ALTER MATERIALIZED VIEW totals RENAME TO mine",
                "CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT 1 AS one",
                "DROP MATERIALIZED VIEW totals")) {
            admin.as("reader").assertFails(statement).as(statement).hasMessageContaining("Access Denied");
        }
        assertThat(admin.freshness("totals")).isEqualTo("STALE");
        admin.assertRows("SELECT user FROM system.mv_refresh_history" + IN_SCHEMA, "admin");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sees_one_shop", "sees_no_amounts", "no_sales", "sees_one_total", "sees_no_totals"})
    void testOwnersRowsAreStoredWhoeverRefreshes(String user)
    {
        View view = admin.createView("totals", "", TOTALS);
        admin.run("INSERT INTO sales VALUES ('a', 300), ('b', 4000)");
        admin.as(user).run(REFRESH);
        admin.assertRows("SELECT technique FROM system.mv_refresh_history%s AND user = '%s'".formatted(IN_SCHEMA, user), "GROUP_AGGREGATE");
        view.assertFresh();
        admin.assertRows("SELECT * FROM totals", "a, 301", "b, 4020");
    }

    @Test
    void testOwnersPolicyOnTheSourceShapesTheRows()
    {
        admin.as("sees_one_shop").run("CREATE MATERIALIZED VIEW totals AS " + TOTALS, REFRESH);
        admin.run("INSERT INTO sales VALUES ('a', 300), ('b', 4000)", REFRESH);
        admin.assertRows("SELECT * FROM totals", "a, 301");
        admin.assertRows(
                "SELECT technique, reason_code FROM system.mv_refresh_history%s AND user = 'admin'".formatted(IN_SCHEMA),
                "FULL_RECOMPUTE, ACCESS_POLICY");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sees_one_total", "sees_no_totals"})
    void testOwnersPolicyOnTheViewNeverReachesItsRows(String owner)
    {
        admin.as(owner).run("CREATE MATERIALIZED VIEW totals GRACE PERIOD INTERVAL '0' SECOND AS " + TOTALS, REFRESH);
        admin.run("INSERT INTO sales VALUES ('a', 300), ('b', 4000)");
        admin.assertRows("SELECT * FROM totals", "a, 301", "b, 4020");
        admin.as("sees_one_total").assertRows("SELECT * FROM totals", "a, 301");
        admin.as("sees_no_totals").assertRows("SELECT * FROM totals", "a, 0", "b, 0");
        admin.as(owner).run(REFRESH);
        admin.assertRows("SELECT * FROM stock.${schema}.totals", "a, 301", "b, 4020");
        admin.as("sees_one_total").assertRows("SELECT * FROM totals", "a, 301");
        admin.as("sees_no_totals").assertRows("SELECT * FROM totals", "a, 0", "b, 0");
    }

    @Test
    void testSystemTablesShowWhatTheUserCouldFindOut()
    {
        admin.createView("totals", "refresh_policy = 'FULL'", TOTALS);
        admin.run("INSERT INTO sales VALUES ('a', 300)");
        for (String table : List.of("mv_freshness", "mv_sources", "mv_lineage", "mv_refresh_history", "mv_insights")) {
            admin.as("reader").assertRows("SELECT DISTINCT view_name FROM system." + table + IN_SCHEMA, "totals");
            admin.as("no_totals").assertRows("SELECT view_name FROM system." + table + IN_SCHEMA);
        }
        admin.as("no_totals").assertRows("SELECT name FROM system.metadata.materialized_views WHERE catalog_name = 'lake' AND schema_name = '${schema}'");
        admin.as("reader").assertRows("SELECT pending_added_rows FROM system.mv_sources" + IN_SCHEMA, "1");
        admin.as("no_sales").assertRows("SELECT pending_added_rows, current_snapshot_id FROM system.mv_sources" + IN_SCHEMA, "null, null");
        admin.as("sees_one_shop").assertRows("SELECT pending_added_rows FROM system.mv_sources" + IN_SCHEMA, "null");
        admin.as("sees_one_total").assertRows("SELECT row_count, size_bytes FROM system.mv_freshness" + IN_SCHEMA, "null, null");
        admin.as("sees_one_total").assertRows("SELECT rows_inserted, violations FROM system.mv_refresh_history" + IN_SCHEMA, "null, null");
        admin.as("no_sales").assertFails("SELECT * FROM TABLE(system.explain_mv('SELECT * FROM sales', '${schema}'))").hasMessageContaining("Access Denied");
    }

    @Test
    void testErrorThatQuotesASourceStaysWithItsReaders()
    {
        admin.createView("totals", "", "SELECT CAST(shop AS integer) AS number FROM sales WHERE amount > 100");
        admin.run("INSERT INTO sales VALUES ('secret', 300)");
        admin.assertFails(REFRESH).hasMessageContaining("secret");
        String mentions = "SELECT count(*) FROM system.mv_refresh_history" + IN_SCHEMA + " AND reason LIKE '%secret%'";
        admin.as("reader").assertRows(mentions, "1");
        admin.as("no_sales").assertRows(mentions, "0");
        admin.as("sees_no_amounts").assertRows(mentions, "0");
        admin.as("no_sales").assertRows("SELECT key FROM \"totals$properties\" WHERE value LIKE '%secret%'");

        admin.as("no_sales").run("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT 1 AS one");
        admin.as("no_sales").assertRows(mentions, "0");
        admin.as("no_sales").assertRows("SELECT reason_code FROM system.mv_refresh_history" + IN_SCHEMA + " AND state = 'FAILED'", "INVALID_CAST_ARGUMENT");
    }

    @Test
    void testErrorOfAViewThatWasNeverFilledReachesItsReaders()
    {
        admin.run("CREATE MATERIALIZED VIEW totals AS SELECT CAST(shop AS integer) AS number FROM sales WHERE shop = 'b'");
        admin.assertFails(REFRESH);
        String error = "SELECT max_by(reason, start_time) FROM system.mv_refresh_history" + IN_SCHEMA;
        admin.as("reader").assertRows(error, "Cannot cast 'b' to INT");
        assertThat((String) admin.as("sees_one_shop").value(error)).startsWith("The error is shown only");

        admin.run("DROP TABLE sales");
        admin.assertFails(REFRESH);
        assertThat((String) admin.as("reader").value(error)).endsWith("sales' does not exist");
    }

    @Test
    void testMetadataTablesKeepTheColumnsOfAReplacedView()
    {
        admin.createView("totals", "", TOTALS);
        admin.run("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT shop FROM sales", REFRESH);
        admin.as("sees_no_totals").assertFails("SELECT * FROM \"totals$all_entries\"").hasMessageContaining("Access Denied");
    }

    @Test
    void testHiddenGroupsAndStateCannotBeRead()
    {
        View view = admin.createView(
                "totals",
                "partitioning = ARRAY['shop']",
                "SELECT shop, avg(amount) AS mean FROM sales GROUP BY shop HAVING sum(amount) < 100");
        admin.run("INSERT INTO sales VALUES ('secret', 987654321), ('a', 2)");
        view.refresh(GROUP_AGGREGATE);
        long hidden = admin.table("totals").refs().get(StoredFormat.branchOf(Store.HIDDEN)).snapshotId();

        Lake user = admin.as("no_sales");
        for (String table : METADATA_TABLES) {
            assertThat(user.query("SELECT * FROM \"totals$%s\"".formatted(table)).getMaterializedRows().toString()).as(table)
                    .isNotEqualTo("[]")
                    .doesNotContain("secret", "987654321", "_iceberg_mv_", StoredFormat.branchOf(Store.HIDDEN), StoredFormat.HIDDEN_SUMMARY_KEY);
        }
        user.assertRows("SELECT 1 FROM \"totals$all_entries\" WHERE snapshot_id = " + hidden);
        for (String name : List.of("totals FOR VERSION AS OF " + hidden, "totals FOR VERSION AS OF '" + StoredFormat.branchOf(Store.HIDDEN) + "'")) {
            user.assertFails("SELECT shop FROM " + name).hasMessageContaining("cannot be read at a version");
            Session pinned = Session.builder(user.session()).setSchema(PinnedScans.SCHEMA).build();
            assertThatThrownBy(() -> admin.server().execute(pinned, "SELECT shop FROM %s.%s".formatted(admin.schema(), name)))
                    .hasMessageContaining("does not exist");
        }
        for (String query : List.of(
                "SELECT * FROM \"totals$data\"",
                "SELECT * FROM \"totals$materialized_view_storage\"",
                "SELECT c0 FROM totals",
                "SELECT \"$path\" FROM totals")) {
            user.assertFails(query).as(query).hasMessageMatching("(?s).*(does not exist|cannot be resolved|not found).*");
        }
        user.assertFails("SELECT * FROM TABLE(system.table_changes('${schema}', 'totals', 1, %s))".formatted(hidden))
                .hasMessageContaining("is a materialized view");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sees_one_total", "sees_no_totals", "no_totals"})
    void testMetadataTablesNeedTheWholeView(String user)
    {
        admin.createView("totals", "partitioning = ARRAY['shop']", TOTALS);
        METADATA_TABLES.forEach(table -> admin.as(user).assertFails(
                "SELECT * FROM \"totals$%s\"".formatted(table)).as(table).hasMessageContaining("Access Denied"));
    }

    @Test
    void testTokensAreNeitherShownNorTakenFromUsers()
    {
        admin.createView("totals", "", TOTALS);
        admin.run("DELETE FROM sales WHERE amount = 20");
        assertThat((String) admin.value("EXPLAIN " + REFRESH)).contains("change").doesNotContainPattern("-\\d{15,}");
        admin.assertFails("SELECT * FROM sales FOR VERSION AS OF -4611686018427387904").hasMessageContaining("does not exist");
    }

    @Test
    void testExpectationsCannotReadAsTheOwner()
    {
        admin.createView("totals", "", TOTALS);
        for (String condition : List.of("(SELECT max(amount) FROM lake.${schema}.sales) > 5", "true) OR (true", "c2 > 0")) {
            admin.as("colleague").assertFails("ALTER MATERIALIZED VIEW totals SET PROPERTIES expectations = ARRAY['%s']".formatted(condition))
                    .hasMessageContaining("Invalid expectation");
        }
    }

    @Test
    void testNoStatementForgesAnOwner()
    {
        admin.createView("totals", "", TOTALS);
        Lake forger = admin.as("colleague");
        BaseTable table = admin.table("totals");
        String definition = "extra_properties = MAP(ARRAY['%s'], ARRAY['%s'])".formatted(
                StoredFormat.DEFINITION_PROPERTY,
                table.properties().get(StoredFormat.DEFINITION_PROPERTY));
        for (String statement : List.of(
                "CREATE TABLE forged (n bigint) WITH (%s)",
                "CREATE TABLE forged WITH (%s) AS SELECT 1 AS n",
                "CREATE OR REPLACE TABLE sales WITH (%s) AS SELECT 1 AS n",
                "ALTER TABLE sales SET PROPERTIES %s",
                "CREATE MATERIALIZED VIEW forged WITH (%s) AS SELECT 1 AS n",
                "ALTER MATERIALIZED VIEW totals SET PROPERTIES %s")) {
            forger.assertFails(statement.formatted(definition)).as(statement).hasMessageContaining("reserved for materialized views");
        }
        forger.assertFails("CALL system.register_table('${schema}', 'forged', '%s')".formatted(table.location()))
                .hasMessageContaining("Cannot register a materialized view");
        forger.assertFails("ALTER MATERIALIZED VIEW totals SET AUTHORIZATION someone").hasMessageMatching("(?s).*(Access Denied|not support).*");
        forger.run("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT 1 AS n");
        admin.assertRows("SELECT owner FROM system.mv_freshness" + IN_SCHEMA, "colleague");
    }

    @Test
    void testMigratedHiveTableForgesNoOwner()
    {
        Lake embedded = new Lake();
        HiveMetastore metastore = ConnectorServices.service(embedded.server(), Injector.class)
                .getInstance(Key.get(HiveMetastoreFactory.class, RawHiveMetastoreFactory.class))
                .createMetastore(Optional.empty());
        metastore.createTable(
                Table.builder()
                        .setDatabaseName(embedded.schema())
                        .setTableName("forged")
                        .setOwner(Optional.empty())
                        .setTableType("EXTERNAL_TABLE")
                        .setDataColumns(List.of(new Column("n", HiveType.HIVE_LONG, Optional.empty(), Map.of())))
                        .setParameter(StoredFormat.DEFINITION_PROPERTY, "{}")
                        .withStorage(storage -> storage.setStorageFormat(
                                HiveStorageFormat.PARQUET.toStorageFormat()).setLocation("local:///lake/" + embedded.schema()))
                        .build(),
                PrincipalPrivileges.NO_PRIVILEGES);
        embedded.assertFails("CALL system.migrate('${schema}', 'forged', 'true')").hasStackTraceContaining("reserved for materialized views");
        metastore.dropTable(embedded.schema(), "forged", false);
    }
}
