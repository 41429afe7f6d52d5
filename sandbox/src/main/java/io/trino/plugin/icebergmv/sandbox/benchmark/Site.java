package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;

import java.util.Optional;

/**
 * A server, and where the benchmark keeps its tables and views there.
 *
 * @param s3 empty for local files
 */
record Site(SandboxServer server, Optional<S3StandIn> s3)
{
    Site(SandboxServer server)
    {
        this(server, Optional.empty());
    }

    String createSchema(String schema)
    {
        return "CREATE SCHEMA " + schema + s3.map(_ -> " WITH (location = 's3://benchmark/%s')".formatted(schema)).orElse("");
    }

    long requestsSoFar()
    {
        return s3.map(S3StandIn::requestCount).orElse(0L);
    }
}
