package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.BiQueries.Query;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.AUTO;
import static java.util.Collections.nCopies;

/**
 * The queries of BI tools over fresh views: how many are rewritten, and how much faster all of them are.
 * With rewrite off each runs once, and so does one that no view answers.
 */
final class BiSuite
{
    // A query on a fresh view takes so little time that a few rounds would measure only noise
    private static final int SHORT_ROUNDS = 5;

    private BiSuite() {}

    /**
     * Runs the queries often enough for the JIT compiler, since nearly all of a rewritten one's time is planning and scheduling.
     */
    static void warmCompiler(Sources sources, int rounds)
    {
        try (Contender owner = ownerOfViews(sources); SqlClient client = sources.connect("lake")) {
            BiQueries.ALL.forEach(query -> owner.client().run(query.sql()));
            nCopies(rounds, BiQueries.ALL).forEach(round -> round.forEach(query -> client.run(query.sql())));
        }
    }

    static void run(Workload workload, Report report)
    {
        Sources sources = workload.sources();
        report.progress("Building the views for BI tools at scale " + sources.scale());
        try (Contender owner = ownerOfViews(sources); SqlClient rewriting = sources.connect("lake")) {
            RewriteTable table = new RewriteTable();
            List<String> misses = new ArrayList<>();
            for (Query query : BiQueries.ALL) {
                report.progress(query.name());
                QueryResult expected = owner.client().run(query.sql());
                Measurement direct = Measurement.of(expected).noting(owner.client().viewsUsed(expected));
                Fingerprint.checkEqual("the views used with rewrite off", direct.describeNotes(), "none");

                QueryResult first = rewriting.run(query.sql());
                Measurement rewritten = check(query, rewriting, first, expected);
                if (rewritten.notes().isEmpty()) {
                    misses.add("%s: %s".formatted(query.name(), whyNotRewritten(rewriting, first)));
                }
                else {
                    rewritten = workload.race().times(SHORT_ROUNDS)
                            .run(List.of(query), List.of(rewriting), (_, client) -> check(query, client, client.run(query.sql()), expected))
                            .of(query, rewriting);
                }
                table.add(query.name(), direct, rewritten);
            }
            table.print(report, "BI tools, scale %s, views fresh".formatted(sources.scale()));
            int answered = table.size() - misses.size();
            report.figure("Rewritten", "%s of %s, or %s%%".formatted(answered, table.size(), 100 * answered / table.size()), "90%");
            report.figure("Geometric mean of all queries", table.meanSpeedup(), "50× at scale 10");
            table.printFloor(report, workload.race(), owner.client());
            misses.forEach(miss -> report.figures().printf("- Not rewritten, %s%n", miss));
        }
    }

    private static Contender ownerOfViews(Sources sources)
    {
        sources.reset();
        Contender owner = new Contender(AUTO, sources);
        BiQueries.VIEWS.forEach(owner::create);
        BiQueries.VIEWS.forEach(owner::refresh);
        return owner;
    }

    private static String whyNotRewritten(SqlClient client, QueryResult query)
    {
        String reasons = "SELECT format('%s, %s (%s)', view_name, reason_code, reason) FROM system.runtime.mv_rewrites WHERE query_id = '";
        return String.join("; ", client.run(reasons + query.queryId() + "' ORDER BY 1").firstColumn());
    }

    static Measurement check(Query query, SqlClient client, QueryResult actual, QueryResult expected)
    {
        String what = "query '%s'".formatted(query.name());
        if (query.tolerance() == 0) {
            Fingerprint.checkEqual(what, actual.sortedRows(), expected.sortedRows());
        }
        else {
            inexactValues(query, actual).checkCloseTo(what, inexactValues(query, expected));
        }
        return Measurement.of(actual).noting(client.viewsUsed(actual));
    }

    private static InexactValues inexactValues(Query query, QueryResult result)
    {
        int column = result.columns().indexOf(query.inexactColumn());
        ImmutableMap.Builder<String, List<Double>> values = ImmutableMap.builder();
        for (List<@Nullable Object> row : result.rows()) {
            List<@Nullable Object> others = new ArrayList<>(row);
            double value = others.remove(column) instanceof Number number ? number.doubleValue() : Double.NaN;
            values.put(others.toString(), List.of(value));
        }
        return new InexactValues(Map.of(query.inexactColumn(), query.tolerance()), values.buildOrThrow());
    }
}
