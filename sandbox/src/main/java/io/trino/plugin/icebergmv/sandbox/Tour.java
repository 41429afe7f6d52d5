package io.trino.plugin.icebergmv.sandbox;

import java.io.PrintStream;
import java.net.URI;

/**
 * A view is created, answers a query on its base tables, goes stale and is refreshed incrementally. Then the advisor suggests the next one.
 */
final class Tour
{
    private static final String DASHBOARD_QUERY =
            """
            SELECT c_mktsegment AS segment, sum(l_extendedprice) AS revenue
            FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
            GROUP BY c_mktsegment ORDER BY revenue DESC""";
    private static final String MONTHLY_REPORT =
            """
            SELECT count(*) AS lines, sum(l_quantity) AS units, max(l_extendedprice) AS largest
            FROM lineitem JOIN orders ON l_orderkey = o_orderkey
            WHERE year(o_orderdate) = 1997 AND month(o_orderdate) = %s""";
    private static final int REPORTED_MONTHS = 6;
    private static final String FRESHNESS_QUERY = "SELECT view_name, freshness, row_count FROM system.mv_freshness WHERE schema_name = 'tour'";

    private final SqlClient client;
    private final PrintStream out;

    Tour(SqlClient client, PrintStream out)
    {
        this.client = client;
        this.out = out;
    }

    void run(URI server, boolean withExtension)
    {
        loadTables();
        createView();
        changeTables();
        refreshIncrementally();
        if (withExtension) {
            rewriteQuery();
            askForAdvice();
            heading("See the views, their refreshes and the advice on one page. Log in with any name");
            out.println(server.resolve("/ui/materialized-views"));
        }
        out.println();
    }

    private void loadTables()
    {
        heading("Loading 600,000 TPC-H order lines into Iceberg tables in lake.tour");
        client.run("DROP SCHEMA IF EXISTS tour CASCADE");
        client.run("CREATE SCHEMA tour");
        client.run("USE tour");
        client.run("CREATE TABLE customer AS SELECT c_custkey, c_name, c_mktsegment FROM tpch.\"sf0.1\".customer");
        client.run("CREATE TABLE orders AS SELECT o_orderkey, o_custkey, o_orderdate FROM tpch.\"sf0.1\".orders");
        client.run("CREATE TABLE lineitem AS SELECT l_orderkey, l_quantity, l_extendedprice FROM tpch.\"sf0.1\".lineitem");
    }

    private void createView()
    {
        heading("Create a view. Its first refresh computes everything");
        show("""
             CREATE MATERIALIZED VIEW sales WITH (refresh_policy = 'INCREMENTAL') AS
             SELECT c_mktsegment, year(o_orderdate) AS order_year, count(*) AS lines, sum(l_extendedprice) AS revenue
             FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON o_orderkey = l_orderkey
             GROUP BY 1, 2""");
        refresh();
        show(FRESHNESS_QUERY);
    }

    private void changeTables()
    {
        heading("Change its sources. The view goes stale, and says why");
        show("INSERT INTO orders VALUES (600001, 1, DATE '1999-01-04')");
        show("INSERT INTO lineitem VALUES (600001, 2, 1999.00), (600001, 1, 24.50)");
        show("DELETE FROM lineitem WHERE l_orderkey < 100");
        show(FRESHNESS_QUERY);
        show("SELECT source_name, changed, pending_added_rows, pending_deleted_rows\nFROM system.mv_sources WHERE schema_name = 'tour' ORDER BY 1");
    }

    private void refreshIncrementally()
    {
        heading("Refresh again. Only the change is applied");
        refresh();
        show(FRESHNESS_QUERY);
    }

    private void rewriteQuery()
    {
        heading("Query the base tables. The view answers, though the query does not name it");
        // Each way runs once untimed, since a first run is mostly class loading
        client.run(DASHBOARD_QUERY);
        client.run("SET SESSION lake.query_rewrite = false");
        client.run(DASHBOARD_QUERY);
        QueryResult direct = client.run(DASHBOARD_QUERY);
        client.run("RESET SESSION lake.query_rewrite");
        QueryResult rewritten = show(DASHBOARD_QUERY);
        if (!rewritten.rows().equals(direct.rows())) {
            throw new SandboxException("The base tables give another answer:\n" + Prompt.describe(direct));
        }
        out.printf("Views used: %s. It read %,d rows in %.2f s.%n", client.viewsUsed(rewritten), rewritten.rowsRead(), rewritten.seconds());
        out.printf("With rewrite off, the same answer reads %,d rows in %.2f s.%n", direct.rowsRead(), direct.seconds());
    }

    private void askForAdvice()
    {
        heading("Run a report that no view answers, for one month after another");
        for (int month = 1; month < REPORTED_MONTHS; month++) {
            client.run(MONTHLY_REPORT.formatted(month));
        }
        show(MONTHLY_REPORT.formatted(REPORTED_MONTHS));

        heading("Ask which view to create next");
        String advice = "FROM system.runtime.mv_recommendations WHERE schema_name = 'tour' ORDER BY rank";
        show("SELECT rank, view_name, query_count, cpu_saved, estimated_rows\n" + advice);
        client.run("SELECT create_statement " + advice).firstColumn().forEach(statement -> out.printf("%n%s;%n", statement));
    }

    private void refresh()
    {
        QueryResult result = show("REFRESH MATERIALIZED VIEW sales");
        out.printf("Technique: %s. It read %,d rows in %.2f s.%n", client.technique(result, "tour", "sales"), result.rowsRead(), result.seconds());
    }

    private QueryResult show(String sql)
    {
        out.printf("%nsql> %s;%n", sql.replace("\n", "\n     "));
        QueryResult result = client.run(sql);
        out.println(Prompt.describe(result));
        return result;
    }

    private void heading(String text)
    {
        out.printf("%n== %s%n", text);
    }
}
