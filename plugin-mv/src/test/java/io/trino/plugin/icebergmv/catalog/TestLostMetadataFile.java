package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Harm;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.ViewFiles;
import io.trino.plugin.icebergmv.view.FileFault;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static org.assertj.core.api.Assertions.assertThat;

final class TestLostMetadataFile
{
    private static final String QUERY = "SELECT 1 AS x";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void testViewsAreKnownAfterRestart(boolean isGlue)
    {
        Lake lake = isGlue ? fixture.lake() : new Lake();
        List<String> views = List.of("replaced", "dropped", "cascaded");
        for (String view : views) {
            lake.run("CREATE MATERIALIZED VIEW %s AS %s".formatted(view, QUERY));
        }
        lake.run("REFRESH MATERIALIZED VIEW replaced");
        for (String view : views) {
            Harm.DELETE.inflict(lake.server(), lake.table(view).location(), ".*");
        }

        restart(lake, views);
        lake.assertRows(
                "SELECT view_name FROM system.mv_freshness WHERE schema_name = '${schema}' AND error LIKE '%metadata file cannot be read%'",
                views.toArray(String[]::new));
        lake.assertRows(
                "SELECT name FROM system.metadata.materialized_views WHERE catalog_name = 'lake' AND schema_name = '${schema}'",
                views.toArray(String[]::new));
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW replaced AS " + QUERY, "DROP MATERIALIZED VIEW dropped");
        ViewFiles.assertRecovers(lake, "replaced", QUERY);
        lake.run("DROP SCHEMA ${schema} CASCADE", "CREATE SCHEMA ${schema}");
    }

    @Test
    void testUnmarkedViewIsKnownByItsPreviousFile()
    {
        Lake lake = fixture.lake();
        lake.createView("totals", "", QUERY);
        // Trino's own connector drops the mark
        lake.table("totals").updateProperties().set("note", "any").commit();
        BaseTable table = lake.table("totals");
        Harm.DELETE.inflict(lake.server(), table.location(), FileFault.fileName(table.operations().current().metadataFileLocation()));

        restart(lake, List.of("totals"));
        lake.assertRows("SELECT view_name, error IS NOT NULL FROM system.mv_freshness WHERE schema_name = '${schema}'", "totals, true");
        lake.run("DROP MATERIALIZED VIEW totals");
        assertThat(ViewFiles.under(ViewFiles.path(lake, table.location()))).isEmpty();
    }

    // The directory is all that a coordinator remembers of which tables are views
    private static void restart(Lake lake, List<String> views)
    {
        views.forEach(view -> service(lake.server(), ViewDirectory.class).remove(new SchemaTableName(lake.schema(), view)));
    }
}
