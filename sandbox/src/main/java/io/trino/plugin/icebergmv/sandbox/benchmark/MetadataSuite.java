package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind;
import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.AUTO;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.STOCK;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Loaders.inParallel;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Report.ratio;
import static java.lang.Math.ceilDiv;
import static java.util.Collections.nCopies;

/**
 * Planning and freshness with many views, in a Glue that takes 20 ms a call.
 */
final class MetadataSuite
{
    private static final Duration GLUE_LATENCY = Duration.ofMillis(20);
    private static final int VIEWS_PER_TABLE = 5;
    private static final int PLANS_PER_JIT_ROUND = 150;
    private static final List<Kind> SIDES = List.of(STOCK, AUTO);

    private final SandboxServer server;
    private final GlueStandIn glue;
    private final int views;
    private final Report report;

    MetadataSuite(SandboxServer server, GlueStandIn glue, int views, Report report)
    {
        this.server = server;
        this.glue = glue;
        this.views = views;
        this.report = report;
    }

    void load()
    {
        report.progress("Creating %s tables, and %s views for each connector".formatted(ceilDiv(views, VIEWS_PER_TABLE), views));
        run("CREATE SCHEMA iceberg.sources");
        inParallel(ceilDiv(views, VIEWS_PER_TABLE), report, table ->
                run(
                        "CREATE TABLE iceberg.sources.t%s AS SELECT n AS id, n %% 5 AS kind, n %% 7 AS shop, n * 3 AS amount FROM UNNEST(sequence(1, 100)) t(n)"
                                .formatted(table)));
        for (Kind side : SIDES) {
            run("CREATE SCHEMA %s.%s".formatted(side.catalog(), schema(side)));
            inParallel(views, report, view -> {
                String name = "%s.%s.v%s".formatted(side.catalog(), schema(side), view);
                run("CREATE MATERIALIZED VIEW %s AS SELECT shop, sum(amount) AS amount FROM %s.sources.t%s WHERE kind = %s GROUP BY shop"
                        .formatted(name, side.catalog(), view / VIEWS_PER_TABLE, view % VIEWS_PER_TABLE));
                run("REFRESH MATERIALIZED VIEW " + name);
            });
        }
    }

    void measure(Race race, int jitRounds)
    {
        try (SqlClient client = server.connect()) {
            report.progress("Warming up");
            nCopies(jitRounds * PLANS_PER_JIT_ROUND, SIDES).forEach(sides -> sides.forEach(side -> plan(client, side)));

            glue.setLatency(GLUE_LATENCY);
            report.progress("Listing freshness");
            Results<String, Kind> freshness = race.run(List.of("freshness"), SIDES, (_, side) -> counted(() -> countFreshViews(client, side)));

            // Planning would be quick for no good reason if the extension knew none of the views
            QueryResult control = client.run("SELECT sum(amount) FROM lake.sources.t0 WHERE kind = 0");
            Fingerprint.checkEqual("the views used by a query that one answers", client.viewsUsed(control), List.of("v0"));

            report.progress("Planning");
            Results<String, Kind> planning = race.times(30).run(List.of("planning"), SIDES, (_, side) -> counted(() -> plan(client, side)));

            report.table(
                    "%,d views, with %s ms added to each Glue call".formatted(views, GLUE_LATENCY.toMillis()),
                    List.of("Work", "Stock", "iceberg_mv", "Glue calls, stock", "Glue calls, iceberg_mv"),
                    List.of(row("freshness", freshness), row("planning", planning)));
            report.figure(
                    "Freshness of all views",
                    ratio(freshness.of("freshness", STOCK).timesSlowerThan(freshness.of("freshness", AUTO))) + " as fast",
                    "10×");
            Measurement stock = planning.of("planning", STOCK);
            Measurement ours = planning.of("planning", AUTO);
            report.figure(
                    "Planning a query that no view answers",
                    "%+.1f ms, %+d Glue calls".formatted((ours.seconds() - stock.seconds()) * 1000, ours.count() - stock.count()),
                    "at most 5 ms, and no call");
        }
    }

    // Not those of a Contender, which the S3 suite makes in the same server
    private static String schema(Kind side)
    {
        return side.catalog() + "_views";
    }

    private static QueryResult plan(SqlClient client, Kind side)
    {
        return client.run("EXPLAIN SELECT kind, max(id) FROM %s.sources.t0 WHERE amount > 10 GROUP BY kind".formatted(side.catalog()));
    }

    private QueryResult countFreshViews(SqlClient client, Kind side)
    {
        String table = side == STOCK ? "system.metadata.materialized_views WHERE catalog_name = 'iceberg' AND" : "lake.system.mv_freshness WHERE";
        QueryResult result = client.run("SELECT count_if(freshness = 'FRESH') FROM %s schema_name = '%s'".formatted(table, schema(side)));
        Fingerprint.checkEqual("the count of fresh views in " + side.catalog(), result.onlyNumber(), (long) views);
        return result;
    }

    private Measurement counted(Supplier<QueryResult> query)
    {
        return MeteredQuery.run(glue::callCount, query).measurement();
    }

    private static List<String> row(String work, Results<String, Kind> results)
    {
        Measurement stock = results.of(work, STOCK);
        Measurement ours = results.of(work, AUTO);
        return List.of(work, stock.time(), ours.time(), stock.describeCount(), ours.describeCount());
    }

    private void run(String sql)
    {
        try (SqlClient client = server.connect()) {
            client.run(sql);
        }
    }
}
