package io.trino.plugin.icebergmv.connector;

import com.google.common.base.Splitter;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.testing.MaterializedResult;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Replays what dbt sent for the example project, as {@code dbt/record} wrote it down. dbt itself does not run here.
 */
final class TestDbtRecording
{
    private static final String IN_SCHEMA = " WHERE schema_name = '${schema}'";
    private static final String TOTALS = "SELECT shop_id, count(*), sum(amount) FROM orders %s GROUP BY 1";

    private final Queue<String> parts;
    private final Set<String> reads = new HashSet<>();

    TestDbtRecording()
            throws IOException
    {
        parts = new ArrayDeque<>(Splitter.on("\n--@ step ").splitToList(Resources.toString(Resources.getResource("dbt-recording.sql"), UTF_8)));
    }

    @Test
    void testRecordingIsOfThePresentMacros()
            throws IOException
    {
        Hasher digest = Hashing.sha256().newHasher();
        try (Stream<Path> macros = Files.list(Path.of(System.getProperty("sandbox.checkout"), "dbt", "iceberg_mv", "macros"))) {
            for (Path file : macros.sorted().toList()) {
                digest.putString(Files.readString(file).replace("\r\n", "\n"), UTF_8);
            }
        }
        assertThat(parts.remove()).as("The macros have changed: run dbt/record").endsWith("--@ macros " + digest.hash());
    }

    @Test
    void testReplay()
    {
        Lake lake = new Lake().inOneTask();
        parts.remove();

        replay(lake, "first run", "daily_sales, FIRST_REFRESH", "shop_totals, FIRST_REFRESH");
        lake.assertSameRows("TABLE stock.${schema}.shop_totals", TOTALS.formatted(""));
        assertComments(lake, "Each shop's sales by day", "The sum of the orders' amounts");

        List<String> before = metadataFiles(lake);
        replay(lake, "no change");
        assertThat(metadataFiles(lake)).isEqualTo(before);

        replay(lake, "more rows", "daily_sales, GROUP_AGGREGATE", "shop_totals, GROUP_AGGREGATE");
        lake.assertRows("SELECT sum(orders) FROM stock.${schema}.shop_totals", "1200");
        assertThat(lake.table("orders").currentSnapshot().summary()).containsEntry("added-records", "200");

        replay(lake, "fewer rows", "daily_sales, GROUP_AGGREGATE", "shop_totals, GROUP_AGGREGATE");
        lake.assertSameRows("TABLE stock.${schema}.shop_totals", TOTALS.formatted(""));

        replay(lake, "docs, schedule and layout of the text");
        assertComments(lake, "It's -- new; 新", "C:\\'; -- net");
        lake.assertRows("SELECT target_lag FROM system.mv_freshness" + IN_SCHEMA + " AND view_name = 'shop_totals'", "0 01:00:00.000");

        replay(lake, "query and partitioning", "daily_sales, FIRST_REFRESH", "shop_totals, FIRST_REFRESH");
        lake.assertRows("SELECT partition.shop_id FROM \"daily_sales$partitions\"", "0", "1", "2");
        lake.assertSameRows("TABLE stock.${schema}.shop_totals", TOTALS.formatted("WHERE shop_id > 0"));
        assertComments(lake, "It's -- new; 新", "C:\\'; -- net");

        replay(lake, "full refresh", "daily_sales, POLICY_FULL", "shop_totals, POLICY_FULL");

        replay(lake, "view to table");
        lake.assertRows("SELECT view_name FROM system.mv_freshness" + IN_SCHEMA, "daily_sales");

        replay(lake, "table to view, with hooks", "shop_totals, FIRST_REFRESH");
        lake.assertRows("SHOW TABLES", "orders", "daily_sales", "shop_totals", "audit");
        lake.assertRows("TABLE audit", "2");
        assertThat(parts).isEmpty();
    }

    /**
     * @param refreshes each view that the step refreshes, with the reason for a full refresh or else the technique
     */
    private void replay(Lake lake, String step, String... refreshes)
    {
        List<String> statements = Splitter.on("\n--@ statement\n").splitToList(parts.remove());
        assertThat(statements.getFirst()).isEqualTo(step);
        Object start = lake.value("SELECT coalesce(max(query_id), '') FROM system.mv_refresh_history" + IN_SCHEMA);
        Lake client = lake;
        for (String statement : statements.subList(1, statements.size())) {
            // The recording already follows from their answers, so once is enough to show that they run
            if (statement.matches("(?s)\\s*(select|describe|show)\\b.*") && !reads.add(statement)) {
                continue;
            }
            MaterializedResult result = client.query(statement);
            if (!result.getSetSessionProperties().isEmpty()) {
                client = lake.as(lake.session().getUser());
                client.set("refresh_policy", requireNonNull(result.getSetSessionProperties().get("lake.refresh_policy")));
            }
            if (!result.getResetSessionProperties().isEmpty()) {
                client = lake;
            }
        }
        lake.assertRows(
                "SELECT view_name, coalesce(reason_code, technique) FROM system.mv_refresh_history%s AND query_id > '%s'".formatted(IN_SCHEMA, start),
                refreshes);
        lake.assertRows("SELECT DISTINCT freshness FROM system.mv_freshness" + IN_SCHEMA, "FRESH");
    }

    private static void assertComments(Lake lake, String ofView, String ofColumn)
    {
        assertThat(lake.table("daily_sales").properties()).containsEntry("comment", ofView);
        assertThat(lake.table("daily_sales").schema().findField("revenue").doc()).isEqualTo(ofColumn);
    }

    private static List<String> metadataFiles(Lake lake)
    {
        return Stream.of("orders", "daily_sales", "shop_totals").map(name -> lake.table(name).operations().current().metadataFileLocation()).toList();
    }
}
