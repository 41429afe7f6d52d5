package io.trino.plugin.icebergmv.incremental;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.trino.plugin.icebergmv.incremental.pass.Passes;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The differential tests run with and without the speed-ups, which shows something only if the switches work.
 */
final class TestSpeedUps
{
    @Test
    void testEachSwitchMakesARefreshReadMore()
    {
        Lake lake = Lake.incremental();
        lake.spareStages();
        // Trino would drop the rows that the accelerators do, and so hide whether they ran
        lake.setSystemProperty("enable_dynamic_row_filtering", "false");
        lake.run("CREATE TABLE t AS SELECT o_orderkey AS k, o_custkey AS v FROM tpch.tiny.orders");
        String query = "SELECT k, max_by(v, v) AS v FROM t GROUP BY k";
        for (String view : new String[] {"fast", "without_passes", "without_accelerators"}) {
            lake.inOneTask().run("CREATE MATERIALIZED VIEW %s WHEN STALE FAIL AS %s".formatted(view, query), "REFRESH MATERIALIZED VIEW " + view);
        }
        lake.run("INSERT INTO t VALUES (1, 100000)");

        long fast = rowsReadByRefresh(lake, "fast", query);
        lake.set("incremental_passes_enabled", "false");
        assertThat(rowsReadByRefresh(lake, "without_passes", query)).isGreaterThan(fast + 10_000);
        lake.set("incremental_passes_enabled", "true");
        lake.set("scan_accelerators_enabled", "false");
        assertThat(rowsReadByRefresh(lake, "without_accelerators", query)).isGreaterThan(fast + 10_000);
    }

    @Test
    void testRulesDoNotDependOnPasses()
    {
        noClasses().should().dependOnClassesThat().resideInAPackage(Passes.class.getPackageName())
                .check(new ClassFileImporter().importPackagesOf(Rule.class));
    }

    private static long rowsReadByRefresh(Lake lake, String view, String query)
    {
        long rows = lake.rowsRead("REFRESH MATERIALIZED VIEW " + view);
        lake.view(view, query).assertHistory("technique", Technique.GENERIC_AGGREGATE.name());
        lake.inOneTask().assertRows("SELECT count(*), max(v) FROM " + view, "15000, 100000");
        return rows;
    }
}
