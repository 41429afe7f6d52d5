package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.base.Joiner;
import com.google.common.collect.Iterables;
import io.trino.plugin.icebergmv.sandbox.Build;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;

import static com.google.common.io.MoreFiles.deleteRecursively;
import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;

/**
 * Writes the configuration of the benchmark's servers, in which {@code lake}, on our connector, and {@code iceberg}, on Trino's, differ in nothing else.
 */
final class Overlays
{
    private Overlays() {}

    static Path embedded(Build build, Path data)
            throws IOException
    {
        return write(data, Files.readString(build.defaultEtc().resolve("catalog", "lake.properties")));
    }

    static Path onAws(GlueStandIn glue, S3StandIn s3, Path data)
            throws IOException
    {
        // The stand-in has no multipart upload, so each file must fit in one part
        return write(data, """
                           connector.name=iceberg_mv
                           fs.local.enabled=true
                           local.location=${ENV:SANDBOX_WAREHOUSE}
                           hive.metastore.glue.default-warehouse-dir=local:///glue
                           iceberg.expire-snapshots.min-retention=0s
                           iceberg.target-max-file-size=128MB
                           s3.streaming.part-size=256MB
                           """ + Joiner.on('\n').join(Iterables.concat(
                GlueStandIn.catalogProperties(glue.endpoint()).entrySet(),
                s3.catalogProperties().entrySet())));
    }

    /**
     * For every node. System properties, unlike those in a file, may go unused by a worker.
     */
    static Path twoWorkers(Build build, Path data)
            throws IOException
    {
        Path overlay = Files.createDirectories(data.resolve("cluster-overlay"));
        String settings = """
                          -XX:MaxRAMPercentage=20
                          -Dnode-scheduler.include-coordinator=false
                          -Dquery-manager.required-workers=2
                          """;
        Files.writeString(overlay.resolve("jvm.config"), Files.readString(build.defaultEtc().resolve("jvm.config")) + settings);
        Files.writeString(overlay.resolve("config.properties"), "metrics.jmx-object-names=java.lang:type=Threading");
        return overlay;
    }

    /**
     * The server remembers no query of another suite or an earlier run.
     */
    static Path noWorkload(Path data)
            throws IOException
    {
        Path overlay = data.resolve("advisor-overlay");
        Path saved = data.resolve("advisor-workload").toAbsolutePath();
        if (Files.exists(saved)) {
            deleteRecursively(saved, ALLOW_INSECURE);
        }
        Properties settings = new Properties();
        settings.setProperty("mv.data-directory", saved.toString());
        try (OutputStream out = Files.newOutputStream(Files.createDirectories(overlay).resolve("config.properties"))) {
            settings.store(out, null);
        }
        return overlay;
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
