package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.Iterables;
import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.BiQueries.Query;
import io.trino.plugin.icebergmv.sandbox.benchmark.DashboardTemplates.Template;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.AUTO;
import static io.trino.plugin.icebergmv.sandbox.benchmark.DashboardTemplates.ALL;
import static io.trino.plugin.icebergmv.sandbox.benchmark.DashboardTemplates.ONE_OFFS;
import static io.trino.plugin.icebergmv.sandbox.benchmark.DashboardTemplates.TABLES;
import static java.util.Collections.nCopies;
import static java.util.regex.Matcher.quoteReplacement;

/**
 * Runs dashboards with no view, creates every view that is advised, and times the same dashboards with literals that the advisor has not seen.
 */
final class AdvisorSuite
{
    private static final int SEEN_RUNS = 2;
    private static final int UNSEEN_RUNS = 2;
    // A query on a fresh view takes so little time that a few rounds would measure only noise
    private static final int SHORT_ROUNDS = 5;
    private static final String UNADVISED =
            """
            SELECT format('%s (%s): %s', reason_code, reason, shape)
            FROM system.runtime.mv_unadvised JOIN system.runtime.mv_workload USING (shape_id)
            WHERE query_count > 1 AND reason_code <> 'NOT_AGGREGATED'
            ORDER BY 1""";

    private final Sources sources;
    private final Contender owner;
    private final SqlClient client;
    private final Report report;

    private AdvisorSuite(Sources sources, Contender owner, SqlClient client, Report report)
    {
        this.sources = sources;
        this.owner = owner;
        this.client = client;
        this.report = report;
    }

    /**
     * @param server has recorded no query yet
     */
    static void run(SandboxServer server, Scale scale, Race race, int jitRounds, Report report)
    {
        Contender.dropLeftovers(server);
        try (Sources sources = new Sources(Site.local(server), Dataset.tpch(scale), report)) {
            sources.reset();
            try (Contender owner = new Contender(AUTO, sources); SqlClient client = sources.connect("lake")) {
                AdvisorSuite suite = new AdvisorSuite(sources, owner, client, report);
                List<String> seen = ALL.stream().flatMap(template -> template.queries(SEEN_RUNS).stream()).toList();
                report.progress("Running the dashboards with no views at scale " + scale);
                Iterables.concat(seen, ONE_OFFS).forEach(client::run);
                suite.followAdvice();
                suite.warmCompiler(seen, jitRounds);
                suite.measure(race);
            }
        }
    }

    private void followAdvice()
    {
        report.progress("Asking for advice");
        QueryResult advice = client.run("SELECT view_name, create_statement, estimated_rows, view_query FROM system.runtime.mv_recommendations ORDER BY rank");
        List<String> omissions = client.run(UNADVISED).firstColumn();
        List<List<String>> rows = new ArrayList<>();
        long bytes = 0;
        for (List<@Nullable Object> row : advice.rows()) {
            View view = new View(String.valueOf(row.getFirst()), String.valueOf(row.getLast()));
            report.progress("Building " + view.name() + ": " + String.valueOf(row.getLast()).replaceAll("\\s+", " "));
            // Only its schema differs, so that an interrupted run leaves nothing beside the tables
            client.run(String.valueOf(row.get(1)).replaceFirst("(?<=VIEW )\\S+", quoteReplacement(owner.name(view))));
            Measurement refresh = owner.refresh(view);
            long size = stored("size_bytes + state_bytes", view);
            bytes += size;
            rows.add(List.of(view.name(), "%,d".formatted((Long) row.get(2)), "%,d".formatted(stored("row_count", view)), megabytes(size), refresh.time()));
        }
        report.table(
                "Advice, scale %s, in %.1f s".formatted(sources.scale(), advice.seconds()),
                List.of("View", "Estimated rows", "Rows", "MB with state", "First refresh"),
                rows);
        long sourceBytes = TABLES.stream()
                .mapToLong(table -> sources.client().run("SELECT sum(file_size_in_bytes) FROM \"%s$files\"".formatted(table)).onlyNumber())
                .sum();
        report.figure("Share of the sources' %s MB".formatted(megabytes(sourceBytes)), "%.2f%%".formatted(100.0 * bytes / sourceBytes), "5% at scale 10");
        omissions.forEach(omission -> report.figures().printf("- Not advised, %s%n", omission.replaceAll("\\s+", " ")));
    }

    // Nearly all of a rewritten query's time is planning and scheduling
    private void warmCompiler(List<String> seen, int rounds)
    {
        if (rounds > 0) {
            report.progress("Warming up");
            List<String> answered = seen.stream().filter(query -> !client.viewsUsed(client.run("EXPLAIN " + query)).isEmpty()).toList();
            nCopies(2 * rounds, answered).forEach(round -> round.forEach(client::run));
        }
    }

    private void measure(Race race)
    {
        RewriteTable table = new RewriteTable();
        List<String> misses = new ArrayList<>();
        for (Template template : ALL) {
            report.progress(template.name());
            for (String sql : Iterables.skip(template.queries(SEEN_RUNS + UNSEEN_RUNS), SEEN_RUNS)) {
                Query query = new Query(template.name(), sql, template.inexactColumn(), template.tolerance());
                QueryResult expected = owner.client().run(sql);
                Measurement direct = Measurement.of(expected);
                Fingerprint.checkEqual("the views used with rewrite off", owner.client().viewsUsed(expected), List.of());
                QueryResult first = client.run(sql);
                Measurement rewritten = BiSuite.check(query, client, first, expected);
                if (rewritten.notes().isEmpty()) {
                    misses.add(template.name());
                }
                else {
                    rewritten = race.times(SHORT_ROUNDS)
                            .run(List.of(query), List.of(client), (_, _) -> BiSuite.check(query, client, client.run(sql), expected))
                            .of(query, client);
                }
                table.add(template.name(), direct, rewritten);
            }
        }
        table.print(report, "Unseen queries, scale " + sources.scale());
        int answered = table.size() - misses.size();
        report.figure("Answered", "%s of %s, or %s%%".formatted(answered, table.size(), 100 * answered / table.size()), "85%");
        report.figure("Geometric mean of all unseen queries", table.meanSpeedup(), "30× at scale 10");
        table.printFloor(report, race, owner.client());
        misses.stream().distinct().forEach(miss -> report.figures().printf("- Not answered: %s%n", miss));
    }

    private long stored(String column, View view)
    {
        return client.run("SELECT %s FROM system.mv_freshness WHERE schema_name = '%s' AND view_name = '%s'".formatted(column, AUTO.schema(), view.name()))
                .onlyNumber();
    }

    private static String megabytes(long bytes)
    {
        return "%,.1f".formatted(bytes / 1e6);
    }
}
