package io.trino.plugin.icebergmv.distribution;

import com.google.common.io.MoreFiles;
import io.trino.plugin.icebergmv.sandbox.Build;
import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.ServerSettings;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestInstaller
{
    private static final Build BUILD = Build.current();
    private static final String STOCK_LAUNCHER = "main-class=io.trino.server.TrinoServer\nprocess-name=trino-server\n";

    @TempDir
    static Path unpacked;

    @TempDir
    Path scratch;

    private Path trino;
    private Path launcher;

    @BeforeAll
    static void unpack()
            throws Exception
    {
        run("tar", "-xf", BUILD.checkout().resolve("distribution/target/iceberg-mv.tar").toString(), "-C", unpacked.toString());
    }

    @BeforeEach
    void createTrinoDirectory()
            throws IOException
    {
        trino = scratch.resolve("trino server");
        Files.createDirectories(trino.resolve("plugin/iceberg"));
        Files.createFile(Files.createDirectory(trino.resolve("lib")).resolve("io.trino_trino-main-483.jar"));
        launcher = Files.writeString(Files.createDirectory(trino.resolve("bin")).resolve("launcher.properties"), STOCK_LAUNCHER);
    }

    @Test
    void testInstallTwiceAndUndo()
            throws Exception
    {
        Map<Path, Long> original = listing();
        install();
        Map<Path, Long> installed = listing();
        assertThat(launcher).hasContent("main-class=io.trino.server.mv.MvServer\nprocess-name=trino-server\n");

        Files.createFile(trino.resolve("plugin/iceberg_mv/of-an-older-release.jar"));
        install();
        assertThat(listing()).isEqualTo(installed);

        install("--plugin-only");
        assertThat(launcher).hasContent(STOCK_LAUNCHER);
        assertThat(trino.resolve("lib/iceberg-mv-server.jar")).doesNotExist();
        assertThat(trino.resolve("plugin/iceberg_mv/plugin-mv.jar")).exists();

        install();
        install("--uninstall");
        install("--uninstall");
        assertThat(listing()).isEqualTo(original);
        assertThat(launcher).hasContent(STOCK_LAUNCHER);
    }

    @Test
    void testOnlyTheMainClassChangesInTheLauncher()
            throws Exception
    {
        String text = "# main-class=io.trino.server.TrinoServer\r\n  main-class : %s\r\nprocess-name=trino\\server";
        Files.writeString(launcher, text.formatted("io.trino.server.TrinoServer"));
        install();
        assertThat(Files.readString(launcher)).isEqualTo(text.formatted("io.trino.server.mv.MvServer"));
        install("--uninstall");
        assertThat(Files.readString(launcher)).isEqualTo(text.formatted("io.trino.server.TrinoServer"));
    }

    @Test
    void testHadoopAndSnowflakeComeFromTrinosOwnPlugin()
            throws Exception
    {
        assertThat(install()).contains("fs.hadoop.enabled will not work", "iceberg.catalog.type=snowflake will not work");

        List<String> parts = List.of("hdfs/io.trino_trino-hdfs-483.jar", "net.snowflake_snowflake-jdbc-4.3.1.jar");
        Files.createDirectory(trino.resolve("plugin/iceberg/hdfs"));
        for (String part : parts) {
            Files.createFile(trino.resolve("plugin/iceberg").resolve(part));
        }
        assertThat(install()).doesNotContain("will not work");
        MoreFiles.deleteRecursively(trino.resolve("plugin/iceberg"), ALLOW_INSECURE);
        install();
        assertThat(parts).allSatisfy(part -> assertThat(trino.resolve("plugin/iceberg_mv").resolve(part)).exists());
    }

    @Test
    void testRefusesToRunWithoutItsArchive()
            throws IOException
    {
        Path alone = Files.copy(unpacked.resolve("iceberg-mv/install"), scratch.resolve("install"), COPY_ATTRIBUTES);
        Map<Path, Long> original = listing();
        assertThatThrownBy(() -> run(alone.toString(), trino.toString())).hasMessageContaining("is not the whole archive");
        assertThat(listing()).isEqualTo(original);
    }

    @Test
    void testRefusesAnotherVersion()
            throws IOException
    {
        Files.move(trino.resolve("lib/io.trino_trino-main-483.jar"), trino.resolve("lib/io.trino_trino-main-484.jar"));
        assertRefused("is for Trino 483, but %s has Trino 484".formatted(trino));
    }

    @Test
    void testRefusesAnotherMainClass()
            throws IOException
    {
        Files.writeString(launcher, "main-class=com.example.Server\n");
        assertRefused("names the main class 'com.example.Server'");
    }

    @Test
    void testRefusesAnotherDirectory()
            throws IOException
    {
        Files.delete(launcher);
        assertRefused("is not a Trino directory");
    }

    @Test
    void testArchiveLeavesOutWhatItDoesNotNeed()
            throws IOException
    {
        try (Stream<Path> jars = Files.list(unpacked.resolve("iceberg-mv/plugin/iceberg_mv"))) {
            assertThat(jars.map(jar -> jar.getFileName().toString()))
                    .contains("io.trino_trino-iceberg-483.jar")
                    .noneMatch(name -> name.matches(
                            ".*_(trino-(main|spi|parser|testing)|slice|jackson-annotations|opentelemetry-api|junit-.*|testing-aws)-\\d.*"))
                    .noneMatch(name -> name.matches(".*_(snowflake-jdbc|coral|rocksdbjni|netty-codec-native-quic)-\\d.*"));
        }
    }

    @Test
    void testMainJobRunsFromAnInstallation()
            throws Exception
    {
        install();
        // The file system cache and logical views are what load classes of the libraries that the archive has only in part
        Path catalogs = Files.createDirectories(scratch.resolve("etc/catalog"));
        Files.writeString(catalogs.resolve("cached.properties"), Files.readString(BUILD.defaultEtc().resolve("catalog/lake.properties")) +
                "fs.cache.enabled=true\nfs.cache.directories=%s\nfs.cache.max-sizes=100MB\n".formatted(Files.createDirectory(scratch.resolve("cache"))));
        Build installed = new Build(BUILD.checkout(), BUILD.modules(), trino.resolve("plugin/iceberg_mv"), trino.resolve("lib/iceberg-mv-server.jar"));
        try (SandboxServer server = SandboxServer.start(installed, new ServerSettings(0, scratch.resolve("data"), List.of(catalogs.getParent()), true));
                SqlClient client = server.connect()) {
            client.run("CREATE SCHEMA sales");
            client.run("USE sales");
            client.run("SET SESSION lake.query_rewrite = false");
            for (String table : List.of("customer", "orders", "lineitem", "part")) {
                client.run("CREATE TABLE %1$s AS TABLE tpch.\"sf0.1\".%1$s".formatted(table));
            }
            String query =
                    """
                    SELECT c_nationkey, p_mfgr, year(o_orderdate) AS order_year, count(*) AS lines, sum(l_quantity * l_extendedprice) AS sales
                    FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON o_orderkey = l_orderkey JOIN part ON l_partkey = p_partkey
                    GROUP BY 1, 2, 3""";
            client.run("CREATE MATERIALIZED VIEW summary WHEN STALE FAIL WITH (refresh_policy = 'INCREMENTAL') AS " + query);
            assertRefresh(client, "FULL_RECOMPUTE", query);

            client.run("INSERT INTO lineitem SELECT * FROM lineitem WHERE l_orderkey BETWEEN 1000 AND 2000");
            client.run("UPDATE customer SET c_nationkey = 99 WHERE c_custkey < 10");
            client.run("DELETE FROM orders WHERE o_orderkey < 500");
            assertThat(client.run("SELECT freshness FROM system.mv_freshness").onlyValue()).isEqualTo("STALE");
            assertRefresh(client, "GROUP_AGGREGATE", query);

            client.run("RESET SESSION lake.query_rewrite");
            assertThat(client.viewsUsed(client.run(query))).containsExactly("summary");

            client.run("CREATE VIEW cached.sales.parts AS SELECT p_name FROM cached.sales.part");
            assertThat(client.run("SELECT count(p_name) FROM cached.sales.parts").onlyNumber()).isEqualTo(20_000);

            assertServesPage(server.uri());
        }
    }

    // Only the extension's jar can supply the page's libraries here
    private static void assertServesPage(URI server)
            throws IOException, InterruptedException
    {
        try (HttpClient http = HttpClient.newBuilder().cookieHandler(new CookieManager()).build()) {
            HttpRequest login = HttpRequest.newBuilder(server.resolve("/ui/auth/login"))
                    .header("Content-Type", "application/json")
                    .POST(BodyPublishers.ofString("{\"username\": \"admin\"}"))
                    .build();
            http.send(login, BodyHandlers.discarding());
            for (String file : List.of("main.js", "cytoscape.min.js", "uPlot.iife.min.js", "uPlot.min.css")) {
                HttpRequest request = HttpRequest.newBuilder(server.resolve("/ui/materialized-views/" + file)).build();
                assertThat(http.send(request, BodyHandlers.discarding()).statusCode()).as("%s", file).isEqualTo(200);
            }
        }
    }

    private static void assertRefresh(SqlClient client, String technique, String query)
    {
        QueryResult refresh = client.run("REFRESH MATERIALIZED VIEW summary");
        assertThat(client.technique(refresh, "sales", "summary")).isEqualTo(technique);
        assertThat(client.run("SELECT freshness FROM system.mv_freshness").onlyValue()).isEqualTo("FRESH");
        assertThat(client.run("TABLE summary").rows()).isNotEmpty().containsExactlyInAnyOrderElementsOf(client.run(query).rows());
    }

    private void assertRefused(String message)
            throws IOException
    {
        Map<Path, Long> original = listing();
        assertThatThrownBy(this::install).hasMessageContaining(message);
        assertThat(listing()).isEqualTo(original);
    }

    private Map<Path, Long> listing()
            throws IOException
    {
        try (Stream<Path> paths = Files.walk(trino)) {
            return paths.collect(toImmutableMap(path -> path, path -> Files.isDirectory(path) ? 0 : path.toFile().length()));
        }
    }

    private String install(String... options)
            throws IOException, InterruptedException
    {
        return run(Stream.concat(Stream.of(unpacked.resolve("iceberg-mv/install").toString(), trino.toString()), Stream.of(options)).toArray(String[]::new));
    }

    private static String run(String... command)
            throws IOException, InterruptedException
    {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(output);
        }
        return output;
    }
}
