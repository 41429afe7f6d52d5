package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * How far the top of a ten-layer graph falls behind its table under steady writes, when the scheduler alone refreshes it.
 */
final class PipelineSuite
{
    private static final int LAYERS = 10;
    private static final Duration TIME_PER_ROUND = Duration.ofSeconds(30);
    private static final Duration TIME_PER_WRITE = Duration.ofSeconds(1);
    private static final String SCHEMA = "lake.benchmark_pipeline";

    private PipelineSuite() {}

    static void run(SandboxServer server, int rounds, Report report)
            throws InterruptedException
    {
        try (SqlClient client = server.connect()) {
            client.run("DROP SCHEMA IF EXISTS %s CASCADE".formatted(SCHEMA));
            client.run("CREATE SCHEMA " + SCHEMA);
            try {
                client.run("USE " + SCHEMA);
                report.progress("Creating %s layers".formatted(LAYERS));
                create(client);
                measure(client, TIME_PER_ROUND.multipliedBy(rounds), report);
            }
            finally {
                client.run("DROP SCHEMA %s CASCADE".formatted(SCHEMA));
            }
        }
    }

    // The top reads the table both directly and through every layer
    private static void create(SqlClient client)
    {
        client.run("CREATE TABLE layer0 AS SELECT o_custkey AS account, o_totalprice AS amount, BIGINT '0' AS batch FROM tpch.tiny.orders");
        for (int layer = 1; layer < LAYERS; layer++) {
            client.run(("CREATE MATERIALIZED VIEW layer%s WITH (target_lag = 'DOWNSTREAM') AS " +
                    "SELECT account, sum(amount) AS amount, max(batch) AS batch FROM layer%s GROUP BY account").formatted(layer, layer - 1));
        }
        client.run(("CREATE MATERIALIZED VIEW top AS SELECT layered.batch, layered.amount = direct.amount AS agrees " +
                "FROM (SELECT max(batch) AS batch, sum(amount) AS amount FROM layer%s) layered, (SELECT sum(amount) AS amount FROM layer0) direct")
                .formatted(LAYERS - 1));
        client.run("CALL system.refresh_materialized_views('benchmark_pipeline')");
        client.run("ALTER MATERIALIZED VIEW top SET PROPERTIES target_lag = '1m'");
    }

    private static void measure(SqlClient client, Duration duration, Report report)
            throws InterruptedException
    {
        report.progress("Writing for %s s".formatted(duration.toSeconds()));
        Instant end = Instant.now().plus(duration);
        // When each write began, by its batch less one
        List<Instant> writes = new ArrayList<>();
        List<Duration> lags = new ArrayList<>();
        int mixedReads = 0;
        while (Instant.now().isBefore(end)) {
            Instant start = Instant.now();
            writes.add(start);
            client.run("INSERT INTO layer0 SELECT o_custkey, o_totalprice, %s FROM tpch.tiny.orders LIMIT 100".formatted(writes.size()));
            List<@Nullable Object> top = client.run("SELECT batch, agrees FROM top").rows().getFirst();
            int batch = ((Number) requireNonNull(top.getFirst())).intValue();
            lags.add(batch == writes.size() ? Duration.ZERO : Duration.between(writes.get(batch), Instant.now()));
            mixedReads += Boolean.TRUE.equals(top.getLast()) ? 0 : 1;
            Thread.sleep(Duration.between(Instant.now(), start.plus(TIME_PER_WRITE)));
        }
        lags.sort(Comparator.naturalOrder());
        report.table(
                "%s layers with a target lag of one minute, for %s s".formatted(LAYERS, duration.toSeconds()),
                List.of("Writes and reads", "Median lag", "Longest lag", "Reads that mix moments"),
                List.of(List.of(String.valueOf(writes.size()), seconds(lags.get(lags.size() / 2)), seconds(lags.getLast()), String.valueOf(mixedReads))));
        report.figure("Longest lag of the top layer", seconds(lags.getLast()), "at most 60 s");
        Fingerprint.checkEqual("the count of reads that mix two moments", mixedReads, 0);
    }

    private static String seconds(Duration time)
    {
        return "%.1f s".formatted(time.toMillis() / 1000.0);
    }
}
