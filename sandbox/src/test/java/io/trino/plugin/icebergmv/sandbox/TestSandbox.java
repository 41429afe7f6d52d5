package io.trino.plugin.icebergmv.sandbox;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestSandbox
{
    @TempDir
    Path scratch;

    @Test
    void testTourThenServeItsData()
            throws Exception
    {
        Path data = scratch.resolve("my data");
        try (RunningCommand tour = new RunningCommand("sandbox", "--port", 0, "--data", data)) {
            assertThat(tour.awaitExit(0))
                    .containsSubsequence("Technique: FULL_RECOMPUTE", "| FRESH", "| STALE", "Technique: GROUP_AGGREGATE", "| FRESH", "Views used: [sales]")
                    .containsSubsequence("Ask which view", "CREATE MATERIALIZED VIEW", "sum(", "/ui/materialized-views");
        }

        Path etc = Files.createDirectories(scratch.resolve("etc/catalog")).getParent();
        Files.writeString(etc.resolve("access-control.properties"), "access-control.name=file\nsecurity.config-file=etc/rules.json");
        Files.writeString(etc.resolve("rules.json"), """
                {
                  "tables": [{"table": "orders", "privileges": []}, {"privileges": ["SELECT", "GRANT_SELECT", "OWNERSHIP"]}],
                  "system_information": [{"allow": ["read"]}]
                }""");
        Files.writeString(etc.resolve("catalog/lake.properties"), "iceberg.file-format=ORC");
        Files.writeString(
                etc.resolve("catalog/stock.properties"),
                Files.readString(Build.current().defaultEtc().resolve("catalog/lake.properties")).replace("iceberg_mv", "iceberg"));

        URI uri;
        try (RunningCommand serve = new RunningCommand("sandbox", "serve", "--port", 0, "--data", data, "--etc", etc, "--plugin-only")) {
            uri = URI.create(serve.awaitLine("Trino is ready at (.*)"));
            try (SqlClient client = new SqlClient(uri)) {
                assertThat(client.run("SELECT sum(lines) FROM stock.tour.sales").onlyNumber())
                        .isEqualTo(client.run("SELECT count(*) FROM tour.lineitem").onlyNumber());
                assertThatThrownBy(() -> client.run("TABLE tour.orders")).hasMessageContaining("Access Denied");
                assertThatThrownBy(() -> client.run("TABLE system.runtime.mv_rewrites")).hasMessageContaining("does not exist");
                client.run("CREATE TABLE tour.\"売上\" AS SELECT 1 AS n");
                assertThat(client.run("SELECT \"$path\" FROM tour.\"売上\"").onlyValue()).endsWith(".orc");
            }
            assertThat(metrics(uri)).contains("lake_TYPE_RefreshStats_ATTRIBUTE_GroupAggregate 0.0", "lake_TYPE_ViewStats_ATTRIBUTE_MaxStalenessSeconds");
            assertRefused("Another sandbox is using", "--port", 0, "--data", data);
            assertRefused("Cannot listen on port " + uri.getPort(), "--port", uri.getPort(), "--data", scratch.resolve("other"));
        }
        assertThat(SandboxServer.isFree(uri.getPort())).isTrue();
    }

    @Test
    void testBadOptions()
            throws Exception
    {
        assertRefused("No such directory of configuration files", "--port", 0, "--data", scratch, "--etc", scratch.resolve("absent"));
        assertRefused("The port must be between", "--port", 65536, "--data", scratch);
    }

    private static String metrics(URI server)
            throws IOException
    {
        URLConnection connection = server.resolve("/metrics").toURL().openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("X-Trino-User", "admin");
        connection.setRequestProperty("Accept", "*/*");
        try (InputStream response = connection.getInputStream()) {
            return new String(response.readAllBytes(), UTF_8);
        }
    }

    private static void assertRefused(String message, Object... options)
            throws Exception
    {
        try (RunningCommand command = new RunningCommand("sandbox", options)) {
            assertThat(command.awaitExit(1)).contains(message).doesNotContain("\tat ");
        }
    }
}
