package io.trino.plugin.icebergmv.schedule;

import io.trino.plugin.icebergmv.ExtraCatalogs;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

import static com.google.inject.util.Modules.EMPTY_MODULE;
import static org.assertj.core.api.Assertions.assertThat;

final class TestAnotherTrinoBuild
{
    @Test
    void testViewsAreRefusedAndTablesAreServed()
    {
        ExtraCatalogs catalogs = new ExtraCatalogs(new Lake().server());
        Lake healthy = new Lake(new Lake().server(), catalogs.add(EMPTY_MODULE));
        healthy.run("CREATE TABLE t AS SELECT 1 AS x");
        Lake.View view = healthy.createView("mv", "target_lag = '1m'", "SELECT x FROM t");
        String catalog = catalogs.addOnAnotherBuild();
        String schema = catalog + "." + healthy.schema();

        for (String statement : List.of(
                "TABLE $.mv",
                "TABLE $.\"mv$files\"",
                "REFRESH MATERIALIZED VIEW $.mv",
                "CREATE MATERIALIZED VIEW $.other AS SELECT 1 AS x",
                "CREATE OR REPLACE MATERIALIZED VIEW $.mv AS SELECT 1 AS x",
                "ALTER MATERIALIZED VIEW $.mv RENAME TO $.other",
                "ALTER MATERIALIZED VIEW $.mv SET PROPERTIES format = 'ORC'",
                "DROP MATERIALIZED VIEW $.mv",
                "INSERT INTO $.mv VALUES 2",
                "UPDATE $.mv SET x = 2",
                "DELETE FROM $.mv",
                "TRUNCATE TABLE $.mv",
                "ANALYZE $.mv",
                "ALTER TABLE $.mv ADD COLUMN y int",
                "ALTER TABLE $.mv EXECUTE optimize",
                "COMMENT ON TABLE $.mv IS 'x'",
                "CREATE OR REPLACE TABLE $.mv AS SELECT 2 AS x",
                "CREATE OR REPLACE TABLE $.mv (x int)",
                "DROP TABLE $.mv",
                "DROP SCHEMA " + schema + " CASCADE",
                "CALL %s.system.refresh_materialized_view('${schema}', 'mv')".formatted(catalog),
                "CALL %s.system.convert_materialized_view('${schema}', 'mv')".formatted(catalog),
                "TABLE %s.system.mv_freshness".formatted(catalog),
                "SELECT * FROM TABLE(%s.system.explain_mv(query => 'SELECT 1 AS x'))".formatted(catalog))) {
            healthy.assertFails(statement.replace("$.", schema + "."))
                    .hasMessageContaining("made for another build of Trino")
                    .hasMessageContaining("plannerContext");
        }
        healthy.assertFails("CALL %s.system.unregister_table('${schema}', 'mv')".formatted(catalog)).hasMessageContaining("not a table");
        view.assertFresh();

        healthy.run(
                "INSERT INTO %s.t VALUES 2".formatted(schema),
                "CREATE TABLE %s.copy AS TABLE %s.t".formatted(schema, schema),
                "DELETE FROM %s.copy WHERE x = 1".formatted(schema));
        healthy.assertRows("TABLE %s.copy".formatted(schema), "2");
        healthy.assertRows("SELECT count(*) FROM %s.\"t$files\"".formatted(schema), "2");
        healthy.assertRows("SHOW TABLES FROM " + schema, "t", "copy", "mv");
        healthy.assertRows("SELECT name, freshness FROM system.metadata.materialized_views WHERE catalog_name = '%s'".formatted(catalog), "mv, UNKNOWN");

        // The view is stale and due. A refresh that was tried would fail
        Instant later = Instant.now().plus(Duration.ofHours(1));
        catalogs.service(catalog, Scheduler.class).tick(later).join();
        assertThat(catalogs.service(catalog, ViewStats.class).getFailingSchedules()).isZero();
        assertThat(catalogs.service(catalog, Timetable.class).due(later)).hasSize(1);
        view.assertStale("");
    }
}
