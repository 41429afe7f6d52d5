package io.trino.plugin.icebergmv;

import io.trino.filesystem.Location;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.testing.QueryRunner;
import org.junit.jupiter.api.Test;

import java.util.List;

import static com.google.inject.util.Modules.EMPTY_MODULE;

final class TestViewLocations
{
    private static final String REFUSAL = "a materialized view is stored there";

    @Test
    void testNoTableAdoptsTheFilesOfAView()
    {
        QueryRunner server = new Lake().server();
        Lake lake = new Lake(server, new ExtraCatalogs(server).add(EMPTY_MODULE)).inOneTask();
        String parent = "local:///" + lake.schema();
        String location = parent + "/mv";
        lake.run("CREATE TABLE t AS SELECT 1 AS x", "CREATE TABLE plain WITH (location = '%s_2') AS SELECT 2 AS x".formatted(location));
        Lake.View view = lake.createView("mv", "location = '%s'".formatted(location), "SELECT x FROM t");

        for (String place : List.of(location, location + "/", location + "/data", location + "/empty", parent, parent + "/mv_2/../mv")) {
            lake.assertFails("CREATE OR REPLACE TABLE taken (x int) WITH (location = '%s')".formatted(place)).hasMessageContaining(REFUSAL);
            lake.assertFails("CREATE OR REPLACE TABLE taken WITH (location = '%s') AS SELECT 1 AS x".formatted(place)).hasMessageContaining(REFUSAL);
            lake.assertFails("ALTER TABLE plain EXECUTE add_files(location => '%s', format => 'PARQUET')".formatted(place)).hasMessageContaining(REFUSAL);
            lake.assertFails("CREATE TABLE taken (x int) WITH (location = '%s')".formatted(place)).hasMessageContaining(REFUSAL);
        }
        view.assertFresh();

        lake.run("CALL system.unregister_table('${schema}', 'plain')", "CALL system.register_table('${schema}', 'beside', '%s_2')".formatted(location));
        lake.assertRows("TABLE beside", "2");
        lake.run("DROP MATERIALIZED VIEW mv", "ALTER TABLE t EXECUTE add_files(location => '%s_2/data', format => 'PARQUET')".formatted(location));
        lake.run("CREATE OR REPLACE TABLE taken (x int) WITH (location = '%s')".formatted(location));
    }

    @Test
    void testConvertedViewIsNotRegisteredFromAnOlderMetadataFile()
    {
        Lake lake = new Lake().inOneTask();
        String location = "local:///converted_" + lake.schema();
        lake.run(
                "CREATE MATERIALIZED VIEW stock.${schema}.mv WITH (location = '%s') AS SELECT 1 AS x".formatted(location),
                "CALL system.convert_materialized_view('${schema}', 'mv')");
        String older = Location.of(lake.table("mv").operations().current().previousFiles().getFirst().file()).fileName();
        lake.assertFails("CALL system.register_table('${schema}', 'taken', '%s', '%s')".formatted(lake.table("mv").location(), older))
                .hasMessageContaining(REFUSAL);
    }
}
