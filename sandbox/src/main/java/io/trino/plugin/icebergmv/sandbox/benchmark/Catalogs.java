package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.base.Joiner;
import io.trino.plugin.icebergmv.sandbox.Build;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Writes an overlay in which {@code lake}, on our connector, and {@code iceberg}, on Trino's, differ in nothing else.
 */
final class Catalogs
{
    private Catalogs() {}

    static Path embedded(Build build, Path data)
            throws IOException
    {
        return write(data, Files.readString(build.defaultEtc().resolve("catalog", "lake.properties")));
    }

    static Path onGlue(URI endpoint, Path data)
            throws IOException
    {
        return write(data, """
                           connector.name=iceberg_mv
                           fs.local.enabled=true
                           local.location=${ENV:SANDBOX_WAREHOUSE}
                           hive.metastore.glue.default-warehouse-dir=local:///glue
                           """ + Joiner.on('\n').withKeyValueSeparator('=').join(GlueStandIn.catalogProperties(endpoint)));
    }

    private static Path write(Path data, String lake)
            throws IOException
    {
        Path overlay = data.resolve("overlay");
        Path catalogs = Files.createDirectories(overlay.resolve("catalog"));
        Files.writeString(catalogs.resolve("lake.properties"), lake);
        Files.writeString(catalogs.resolve("iceberg.properties"), lake.replace("connector.name=iceberg_mv", "connector.name=iceberg"));
        // Rows are loaded in key order, as they would have arrived
        Files.writeString(catalogs.resolve("tpch.properties"), "tpch.splits-per-node=1");
        return overlay;
    }
}
