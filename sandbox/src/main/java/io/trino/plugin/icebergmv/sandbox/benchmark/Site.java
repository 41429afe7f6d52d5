package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;

import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * A server, where the benchmark keeps its tables and views there, and what else it counts during a refresh.
 */
record Site(SandboxServer server, boolean isOnS3, Optional<Meter> meter)
{
    record Meter(String unit, LongSupplier reading) {}

    static Site local(SandboxServer server)
    {
        return new Site(server, false, Optional.empty());
    }

    static Site onS3(SandboxServer server, S3StandIn s3)
    {
        return new Site(server, true, Optional.of(new Meter("Requests", s3::requestCount)));
    }

    static Site cluster(SandboxServer coordinator)
    {
        return new Site(
                coordinator,
                false,
                Optional.of(new Meter("Coordinator MB", () -> coordinator.metric("JMX_java_lang_TYPE_Threading_ATTRIBUTE_TotalThreadAllocatedBytes") >> 20)));
    }

    String createSchema(String schema)
    {
        return "CREATE SCHEMA " + schema + (isOnS3 ? " WITH (location = 's3://benchmark/%s')".formatted(schema) : "");
    }

    long countSoFar()
    {
        return meter.map(found -> found.reading().getAsLong()).orElse(0L);
    }
}
