package io.trino.plugin.icebergmv.view;

import com.google.common.io.MoreFiles;
import com.google.common.io.Resources;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Views that a released version stored must open and refresh in every later one. Never regenerate an archive: add one for each new format.
 * <p>
 * {@code stored-format-N.zip} is a schema of the embedded catalog. Its views were refreshed incrementally once, and are fresh:
 * <pre>
 * sales (shop varchar, amount integer, at timestamp(6) with time zone)
 * large:   a logical view of the sales with amount &gt; 1
 * totals:  by shop over large, with state columns, a group hidden by HAVING, a zoned column and an expectation
 * best:    over totals
 * entries: every row of sales, partitioned, with a delete file
 * </pre>
 * {@code stored-format-1-regrouped.zip} has two views whose state is laid out otherwise today.
 */
final class TestStoredFormat
{
    private static final String TOTALS = "SELECT shop, avg(amount), at_timezone(max(at), 'Asia/Tokyo') FROM large GROUP BY shop HAVING count(*) > 1";

    private final Lake lake = Lake.incremental();

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void testViewsStayFreshAndIncremental(int format)
            throws Exception
    {
        unpack("stored-format-%s.zip".formatted(format));
        Lake stored = lake.inSchema("format_" + format);
        stored.assertRows(
                "SELECT view_name, freshness, error FROM system.mv_freshness WHERE schema_name = '${schema}'",
                "totals, FRESH, null",
                "best, FRESH, null",
                "entries, FRESH, null");
        assertViewsEqualTheirQueries(stored);

        stored.run(
                "INSERT INTO sales VALUES ('hidden', 50, NULL)",
                "DELETE FROM sales WHERE amount = 2",
                "REFRESH MATERIALIZED VIEW totals",
                "REFRESH MATERIALIZED VIEW best",
                "REFRESH MATERIALIZED VIEW entries");
        assertViewsEqualTheirQueries(stored);
        stored.assertRows(
                "SELECT view_name, count(*), count_if(technique = 'FULL_RECOMPUTE') FROM system.mv_refresh_history WHERE schema_name = '${schema}' GROUP BY 1",
                "totals, 3, 1",
                "best, 3, 1",
                "entries, 3, 1");
        assertThat(stored.table("totals").currentSnapshot().summary()).containsKey("iceberg-mv.refresh").doesNotContainKey("refresh-state");
    }

    @Test
    void testEarlierStateIsReplacedByOneFullRefresh()
            throws Exception
    {
        unpack("stored-format-1-regrouped.zip");
        Map<String, String> views = Map.of(
                "shares", "SELECT shop, item, sum(sum(amount)) OVER (PARTITION BY shop) FROM format_1_regrouped.sales GROUP BY shop, item",
                "sums", "SELECT shop, sum(amount) FROM format_1_regrouped.sales GROUP BY shop");
        views.forEach((view, query) -> lake.assertSameRows("TABLE format_1_regrouped." + view, query));
        for (String change : List.of("DELETE FROM %s WHERE amount < 3", "INSERT INTO %s VALUES ('a', 'y', 9)")) {
            lake.run(change.formatted("format_1_regrouped.sales"));
            views.forEach((view, query) -> {
                lake.run("REFRESH MATERIALIZED VIEW format_1_regrouped." + view);
                lake.assertSameRows("TABLE format_1_regrouped." + view, query);
            });
        }
        lake.assertRows(
                "SELECT view_name, array_agg(coalesce(reason_code, technique) ORDER BY start_time) FROM system.mv_refresh_history " +
                        "WHERE schema_name = 'format_1_regrouped' GROUP BY 1",
                "shares, [FIRST_REFRESH, STATE_MISSING, WINDOW_FUNCTION]",
                "sums, [FIRST_REFRESH, STATE_MISSING, GROUP_AGGREGATE]");
    }

    private static void assertViewsEqualTheirQueries(Lake lake)
    {
        lake.assertSameRows("TABLE totals", TOTALS);
        lake.assertSameRows("TABLE best", "SELECT count(*), max(mean) FROM totals");
        lake.assertSameRows("TABLE entries", "SELECT shop, amount FROM sales");
    }

    private void unpack(String archive)
            throws Exception
    {
        Path catalog = LakeQueryRunner.warehouse(lake.server()).resolve("lake");
        try (FileSystem zip = FileSystems.newFileSystem(Path.of(Resources.getResource(archive).toURI())); Stream<Path> entries = Files.walk(zip.getPath("/"))) {
            for (Path entry : entries.filter(Files::isRegularFile).toList()) {
                Path file = catalog.resolve(entry.toString().substring(1));
                MoreFiles.createParentDirectories(file);
                Files.copy(entry, file);
            }
        }
    }
}
