package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.incremental.Technique.PARTITION_OVERWRITE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

final class TestRefreshPlanning
{
    private static final String TOTALS = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";

    private final Lake lake = new Lake();

    @BeforeEach
    void createSales()
    {
        lake.run("CREATE TABLE sales (shop varchar, amount integer)", "INSERT INTO sales VALUES ('a', 1), ('a', 2), ('b', 3)");
    }

    @Test
    void testAutoWeighsBothWays()
    {
        lake.run("INSERT INTO sales SELECT CAST(a % 7 AS varchar), b FROM UNNEST(sequence(1, 1000)) x (a), UNNEST(sequence(1, 500)) y (b)");
        View view = lake.createView(TOTALS);
        lake.run("INSERT INTO sales VALUES ('a', 4)");
        view.refresh(GROUP_AGGREGATE);
        view.assertHistory("estimated_incremental_time < estimated_full_time, elapsed_time > INTERVAL '0' SECOND", "true, true");
        lake.run("DELETE FROM sales", "INSERT INTO sales VALUES ('a', 4)");
        view.refreshFully("FULL_IS_CHEAPER");
    }

    @Test
    void testGroupsUnderWindowsAndSumsAreMergedIntoAndNotRecomputed()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.setViewsSmall(false);
        lake.run("INSERT INTO sales SELECT 'a', n % 3 FROM UNNEST(sequence(1, 5000)) t (n)");
        List<View> views = List.of(
                lake.createView(
                        "shares",
                        "",
                        "SELECT shop, amount, 100 * count(*) / sum(count(*)) OVER (PARTITION BY shop) AS share FROM sales GROUP BY shop, amount"),
                lake.createView("sums", "", "SELECT shop, sum(n) AS n FROM (SELECT shop, count(*) AS n FROM sales GROUP BY shop, amount) GROUP BY shop"));
        lake.run("INSERT INTO sales VALUES ('a', 1)");
        assertThat(lake.rowsRead("REFRESH MATERIALIZED VIEW shares")).isLessThan(20);
        assertThat(lake.rowsRead("REFRESH MATERIALIZED VIEW sums")).isLessThan(20);
        views.forEach(view -> view.refresh(NO_OP));
    }

    @Test
    void testNotExistsReadsItsKeysAtOneMoment()
    {
        lake.set("operator_state_enabled", "false");
        lake.set("refresh_policy", "INCREMENTAL");
        lake.run(
                "INSERT INTO sales SELECT 'a', n FROM UNNEST(sequence(1, 5000)) t (n)",
                "CREATE TABLE shops AS SELECT * FROM (VALUES VARCHAR 'a', 'b', 'c') t (shop)");
        View view = lake.createView("SELECT shop FROM shops h WHERE NOT EXISTS (SELECT 1 FROM sales s WHERE s.shop = h.shop)");
        lake.run("INSERT INTO sales VALUES ('a', 1), ('c', 1)", "DELETE FROM sales WHERE shop = 'b'");
        assertThat(lake.rowsRead("REFRESH MATERIALIZED VIEW mv")).isBetween(5000L, 5100L);
        view.refresh(NO_OP);
    }

    @Test
    void testUpdateOfAnUnreadColumnRecomputesNoGroup()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.run("CREATE TABLE notes AS SELECT n AS id, n % 3 AS kind, 'old' AS note FROM UNNEST(sequence(1, 5000)) t (n)");
        View view = lake.createView("SELECT kind, bitwise_or_agg(id) AS bits FROM notes GROUP BY kind");
        lake.run("UPDATE notes SET note = 'new' WHERE id < 10");
        assertThat(lake.rowsRead("REFRESH MATERIALIZED VIEW mv")).isLessThan(200);
        view.refresh(NO_OP);
    }

    @Test
    @Tag("quick")
    void testFullPolicy()
    {
        View view = lake.createView("mv", "refresh_policy = 'FULL'", TOTALS);
        view.refresh(NO_OP);
        lake.run("INSERT INTO sales VALUES ('a', 4)");
        view.refreshFully("POLICY_FULL");
        lake.set("refresh_policy", "FULL");
        view.refreshFully("POLICY_FULL");
        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES refresh_policy = 'AUTO'");
        lake.assertRows("SELECT code FROM system.mv_insights WHERE schema_name = '${schema}'", "STATE_MISSING");
    }

    @Test
    void testColumnsNamedAsTheRefreshsOwn()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.run("CREATE TABLE odd AS SELECT 7 AS \"$sign\"");
        View view = lake.createView("mv", "expectations = ARRAY['\"$action\" > 0']", "SELECT \"$sign\" AS \"$action\" FROM odd");
        lake.run("INSERT INTO odd VALUES 8");
        view.refreshFully("UNSUPPORTED_CONSTRUCT");
    }

    @Test
    void testStrictPolicyFailsInPlaceOfRecomputing()
    {
        lake.assertFails("CREATE MATERIALIZED VIEW mv WITH (refresh_policy = 'INCREMENTAL_STRICT') AS SELECT random() AS r FROM sales")
                .hasMessageContaining("NON_DETERMINISTIC_FUNCTION");
        View view = lake.createView("mv", "refresh_policy = 'INCREMENTAL_STRICT'", TOTALS);
        lake.run("INSERT INTO sales VALUES ('a', 4)");
        view.refresh(GROUP_AGGREGATE);

        lake.run(
                "INSERT INTO sales VALUES ('a', 5)",
                "INSERT INTO sales VALUES ('a', 6)",
                "ALTER TABLE sales EXECUTE expire_snapshots(retention_threshold => '0s')");
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("has expired");
        view.assertHistory("state, reason_code", "FAILED, SNAPSHOT_EXPIRED");
        lake.set("refresh_policy", "FULL");
        view.refreshFully("POLICY_FULL");
    }

    @Test
    void testExplainShowsTheRealPlanAndChangesNothing()
    {
        View view = lake.createView("mv", "refresh_policy = 'INCREMENTAL'", TOTALS);
        lake.run("INSERT INTO sales VALUES ('a', 4)");
        assertThat((String) lake.value("EXPLAIN REFRESH MATERIALIZED VIEW mv")).contains("sales change");
        view.assertStale("has changed");
        view.assertHistory("technique", "FULL_RECOMPUTE");
    }

    @Test
    void testExplainFunction()
    {
        String call = "SELECT incremental, technique, code FROM TABLE(system.explain_mv(query => '%s', schema_name => '${schema}'))";
        lake.assertRows(call.formatted(TOTALS + ";\r\n"), "true, GROUP_AGGREGATE, null");
        lake.assertRows(call.formatted("SELECT shop, array_agg(amount) AS amounts FROM sales GROUP BY shop"), "true, GENERIC_AGGREGATE, RECOMPUTES_GROUPS");
        Map.of("SELECT shop, count(*) AS n, array_agg(amount) AS amounts FROM sales GROUP BY shop", "value of array_agg as",
                "SELECT shop FROM sales GROUP BY shop HAVING cardinality(array_agg(amount)) > year(current_date)", "reads the clock",
                "SELECT shop, a FROM sales JOIN (SELECT shop, array_agg(amount) AS a FROM sales GROUP BY shop) USING (shop)", "under a join")
                .forEach((query, cause) -> assertThat(
                        (String) lake.value(
                                "SELECT message FROM TABLE(system.explain_mv(query => '%s', schema_name => '${schema}'))".formatted(query))).contains(cause));
        lake.assertRows(call.formatted("SELECT n_name FROM tpch.tiny.nation"), "false, FULL_RECOMPUTE, FOREIGN_SOURCE");
        lake.assertFails(call.formatted("SELECT absent FROM sales")).hasMessageContaining("Column 'absent' cannot be resolved");
    }

    @Test
    void testInsightsWarnAheadOfTime()
    {
        lake.createView("healthy", "", TOTALS);
        lake.run(
                "ALTER TABLE sales SET PROPERTIES extra_properties = MAP(ARRAY['history.expire.max-snapshot-age-ms'], ARRAY['3600000'])",
                "CREATE MATERIALIZED VIEW slow WITH (refresh_interval = '2h') AS " + TOTALS,
                "CREATE MATERIALIZED VIEW exotic WITH (format_version = 3) AS SELECT uuid() AS id");
        lake.assertRows(
                "SELECT view_name, code FROM system.mv_insights WHERE schema_name = '${schema}'",
                "slow, SNAPSHOT_RETENTION",
                "exotic, NON_DETERMINISTIC_FUNCTION",
                "exotic, ATHENA_FORMAT_VERSION",
                "exotic, ATHENA_COLUMN_TYPE");
    }

    @Test
    void testPartitionOverwrite()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.run(
                "CREATE TABLE visits (site varchar, at timestamp(6), visitor integer) WITH (partitioning = ARRAY['site', 'day(at)'])",
                "INSERT INTO visits SELECT site, TIMESTAMP '2026-01-01 23:00:00' + INTERVAL '1' HOUR * n, n " +
                        "FROM UNNEST(ARRAY['a', 'it''s', '', NULL]) s (site), UNNEST(sequence(0, 2)) t (n)");
        View bySite = lake.createView(
                "by_site",
                "partitioning = ARRAY['site']",
                "SELECT site, array_agg(visitor ORDER BY visitor) AS visitors FROM visits GROUP BY site");
        View byDay = lake.createView("by_day", "partitioning = ARRAY['day(at)']", "SELECT at, visitor FROM visits");
        List<Object> untouched = lake.query("SELECT file_path FROM \"by_site$files\" WHERE partition.site = 'a'").getOnlyColumn().toList();

        lake.run(
                "DELETE FROM visits WHERE site = 'it''s'",
                "DELETE FROM visits WHERE visitor = 1 AND (site = '' OR site IS NULL)",
                "INSERT INTO visits VALUES ('new', NULL, 7)");
        bySite.refresh(PARTITION_OVERWRITE);
        byDay.refresh(PARTITION_OVERWRITE);
        assertThat(lake.query("SELECT file_path FROM \"by_site$files\"").getOnlyColumnAsSet()).containsAll(untouched);
        lake.run("INSERT INTO visits VALUES ('a', TIMESTAMP '2026-01-01 00:00:00', 8)");
        byDay.refresh(APPEND_ONLY);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void testFilesStayFewOverManyRefreshes(int formatVersion)
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.setViewsSmall(false);
        View view = lake.createView(
                "mv",
                "format_version = " + formatVersion,
                "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop HAVING sum(amount) % 2 = 1");
        for (int round = 0; round < 8; round++) {
            lake.run("INSERT INTO sales VALUES ('a', 1), ('even%1$s', 2), ('odd%1$s', 3)".formatted(round));
            view.refresh(GROUP_AGGREGATE);
        }
        assertThat((long) lake.value("SELECT count(*) FROM \"mv$files\"")).isLessThan(8);
        lake.assertSameRows("TABLE stock.${schema}.mv", "TABLE mv");
    }

    @Test
    void testSmallViewIsOneFile()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.run("INSERT INTO sales VALUES ('low', -1), ('gone', 1)");
        lake.run(
                "CREATE MATERIALIZED VIEW mv WHEN STALE FAIL " +
                        "WITH (expectations = ARRAY['total > 0 ON VIOLATION DROP ROW']) AS " + TOTALS + " HAVING sum(amount) < 100");
        View view = lake.view("mv", TOTALS + " HAVING sum(amount) BETWEEN 1 AND 99");
        view.refreshFully("FIRST_REFRESH");

        lake.run("INSERT INTO sales VALUES ('a', 4), (NULL, 5), ('high', 100)", "DELETE FROM sales WHERE shop = 'gone'");
        view.refresh(GROUP_AGGREGATE);
        view.assertHistory("rows_inserted, rows_deleted, map_values(violations)", "2, 2, [0]");
        lake.assertRows("SELECT content, record_count FROM \"mv$files\"", "0, 3");

        View above = lake.createView("above", "", "SELECT total FROM mv");
        lake.run("INSERT INTO sales VALUES ('low', -1), ('high', 1)");
        view.refresh(GROUP_AGGREGATE);
        above.assertFresh();

        lake.run("INSERT INTO sales VALUES ('low', 9), ('high', -2)");
        view.refresh(GROUP_AGGREGATE);
        view.assertHistory("rows_inserted, rows_deleted", "2, 0");
        above.refresh(ROW_BASED);
    }

    @Test
    void testLargeFileKeepsFewDeleteFiles()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.run("CREATE TABLE keys AS SELECT a * 1000 + b AS n FROM UNNEST(sequence(0, 59)) x (a), UNNEST(sequence(0, 999)) y (b)");
        View view = lake.createView("SELECT n, sha256(to_big_endian_64(n)) AS digest FROM keys");
        Object file = lake.value("SELECT max_by(file_path, record_count) FROM \"mv$files\"");
        for (int round = 0; round < 6; round++) {
            lake.run("DELETE FROM keys WHERE n = " + round * 1000, "REFRESH MATERIALIZED VIEW mv");
            view.assertHistory("technique, rows_inserted, rows_deleted", "ROW_BASED, 0, 1");
        }
        lake.assertRows("SELECT count_if(content = 1) <= 4, count_if(file_path = '%s') FROM \"mv$files\"".formatted(file), "true, 1");
        lake.assertSameRows("SELECT count(*), sum(n) FROM mv", "SELECT count(*), sum(n) FROM keys");
    }

    @Test
    @Tag("quick")
    void testStaleViewIsReadAsStoredRowsAndChange()
    {
        lake.run(
                "INSERT INTO sales SELECT CAST(a % 7 AS varchar), b FROM UNNEST(sequence(1, 1000)) x (a), UNNEST(sequence(1, 500)) y (b)",
                "CREATE MATERIALIZED VIEW mv GRACE PERIOD INTERVAL '0' SECOND AS " + TOTALS,
                "REFRESH MATERIALIZED VIEW mv",
                "INSERT INTO sales VALUES ('a', 4), ('c', 5)",
                "DELETE FROM sales WHERE shop = 'b'");
        lake.assertSameRows("TABLE mv", TOTALS);
        lake.assertSameRows("SELECT x.total, y.total FROM mv x JOIN mv y USING (shop)", "SELECT total, total FROM (%s)".formatted(TOTALS));
        assertThat(lake.rowsRead("TABLE mv")).isLessThan(100);
        assertThat(lake.freshness("mv")).isEqualTo("STALE");

        // A char has no runners-up. Some group has probably lost its greatest value, and recomputing it would read the table besides the change
        lake.run(
                "CREATE MATERIALIZED VIEW most GRACE PERIOD INTERVAL '0' SECOND AS " +
                        "SELECT amount, max(CAST(shop AS char(1))) AS shop FROM sales GROUP BY amount",
                "REFRESH MATERIALIZED VIEW most",
                "DELETE FROM sales WHERE shop = '6' AND amount < 20");
        assertThat((String) lake.value("EXPLAIN TABLE most")).doesNotContain("sales change");
        assertThat((String) lake.value("EXPLAIN TABLE mv")).contains("sales change");
    }

    @Test
    void testTwoRefreshesAtOnceApplyAChangeOnce()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        View view = lake.createView("SELECT amount FROM sales");
        for (int round = 0; round < 3; round++) {
            lake.run("INSERT INTO sales VALUES ('a', 9)");
            Stream.generate(() -> CompletableFuture.runAsync(() -> lake.run("REFRESH MATERIALIZED VIEW mv"), task -> Thread.ofVirtual().start(task)))
                    .limit(2)
                    .toList()
                    .forEach(refresh -> refresh.exceptionally(failure -> {
                        assertThat(failure).hasMessageContaining("a concurrent refresh committed first");
                        return null;
                    }).join());
            view.refresh(NO_OP);
        }
        lake.run("DELETE FROM sales WHERE amount = 9");
        view.refresh(ROW_BASED);
    }
}
