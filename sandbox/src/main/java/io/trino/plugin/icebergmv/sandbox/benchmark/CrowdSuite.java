package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SandboxException;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Loaders.inParallel;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.ratio;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * Planning with many views on the query's table, beside planning with rewrite off: just after a restart, and in a warm server.
 */
final class CrowdSuite
{
    private static final String SCHEMA = "crowd";
    private static final int KEYS = 8;
    private static final int PLANS_PER_JIT_ROUND = 20;
    // Trino reports whole milliseconds
    private static final int PLANS_PER_MEASUREMENT = 10;

    private final int views;
    private final Report report;
    private final Map<String, Question> questions;

    private record Question(String sql, int viewsUsed) {}

    CrowdSuite(int views, Report report)
    {
        this.views = views;
        this.report = report;
        int lastKind = (views - 1) / 3;
        this.questions = ImmutableMap.of(
                "one view answers", new Question("SELECT k0, sum(amount) FROM facts WHERE kind = %s GROUP BY k0".formatted(lastKind), 1),
                "many views answer", new Question("SELECT k0, count(*) FROM facts GROUP BY k0", 1),
                "no view answers", new Question("SELECT kind, max(id) FROM facts WHERE amount > 10 GROUP BY kind", 0));
    }

    void run(ServerStarter servers, Race race, int jitRounds)
            throws IOException, InterruptedException
    {
        try (SandboxServer server = servers.start(); SqlClient client = server.connect()) {
            loadUnlessLoaded(client);
        }
        try (SandboxServer server = servers.start(); SqlClient on = connect(server, true); SqlClient off = connect(server, false)) {
            List<String> names = List.copyOf(questions.keySet());
            awaitListing(on);
            Results<String, SqlClient> first = new Race(0, 1, 1).run(names, List.of(off, on), (name, client) -> ask(client, name, client.equals(on)));

            report.progress("Warming up");
            new Race(0, jitRounds * PLANS_PER_JIT_ROUND, 1).run(names, List.of(off, on), (name, client) -> Measurement.of(client.run(sql(name))));
            Results<String, SqlClient> warm = race.times(3).run(names, List.of(off, on), (name, client) -> Stream
                    .generate(() -> Measurement.of(client.run(sql(name))))
                    .limit(PLANS_PER_MEASUREMENT - 1)
                    .reduce(ask(client, name, client.equals(on)), Measurement::plus));

            report.table(
                    "Planning with %,d views on the query's table".formatted(views),
                    List.of("Query", "First, rewrite off", "First, rewrite on", "Ten, rewrite off", "Ten, rewrite on", "Ratio", "Views used"),
                    names.stream().map(name -> List.of(
                            name,
                            first.of(name, off).planningTime(),
                            first.of(name, on).planningTime(),
                            warm.of(name, off).planningTime(),
                            warm.of(name, on).planningTime(),
                            ratio(warm.of(name, on).planningSeconds() / warm.of(name, off).planningSeconds()),
                            warm.of(name, on).describeNotes())).toList());
            double worst = names.stream().mapToDouble(name -> warm.of(name, on).planningSeconds() / warm.of(name, off).planningSeconds()).max().orElseThrow();
            report.figure("Planning against rewrite off, at worst", ratio(worst), "1.5×");
        }
    }

    // A third each differ in their filter, in their keys, and in what they add up
    private static String viewQuery(int view)
    {
        int variant = view / 3;
        if (view % 3 == 0) {
            return "SELECT k0, k1, sum(amount) AS total FROM facts WHERE kind = %s GROUP BY k0, k1".formatted(variant);
        }
        if (view % 3 == 1) {
            String keys = IntStream.range(0, KEYS).filter(key -> ((variant % 255 + 1) >> key & 1) == 1).mapToObj(key -> "k" + key).collect(joining(", "));
            return "SELECT %1$s, count(*) AS n, sum(amount) AS total FROM facts GROUP BY %1$s".formatted(keys);
        }
        return "SELECT k0, k2, count(*) AS n, sum(amount * %s) AS total FROM facts GROUP BY k0, k2".formatted(variant + 2);
    }

    private void loadUnlessLoaded(SqlClient client)
    {
        client.run("CREATE SCHEMA IF NOT EXISTS " + SCHEMA);
        client.run("USE " + SCHEMA);
        String keys = IntStream.range(0, KEYS).mapToObj(key -> "n / %s %% 3 AS k%s".formatted(key + 1, key)).collect(joining(", "));
        client.run("CREATE TABLE IF NOT EXISTS facts AS SELECT n AS id, n %% %s AS kind, %s, n * 3 AS amount FROM TABLE(sequence(1, 10000)) t(n)"
                .formatted(views, keys));
        List<String> loaded = client.run("SELECT view_name FROM system.mv_freshness WHERE freshness = 'FRESH'").firstColumn();
        inParallel(views, report, view -> {
            if (!loaded.contains("v" + view)) {
                client.run("CREATE OR REPLACE MATERIALIZED VIEW v%s AS %s".formatted(view, viewQuery(view)));
                client.run("REFRESH MATERIALIZED VIEW v" + view);
            }
        });
    }

    // The catalog's first poll, without which planning would be quick for no good reason
    private void awaitListing(SqlClient client)
            throws InterruptedException
    {
        for (int attempt = 0; client.run("SELECT count(*) FROM system.runtime.mv_usage").onlyNumber() < views; attempt++) {
            if (attempt == 600) {
                throw new SandboxException("The restarted server has not listed its views");
            }
            Thread.sleep(100);
        }
    }

    private Measurement ask(SqlClient client, String name, boolean isRewriteOn)
    {
        QueryResult result = client.run(sql(name));
        List<String> used = client.viewsUsed(result);
        Fingerprint.checkEqual("the count of views used where " + name, used.size(), isRewriteOn ? requireNonNull(questions.get(name)).viewsUsed() : 0);
        return Measurement.of(result).noting(used);
    }

    private String sql(String name)
    {
        return requireNonNull(questions.get(name)).sql();
    }

    private static SqlClient connect(SandboxServer server, boolean isRewriteOn)
    {
        SqlClient client = server.connect();
        client.run("USE " + SCHEMA);
        client.run("SET SESSION lake.query_rewrite = " + isRewriteOn);
        return client;
    }
}
