package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

final class TestSharedRows
{
    private static final String ROWS = """
            SELECT n, to_hex(md5(to_big_endian_64(n))) AS k, IF(n % 3 > 0, ARRAY[n, NULL]) AS a, lpad(CAST(n AS varchar), 4000, 'x') AS wide
            FROM TABLE(sequence(1, 6000)) AS numbers (n)""";

    private final Lake lake = Lake.incremental().inOneTask();

    @Test
    void testDeletedRowsAreReadOnce()
    {
        lake.run("CREATE TABLE t AS " + ROWS);
        assertCostsOneScan("SELECT n, k, a FROM t", "DELETE FROM t WHERE n % 100 = 0");
    }

    @Test
    void testRowsWithTheSameKeysAreReadOnce()
    {
        lake.run("CREATE TABLE t AS " + ROWS, "CREATE TABLE u AS SELECT k FROM t WHERE n < 200");
        String join = "SELECT n, k, a FROM t JOIN u USING (k)";
        // The first lookup makes the fingerprints
        View first = lake.createView("first", "query_rewrite = false", join);
        lake.run("DELETE FROM u WHERE k < '4'");
        first.refresh(ROW_BASED);

        assertCostsOneScan(join, "DELETE FROM u WHERE k < '8'");
    }

    @Test
    void testScansWithOtherColumnsAndFilters()
    {
        lake.run("CREATE TABLE t AS " + ROWS);
        View view = lake.createView("""
                SELECT n AS v FROM t WHERE n > 7000
                UNION ALL SELECT n FROM t WHERE n > 3000
                UNION ALL SELECT n FROM t
                UNION ALL SELECT length(ltrim(k, 'ABC')) + n FROM t
                UNION ALL SELECT CAST(ltrim(wide, 'x') AS bigint) FROM t
                UNION ALL SELECT a[1] + length(ltrim(wide, 'x')) FROM t""");
        lake.run("DELETE FROM t WHERE n % 100 = 0");
        view.refresh(ROW_BASED);

        // More rows than a page has, and more bytes than are shared
        lake.run("DELETE FROM t WHERE n % 10 > 1");
        view.refresh(ROW_BASED);
    }

    private void assertCostsOneScan(String rows, String change)
    {
        String totals = "SELECT sum(n + length(ltrim(k, 'ABC')) + coalesce(a[1], 0)) AS total FROM (%s)";
        String once = totals.formatted(rows);
        String twice = totals.formatted(rows + " UNION ALL " + rows);
        lake.createView("once", "query_rewrite = false", once);
        lake.createView("twice", "query_rewrite = false", twice);
        lake.run(change);

        long bytes = bytesRead("once", once);
        assertThat(bytes).isGreaterThan(50_000);
        assertThat(bytesRead("twice", twice)).isBetween(bytes * 3 / 4, bytes * 5 / 4);
    }

    private long bytesRead(String view, String query)
    {
        long bytes = lake.stats("REFRESH MATERIALIZED VIEW " + view).getPhysicalInputDataSize().toBytes();
        lake.view(view, query).assertHistory("technique", GROUP_AGGREGATE.name());
        lake.assertSameRows("TABLE " + view, query);
        return bytes;
    }
}
