package io.trino.plugin.icebergmv.incremental;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.trino.plugin.icebergmv.incremental.pass.Passes;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import java.util.List;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The differential tests run with and without the speed-ups, which shows something only if the switches work.
 */
final class TestSpeedUps
{
    @Test
    void testPassesCanBeSwitchedOff()
    {
        Lake lake = Lake.incremental().inOneTask();
        // With nothing pruned, the rows read tell how often the plan scans the left side: once, or at both moments
        lake.setSystemProperty("enable_dynamic_filtering", "false");
        lake.run("CREATE TABLE t AS SELECT c_custkey AS k FROM tpch.tiny.customer", "CREATE TABLE u AS SELECT BIGINT '1' AS k, 1 AS v");
        String query = "SELECT count(v) AS n FROM t LEFT JOIN u ON t.k = u.k";

        assertThat(rowsSpared(lake, "incremental_passes_enabled", query, "INSERT INTO u VALUES (2, 2)", GROUP_AGGREGATE)).isGreaterThan(1000);
    }

    @Test
    void testLeftJoinToGroupsEvaluatesTheirChangeOnce()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES 1, 2, 3) AS given (k)", "CREATE TABLE u AS SELECT 1 AS k, BIGINT '1' AS v");
        Lake.View view = lake.createView("SELECT k, total FROM t LEFT JOIN (SELECT k, sum(v) AS total FROM u GROUP BY k) USING (k)");
        lake.run("INSERT INTO u SELECT CAST(n % 2 + 1 AS integer), n FROM UNNEST(sequence(1, 1000)) AS numbers (n)");

        // And once for the store
        assertThat(view.refreshCountingRows(ROW_BASED)).isBetween(2000L, 2100L);
    }

    @Test
    void testScanAcceleratorsCanBeSwitchedOff()
    {
        Lake lake = Lake.incremental();
        lake.spareStages();
        // Trino would drop the rows that the accelerators do, and so hide whether they ran
        lake.setSystemProperty("enable_dynamic_row_filtering", "false");
        lake.run("CREATE TABLE t AS SELECT c_custkey AS k FROM tpch.tiny.customer", "CREATE TABLE u AS SELECT BIGINT '1' AS k, 1 AS v");
        String query = "SELECT v FROM t JOIN u ON t.k = u.k";

        assertThat(rowsSpared(lake, "scan_accelerators_enabled", query, "INSERT INTO u VALUES (2, 2)", APPEND_ONLY)).isGreaterThan(1000);
    }

    @Test
    void testRulesDoNotDependOnPasses()
    {
        noClasses().should().dependOnClassesThat().resideInAPackage(Passes.class.getPackageName())
                .check(new ClassFileImporter().importPackagesOf(Rule.class));
    }

    /**
     * How many more rows a refresh reads for the same change with the property off.
     */
    private static long rowsSpared(Lake lake, String property, String query, String change, Technique technique)
    {
        lake.inOneTask().createView("fast", "", query);
        lake.inOneTask().createView("plain", "", query);
        lake.run(change);
        long fast = lake.rowsRead("REFRESH MATERIALIZED VIEW fast");
        lake.set(property, "false");
        long plain = lake.rowsRead("REFRESH MATERIALIZED VIEW plain");

        for (String view : List.of("fast", "plain")) {
            lake.view(view, query).assertHistory("technique", technique.name());
            lake.inOneTask().assertSameRows("SELECT * FROM " + view, query);
        }
        return plain - fast;
    }
}
