package io.trino.plugin.icebergmv.sandbox;

import com.google.common.base.Joiner;
import com.google.common.collect.Iterables;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A packaged server on stand-ins that outlive it. It comes back on the same port.
 */
final class SoakSite
        implements Closeable
{
    static final String SCHEMA = "soak";

    final GlueStandIn glue = new GlueStandIn();
    final S3StandIn s3 = new S3StandIn();

    private final Path directory;
    private final int port = SandboxServer.freePort(0);
    // Odd while the server is down
    private final AtomicInteger epoch = new AtomicInteger(-1);
    private volatile SandboxServer server;

    SoakSite(Path directory)
            throws IOException, InterruptedException
    {
        this.directory = directory;
        glue.data().addDatabase(SCHEMA);
        start();
    }

    SqlClient connect()
    {
        SqlClient client = server.connect();
        client.run("USE " + SCHEMA);
        return client;
    }

    int epoch()
    {
        return epoch.get();
    }

    boolean hasBeenUpSince(int earlierEpoch)
    {
        return earlierEpoch % 2 == 0 && earlierEpoch == epoch.get();
    }

    void kill()
    {
        epoch.incrementAndGet();
        server.kill();
    }

    void restart()
            throws IOException, InterruptedException
    {
        server.close();
        start();
    }

    @Override
    public void close()
            throws IOException
    {
        try (glue; s3) {
            server.close();
        }
    }

    private void start()
            throws IOException, InterruptedException
    {
        int generation = (epoch.get() + 1) / 2;
        Path data = directory.resolve("server-" + generation);
        Path overlay = data.resolve("overlay");
        // The cache hides a lost manifest until a restart, so every other server runs without it
        Files.writeString(Files.createDirectories(overlay.resolve("catalog")).resolve("lake.properties"), """
                connector.name=iceberg_mv
                hive.metastore.glue.default-warehouse-dir=s3://lake/warehouse
                iceberg.expire-snapshots.min-retention=0s
                iceberg.metadata-cache.enabled=%s
                %s
                """.formatted(
                generation % 2 == 1,
                Joiner.on('\n').join(Iterables.concat(GlueStandIn.catalogProperties(glue.endpoint()).entrySet(), s3.catalogProperties().entrySet()))));
        Files.writeString(overlay.resolve("config.properties"), "query.max-memory-per-node=100MB");
        server = SandboxServer.start(Build.current(), new ServerSettings(port, data, List.of(overlay), true));
        epoch.incrementAndGet();
    }
}
