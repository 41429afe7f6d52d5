package io.trino.plugin.icebergmv.schedule;

import com.google.common.collect.ImmutableMap;
import com.google.inject.Key;
import io.airlift.security.cert.CertificateBuilder;
import io.airlift.security.pem.PemWriter;
import io.jsonwebtoken.JwtBuilder;
import io.jsonwebtoken.Jwts;
import io.jsonwebtoken.security.Keys;
import io.trino.execution.QueryInfo;
import io.trino.execution.QueryManager;
import io.trino.execution.QueryStats;
import io.trino.execution.SqlTaskManager;
import io.trino.execution.TaskId;
import io.trino.execution.TaskInfo;
import io.trino.metadata.CatalogManager;
import io.trino.plugin.icebergmv.connector.ConnectorServices;
import io.trino.plugin.icebergmv.testing.Gate;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.Pause;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.server.BasicQueryInfo;
import io.trino.server.security.PasswordAuthenticatorManager;
import io.trino.spi.QueryId;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.security.AccessDeniedException;
import io.trino.spi.security.BasicPrincipal;
import io.trino.testing.DistributedQueryRunner;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import javax.security.auth.x500.X500Principal;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.TOTALS;
import static io.trino.plugin.icebergmv.testing.GlueLake.inBackground;
import static io.trino.plugin.icebergmv.testing.ViewFiles.assertRecovers;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.testing.assertions.Assert.assertEventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A cluster with a worker, TLS, passwords and tokens, which starts on the Glue of the shared server. Its scheduler runs by itself.
 */
@Tag("long")
final class TestSecondCluster
{
    private static final String PASSWORD = "pass word;=&";
    private static final byte[] TOKEN_KEY = "a key of thirty-two bytes or more".getBytes(UTF_8);
    private static final String REFRESH = "REFRESH MATERIALIZED VIEW totals";
    private static final String HISTORY = "FROM system.mv_refresh_history WHERE schema_name = '${schema}'";

    @TempDir
    static Path directory;
    private static DistributedQueryRunner cluster;

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake first = fixture.lake();
    private final Lake second = first.on(cluster);

    @BeforeAll
    static void start()
            throws Exception
    {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        KeyPair keys = generator.generateKeyPair();
        X509Certificate certificate = CertificateBuilder.certificateBuilder()
                .setKeyPair(keys)
                .setSerialNumber(1)
                .setIssuer(new X500Principal("CN=service"))
                .setSubject(new X500Principal("CN=service"))
                .setNotBefore(LocalDate.now(ZoneOffset.UTC).minusDays(1))
                .setNotAfter(LocalDate.now(ZoneOffset.UTC).plusDays(2))
                .addSanIpAddress(InetAddress.ofLiteral("127.0.0.1"))
                .buildSelfSigned();
        Files.writeString(directory.resolve("trusted.pem"), PemWriter.writeCertificate(certificate));
        cluster = GlueLake.anotherCluster()
                .overHttp()
                .addLakeProperty("mv.scheduler.enabled", "false")
                .setWorkerCount(1)
                .withExchange("filesystem", exchange())
                .addExtraProperty("query.remote-task.max-error-duration", "2s")
                .addExtraProperty("retry-initial-delay", "10ms")
                .setCoordinatorProperties(ImmutableMap.<String, String>builder()
                        .put("node-scheduler.include-coordinator", "false")
                        .put("http-server.https.enabled", "true")
                        .put("http-server.https.port", "0")
                        .put("http-server.https.keystore.path", Files.writeString(
                                directory.resolve("server.pem"), PemWriter.writePrivateKey(keys.getPrivate()) + PemWriter.writeCertificate(certificate)).toString())
                        .put("http-server.https.truststore.path", directory.resolve("trusted.pem").toString())
                        .put("http-server.authentication.type", "CERTIFICATE,PASSWORD,JWT")
                        .put("http-server.authentication.certificate.user-mapping.pattern", "CN=(.*)")
                        .put("http-server.authentication.allow-insecure-over-http", "true")
                        .put("http-server.authentication.jwt.key-file", Files.write(directory.resolve("token.key"), Base64.getEncoder().encode(TOKEN_KEY)).toString())
                        .put("password-authenticator.config-files", Files.createFile(directory.resolve("passwords.properties")).toString())
                        .buildOrThrow())
                .build();
        cluster.getCoordinator().getInstance(Key.get(PasswordAuthenticatorManager.class)).setAuthenticators((user, password) -> {
            if (!password.equals(PASSWORD)) {
                throw new AccessDeniedException("Wrong password");
            }
            return new BasicPrincipal(user);
        });
    }

    @AfterAll
    static void stop()
    {
        cluster.close();
    }

    @AfterEach
    void stopScheduler()
    {
        restartCatalog(Map.of("mv.scheduler.enabled", "false"));
    }

    @Test
    void testScheduleAndHistoryOutliveTheClusterThatMadeThem()
    {
        first.createView("totals", "target_lag = '1s', refresh_policy = 'INCREMENTAL'", TOTALS);
        first.run("INSERT INTO sales VALUES ('a', 300)");
        try (Injection outage = GLUE.inject(_ -> true, Integer.MAX_VALUE, GlueFault.fail(GlueError.timedOut()))) {
            restartCatalog(secured(Map.of("mv.client.user", "service", "mv.client.password", PASSWORD)));
            assertEventually(() -> assertThat(outage.hits()).isPositive());
        }
        assertEventually(() -> assertThat(first.freshness("totals")).isEqualTo("FRESH"));
        for (Lake lake : List.of(first, second)) {
            lake.assertRows("SELECT user, trigger, technique " + HISTORY, "admin, MANUAL, FULL_RECOMPUTE", "admin, SCHEDULE, GROUP_AGGREGATE");
        }
    }

    @Test
    void testCostsAreTrinosOwn()
    {
        restartCatalog(secured(Map.of("mv.client.user", "service", "mv.client.password", PASSWORD, "mv.scheduler.enabled", "false")));
        first.run("CREATE MATERIALIZED VIEW totals WITH (refresh_policy = 'INCREMENTAL') AS TABLE sales");
        second.run(REFRESH);
        assertCostOfLastRefresh("MANUAL", 2);
        second.run(REFRESH);
        assertCostOfLastRefresh("MANUAL", 0);

        first.run("INSERT INTO sales VALUES ('a', 3)");
        second.as("colleague").run(REFRESH);
        assertCostOfLastRefresh("MANUAL", 1);

        first.run("INSERT INTO sales VALUES ('a', 4), ('b', 5), ('c', 6)");
        second.setSystemProperty("retry_policy", "TASK");
        second.run(REFRESH);
        assertCostOfLastRefresh("MANUAL", 3);

        first.run("INSERT INTO sales VALUES ('a', 7), ('b', 8)", "ALTER MATERIALIZED VIEW totals SET PROPERTIES target_lag = '1s'");
        restartCatalog(secured(Map.of("mv.client.user", "service", "mv.client.password", PASSWORD)));
        assertEventually(() -> assertThat(first.freshness("totals")).isEqualTo("FRESH"));
        assertCostOfLastRefresh("SCHEDULE", 2);

        first.as("reader").assertRows("SELECT count(rows_read), count(bytes_read) " + HISTORY, "5, 5");
        first.as("sees_one_shop").assertRows("SELECT count(rows_read), count(bytes_read), count(cpu_time) " + HISTORY, "0, 0, 5");
    }

    private void assertCostOfLastRefresh(String trigger, long rowsRead)
    {
        QueryManager queries = cluster.getCoordinator().getQueryManager();
        QueryId owners = queries.getQueries().stream()
                .filter(query -> query.getQuery().startsWith("REFRESH") && query.getSession().getUser().equals("admin"))
                .map(BasicQueryInfo::getQueryId)
                .max(comparing(QueryId::toString))
                .orElseThrow();
        assertEventually(() -> assertThat(queries.getFullQueryInfo(owners).isFinalQueryInfo()).isTrue());
        QueryInfo info = queries.getFullQueryInfo(owners);
        QueryStats stats = info.getQueryStats();
        long commitMillis = info.getStages().orElseThrow().getOutputStage().stageStats().getTotalCpuTime().toMillis();

        List<Object> line = first.query("SELECT trigger, rows_read, bytes_read, to_milliseconds(cpu_time) %s ORDER BY end_time DESC".formatted(HISTORY))
                .getMaterializedRows().getFirst().getFields();
        assertThat(stats.getPhysicalInputPositions()).isEqualTo(rowsRead);
        assertThat(line).startsWith(trigger, rowsRead, stats.getPhysicalInputDataSize().toBytes());
        long cpuMillis = stats.getTotalCpuTime().toMillis();
        assertThat((long) line.getLast()).isBetween(cpuMillis - commitMillis - 1, cpuMillis);
    }

    @Test
    void testTokenActsOnlyForOwnersItMayImpersonate()
    {
        restartCatalog(secured(Map.of("mv.client.access-token", Jwts.builder().subject("service").signWith(Keys.hmacShaKeyFor(TOKEN_KEY)).compact())));
        first.run("CREATE MATERIALIZED VIEW totals AS " + TOTALS);
        second.as("colleague").run("REFRESH MATERIALIZED VIEW totals");
        assertThat(first.freshness("totals")).isEqualTo("FRESH");

        first.as("colleague").run("CREATE MATERIALIZED VIEW other AS " + TOTALS);
        second.assertFails("REFRESH MATERIALIZED VIEW other").hasMessageContaining("service cannot impersonate user colleague");
    }

    @Test
    void testRenewedTokenAndCertificate()
            throws IOException
    {
        Path file = directory.resolve("token");
        JwtBuilder token = Jwts.builder().subject("service").signWith(Keys.hmacShaKeyFor(TOKEN_KEY));
        Files.writeString(file, token.claim("exp", 1).compact());
        restartCatalog(secured(Map.of("mv.client.access-token-file", file.toString())));
        first.run("CREATE MATERIALIZED VIEW totals AS TABLE sales");
        second.as("colleague").assertFails("REFRESH MATERIALIZED VIEW totals").hasMessageContainingAll("mv.client", "expired");

        Files.writeString(file, token.claim("exp", Instant.now().plusSeconds(3600).getEpochSecond()).compact() + "\n");
        second.as("colleague").run("REFRESH MATERIALIZED VIEW totals");

        restartCatalog(secured(Map.of("mv.client.user", "service", "mv.client.keystore-path", directory.resolve("server.pem").toString())));
        second.as("colleague").run("REFRESH MATERIALIZED VIEW totals");
        first.assertRows("SELECT state " + HISTORY, "FAILED", "SUCCEEDED", "SUCCEEDED");
    }

    @Test
    void testEngineRetriesTheTaskThatCommits()
    {
        first.run("CREATE MATERIALIZED VIEW totals AS TABLE sales");
        second.setSystemProperty("retry_policy", "TASK");
        SqlTaskManager tasks = cluster.getCoordinator().getTaskManager();
        List<TaskId> failed = new CopyOnWriteArrayList<>();
        GlueFault failTask = GlueFault.after(() -> {
            tasks.getAllTaskInfo().stream().map(TaskInfo::taskStatus).filter(task -> !task.state().isDone()).forEach(task -> failed.add(task.taskId()));
            failed.forEach(task -> tasks.failTask(task, new IllegalStateException("The task fails after its commit")));
        });
        try (Injection _ = GLUE.injectOnce(callTo("UpdateTable", "totals"), failTask)) {
            second.run("REFRESH MATERIALIZED VIEW totals");
        }
        assertThat(failed).isNotEmpty();
        first.assertRows("SELECT state " + HISTORY, "SUCCEEDED");
        first.assertSameRows("TABLE totals", "TABLE sales");
    }

    @Test
    void testWrongPasswordPointsAtTheSettings()
    {
        restartCatalog(secured(Map.of("mv.client.user", "service", "mv.client.password", "mistyped")));
        first.run("CREATE MATERIALIZED VIEW totals AS " + TOTALS);
        second.as("colleague").assertFails("REFRESH MATERIALIZED VIEW totals").hasMessageContainingAll("mv.client", "Wrong password").hasMessageNotContaining("mistyped");
        first.assertRows("SELECT state, reason_code " + HISTORY, "FAILED, MATERIALIZED_VIEW_REFRESH_NOT_SUBMITTED");
        assertThat(new ClientConfig().setUser("service").setPassword(PASSWORD).isTlsUsedWhereNeeded()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"NONE", "TASK"})
    void testWorkerDies(String retryPolicy)
            throws Exception
    {
        first.createView("totals", "", TOTALS);
        first.run("INSERT INTO sales VALUES ('a', 300), ('c', 4000)");
        second.setSystemProperty("retry_policy", retryPolicy);
        CompletableFuture<?> refresh;
        try (Pause pause = Gate.pauseNextCall()) {
            refresh = inBackground(second, "REFRESH MATERIALIZED VIEW totals");
            pause.awaitReached();
            cluster.addServers(1);
            cluster.getServers().getLast().loadExchangeManager("filesystem", exchange());
            cluster.removeWorker();
        }
        assertThat(refresh.handle((_, failure) -> failure == null).join()).isEqualTo(retryPolicy.equals("TASK"));
        first.assertRows("SELECT state %s AND technique = 'GROUP_AGGREGATE'".formatted(HISTORY), retryPolicy.equals("TASK") ? "SUCCEEDED" : "FAILED");
        assertRecovers(first, "totals", TOTALS).assertNoneLeftBehind();
    }

    private static Map<String, String> exchange()
    {
        return Map.of("exchange.base-directories", directory.resolve("exchange").toString());
    }

    private static Map<String, String> secured(Map<String, String> account)
    {
        return ImmutableMap.<String, String>builder()
                .put("mv.client.url", "https://127.0.0.1:" + cluster.getCoordinator().getHttpsAddress().getPort())
                .put("mv.client.truststore-path", directory.resolve("trusted.pem").toString())
                .putAll(account)
                .buildOrThrow();
    }

    private static void restartCatalog(Map<String, String> settings)
    {
        Map<String, String> properties = new HashMap<>(GlueQueryRunners.glueCatalog(GLUE, LakeQueryRunner.warehouse(GlueLake.server())));
        properties.put("mv.poll-interval", "1d");
        properties.put("mv.pure-functions", "gate");
        properties.putAll(settings);
        // Trino shuts a dropped catalog down only some seconds later
        ConnectorServices.service(cluster, Scheduler.class).stop();
        cluster.getCoordinator().getInstance(Key.get(CatalogManager.class)).dropCatalog(new CatalogName("lake"), false);
        cluster.createCatalog("lake", "iceberg_mv", properties);
    }
}
