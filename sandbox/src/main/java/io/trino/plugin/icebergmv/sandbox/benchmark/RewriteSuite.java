package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.AUTO;
import static io.trino.plugin.icebergmv.sandbox.benchmark.Views.STAR_JOIN;
import static java.util.Collections.nCopies;
import static java.util.Objects.requireNonNull;

/**
 * Dashboard queries on the base tables, with rewrite on and off: with views that are behind by change a, and then refreshed.
 * The tables hold the same rows both times, so the slow side is measured once.
 */
final class RewriteSuite
{
    // A query on a fresh view takes so little time that a few rounds would measure only noise
    private static final int SHORT_ROUNDS = 5;
    private static final String REVENUE = "sum(l_extendedprice * (1 - l_discount))";

    private static final List<View> VIEWS = List.of(
            Views.ROLLUP,
            Views.STAR,
            new View(
                    "daily_shipping",
                    """
                    SELECT o_orderdate, o_orderpriority, l_shipmode, count(*) AS lines, %s AS revenue, max(l_extendedprice) AS highest
                    FROM orders JOIN lineitem ON o_orderkey = l_orderkey GROUP BY o_orderdate, o_orderpriority, l_shipmode""".formatted(REVENUE)));

    private static final Map<String, String> QUERIES = ImmutableMap.<String, String>builder()
            .put("revenue by nation", "SELECT c_nationkey, %s FROM %s GROUP BY 1".formatted(REVENUE, STAR_JOIN))
            .put("revenue by year", "SELECT year(o_orderdate), %s, count(*) FROM %s GROUP BY 1".formatted(REVENUE, STAR_JOIN))
            .put("one maker's nations", "SELECT c_nationkey, sum(l_quantity) FROM %s WHERE p_mfgr = 'Manufacturer#3' GROUP BY 1".formatted(STAR_JOIN))
            .put("top nations by name",
                    """
                    SELECT n_name, %s AS revenue FROM nation, part, lineitem, orders, customer
                    WHERE p_partkey = l_partkey AND l_orderkey = o_orderkey AND o_custkey = c_custkey AND c_nationkey = n_nationkey
                    GROUP BY n_name ORDER BY revenue DESC LIMIT 5""".formatted(REVENUE))
            .put("makers with subtotals", "SELECT p_mfgr, c_nationkey, %s FROM %s GROUP BY ROLLUP (p_mfgr, c_nationkey)".formatted(REVENUE, STAR_JOIN))
            .put("recent years", "SELECT p_mfgr, avg(l_quantity) FROM %s WHERE year(o_orderdate) >= 1996 GROUP BY 1 HAVING count(*) > 100".formatted(STAR_JOIN))
            .put("total revenue", "SELECT %s, count(*) FROM lineitem".formatted(REVENUE))
            .put("discount by status", "SELECT l_linestatus, avg(l_discount), sum(l_extendedprice) FROM lineitem GROUP BY 1")
            .put("share returned", "SELECT l_returnflag, 100 * sum(l_quantity) / (SELECT sum(l_quantity) FROM lineitem) FROM lineitem GROUP BY 1")
            .put(
                    "revenue by month",
                    "SELECT date_trunc('month', o_orderdate), %s FROM lineitem JOIN orders ON l_orderkey = o_orderkey GROUP BY 1".formatted(REVENUE))
            .put("ship modes in a year",
                    """
                    SELECT l_shipmode, count(*), max(l_extendedprice) FROM orders, lineitem
                    WHERE o_orderkey = l_orderkey AND o_orderdate BETWEEN DATE '1997-01-01' AND DATE '1997-12-31' GROUP BY 1""")
            .put("urgent by quarter",
                    """
                    SELECT year(o_orderdate), quarter(o_orderdate), %s FROM orders JOIN lineitem ON o_orderkey = l_orderkey
                    WHERE o_orderpriority IN ('1-URGENT', '2-HIGH') GROUP BY 1, 2""".formatted(REVENUE))
            .buildOrThrow();

    private RewriteSuite() {}

    /**
     * Runs the rewritten queries often enough for the JIT compiler, since nearly all of their time is planning and scheduling.
     */
    static void warmCompiler(Sources sources, int rounds)
    {
        try (Contender owner = ownerOfStaleViews(sources); SqlClient client = sources.connect("lake")) {
            client.run("SET SESSION lake.query_rewrite_when_stale = 'ALWAYS'");
            nCopies(rounds, QUERIES.values()).forEach(round -> round.forEach(client::run));
            VIEWS.forEach(owner::refresh);
            nCopies(rounds * 2 * SHORT_ROUNDS, QUERIES.values()).forEach(round -> round.forEach(client::run));
        }
    }

    static void run(Workload workload, Report report)
    {
        Sources sources = workload.sources();
        report.progress("Building the dashboard's views at scale " + sources.scale());
        try (Contender owner = ownerOfStaleViews(sources); SqlClient rewriting = sources.connect("lake")) {
            SqlClient direct = owner.client();
            SameAnswers answers = new SameAnswers();
            Results<String, SqlClient> stale = measure(workload.race(), workload.race().sparingBaseline(List.of(direct, rewriting)), answers, report);
            VIEWS.forEach(owner::refresh);
            Results<String, SqlClient> fresh = measure(workload.race().times(SHORT_ROUNDS), _ -> List.of(rewriting), answers, report);

            String title = "Dashboard, scale %s, ".formatted(sources.scale());
            publish(report, title + "views fresh", name -> stale.of(name, direct), name -> fresh.of(name, rewriting), "100× at scale 10");
            publish(report, title + "after change a with no refresh", name -> stale.of(name, direct), name -> stale.of(name, rewriting), "30× at scale 10");
        }
    }

    /**
     * Times the queries on fresh views in a server that has been restarted, and has run only so many of them since.
     */
    static void runCold(ServerStarter servers, Scale scale, int earlierQueries, Race race, Report report)
            throws IOException, InterruptedException
    {
        List<String> names = List.copyOf(QUERIES.keySet());
        SameAnswers answers = new SameAnswers();
        Map<String, Measurement> off;
        try (SandboxServer server = servers.start(); Sources sources = new Sources(Site.local(server), Dataset.tpch(scale), report)) {
            Contender.dropLeftovers(server);
            report.progress("Building the dashboard's views at scale " + scale);
            sources.reset();
            // Closing it would drop the views
            Contender owner = new Contender(AUTO, sources);
            VIEWS.forEach(owner::create);
            VIEWS.forEach(owner::refresh);
            try (SqlClient direct = owner.client()) {
                off = measure(race, race.sparingBaseline(List.of(direct)), answers, report).medians().column(direct);
            }
        }
        try (SandboxServer server = servers.start(); SqlClient client = server.connect()) {
            client.run("USE lake." + Dataset.tpch(scale).schema());
            Iterables.limit(Iterables.cycle(QUERIES.values()), earlierQueries).forEach(client::run);
            Map<String, QueryResult> latest = new HashMap<>();
            Results<String, SqlClient> fresh = new Race(0, race.measuredRounds(), 1).run(names, List.of(client), (name, _) -> {
                QueryResult result = client.run(requireNonNull(QUERIES.get(name)));
                answers.check(name, result);
                latest.put(name, result);
                return Measurement.of(result);
            });
            RewriteTable table = publish(
                    report,
                    "Dashboard, scale %s, views fresh, after a restart and %s queries".formatted(scale, earlierQueries),
                    name -> requireNonNull(off.get(name)),
                    // Only now, since asking is a query too
                    name -> fresh.of(name, client).noting(client.viewsUsed(requireNonNull(latest.get(name)))),
                    "100× at scale 10");
            client.run("SET SESSION lake.query_rewrite = false");
            table.printFloor(report, new Race(0, race.measuredRounds(), race.maxRepeats()), client);
            Contender.dropLeftovers(server);
        }
    }

    private static Contender ownerOfStaleViews(Sources sources)
    {
        sources.reset();
        Contender owner = new Contender(AUTO, sources);
        VIEWS.forEach(owner::create);
        VIEWS.forEach(owner::refresh);
        Change.A.apply(sources, 0, () -> {});
        return owner;
    }

    private static Results<String, SqlClient> measure(Race race, IntFunction<List<SqlClient>> sides, SameAnswers answers, Report report)
    {
        return race.run(
                List.copyOf(QUERIES.keySet()),
                sides,
                round -> report.progress("Round %s of the dashboard".formatted(round + 1)),
                (name, client) -> {
                    QueryResult result = client.run(requireNonNull(QUERIES.get(name)));
                    answers.check(name, result);
                    return Measurement.of(result).noting(client.viewsUsed(result));
                },
                _ -> {});
    }

    private static RewriteTable publish(Report report, String title, Function<String, Measurement> off, Function<String, Measurement> on, String target)
    {
        RewriteTable table = new RewriteTable();
        for (String name : QUERIES.keySet()) {
            Measurement direct = off.apply(name);
            Measurement rewritten = on.apply(name);
            Fingerprint.checkEqual("the views used with rewrite off", direct.describeNotes(), "none");
            table.add(name, direct, rewritten);
        }
        table.print(report, title);
        report.figure("Geometric mean", table.meanSpeedup(), target);
        return table;
    }
}
