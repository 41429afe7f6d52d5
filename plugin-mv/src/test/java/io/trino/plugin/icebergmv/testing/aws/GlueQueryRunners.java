package io.trino.plugin.icebergmv.testing.aws;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.testing.QueryRunner;

import java.nio.file.Path;
import java.util.Map;

public final class GlueQueryRunners
{
    public static final String STOCK_CATALOG = "iceberg";

    private GlueQueryRunners() {}

    /**
     * Catalog {@code lake} is on local files and on the stand-in, which closes with the server.
     */
    public static LakeQueryRunner.Builder onGlue(GlueStandIn glue)
    {
        return LakeQueryRunner.builder().registerResource(glue).setCatalog(warehouse -> glueCatalog(glue, warehouse));
    }

    public static Map<String, String> glueCatalog(GlueStandIn glue, Path warehouse)
    {
        return ImmutableMap.<String, String>builder()
                .putAll(GlueStandIn.catalogProperties(glue.endpoint()))
                .put("hive.metastore.glue.default-warehouse-dir", "local:///lake")
                .put("fs.local.enabled", "true")
                .put("local.location", warehouse.toString())
                .put("iceberg.expire-snapshots.min-retention", "0s")
                .put("iceberg.remove-orphan-files.min-retention", "0s")
                .put("iceberg.register-table-procedure.enabled", "true")
                .buildOrThrow();
    }

    /**
     * Installs Trino's own Iceberg plugin, with catalog {@code iceberg}.
     */
    public static void addStockCatalog(QueryRunner runner, Map<String, String> properties)
    {
        runner.installPlugin(new IcebergPlugin());
        runner.createCatalog(STOCK_CATALOG, "iceberg", properties);
    }
}
