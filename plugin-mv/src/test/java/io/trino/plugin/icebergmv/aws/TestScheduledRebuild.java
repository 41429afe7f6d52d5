package io.trino.plugin.icebergmv.aws;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import static io.trino.testing.assertions.Assert.assertEventually;

final class TestScheduledRebuild
{
    private static final AwsServer AWS = AwsServer.get();

    @Test
    void testOnRestCatalogWithoutCache()
    {
        Lake lake = AWS.newLake(AWS.catalog("rest_uncached", "iceberg_mv", () -> ImmutableMap.<String, String>builder()
                .putAll(new RestCatalogServer(AWS.s3, false).catalogProperties())
                .put("iceberg.metadata-cache.enabled", "false")
                .buildOrThrow()));
        lake.run(Sales.TABLE, "CREATE MATERIALIZED VIEW mv AS " + Sales.QUERY, "REFRESH MATERIALIZED VIEW mv");
        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES refresh_interval = '1d'");
        lake.query("SELECT manifest_list FROM \"mv$snapshots\"").getOnlyColumn().forEach(list -> AWS.s3.put((String) list, new byte[100]));

        lake.assertSameRows("TABLE mv", Sales.QUERY);
        assertEventually(() -> lake.assertRows(
                "SELECT state, reason_code FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND trigger = 'SCHEDULE'",
                "SUCCEEDED, STORED_ROWS_DAMAGED"));
        lake.view("mv", Sales.QUERY).refresh(Technique.NO_OP);
        lake.run("DROP MATERIALIZED VIEW mv");
    }
}
