package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.stream.IntStream;

import static java.util.Collections.nCopies;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

final class TestLimits
{
    @Test
    void testTwelveTablesChangeAtOnce()
    {
        Lake lake = Lake.incremental();
        lake.setSystemProperty("max_reordered_joins", "2");
        assertTwelveTablesChangeAtOnce(lake);
    }

    // Trino's search for the best order of these joins takes a minute
    @Test
    @Tag("long")
    void testTwelveTablesChangeAtOnceWithJoinsReordered()
    {
        assertTwelveTablesChangeAtOnce(Lake.incremental());
    }

    private static void assertTwelveTablesChangeAtOnce(Lake lake)
    {
        lake.spareStages();
        IntStream.range(0, 12).forEach(table -> lake.run("CREATE TABLE t%s AS SELECT * FROM (VALUES 1, 2, 3) t(k)".formatted(table)));
        Lake.View view = lake.createView("SELECT k, count(*) AS n FROM t0 %s GROUP BY k".formatted(
                IntStream.range(1, 12).mapToObj("JOIN t%s USING (k)"::formatted).collect(joining(" "))));

        IntStream.range(0, 12).forEach(table -> lake.run("INSERT INTO t%s VALUES 4".formatted(table)));
        view.refreshFully("TOO_COMPLEX");
        IntStream.of(0, 5, 11).forEach(table -> lake.run("UPDATE t%s SET k = 1 WHERE k = 2".formatted(table)));
        view.refresh(Technique.GROUP_AGGREGATE);
    }

    @Test
    void testQueryThatDoublesAtEachLevel()
    {
        String levels = IntStream.range(0, 40)
                .mapToObj(level -> "w%s AS (SELECT k FROM w%s UNION ALL SELECT k FROM w%2$s)".formatted(level + 1, level))
                .collect(joining(", "));
        assertThat(explain("WITH w0 AS (SELECT k FROM t), %s SELECT k FROM w40".formatted(levels))).isEqualTo("The query has more than 1000 operators");
    }

    @Test
    void testDeepQuery()
    {
        assertThat(explain(nested(70))).isEqualTo("incremental");
        assertThat(explain(nested(160))).isEqualTo("The query nests operators more than 150 deep");
    }

    @Test
    void testLongUnionIsNotDeep()
    {
        assertThat(explain(String.join(" UNION ALL ", nCopies(100, "SELECT k FROM t")))).isEqualTo("incremental");
    }

    private static String nested(int depth)
    {
        return "SELECT k + k AS k FROM (".repeat(depth) + "TABLE t" + ")".repeat(depth);
    }

    private static Object explain(String query)
    {
        Lake lake = new Lake();
        lake.run("CREATE TABLE t (k integer)");
        return lake.value(
                """
                SELECT IF(incremental, 'incremental', message) \
                FROM TABLE(system.explain_mv(query => %s, schema_name => '${schema}'))""".formatted(Sql.literal(query)));
    }
}
