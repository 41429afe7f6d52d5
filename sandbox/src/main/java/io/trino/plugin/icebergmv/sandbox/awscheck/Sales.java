package io.trino.plugin.icebergmv.sandbox.awscheck;

import io.trino.plugin.icebergmv.sandbox.QueryResult;
import io.trino.plugin.icebergmv.sandbox.SqlClient;

import java.util.List;

import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.expect;

/**
 * The check's table, and the views of it.
 */
final class Sales
{
    private final SqlClient sql;
    private final Scratch scratch;
    private final String table;
    private int nextId = 100;

    Sales(SqlClient sql, Scratch scratch)
    {
        this.sql = sql;
        this.scratch = scratch;
        this.table = scratch.name("sales");
    }

    String table()
    {
        return table;
    }

    /**
     * Its average gives a view columns of state, which no other engine may see.
     */
    String query()
    {
        return "SELECT shop, sum(amount) AS total, avg(price) AS price FROM %s GROUP BY shop".formatted(table);
    }

    void create()
    {
        sql.run("USE lake.\"%s\"".formatted(scratch.database()));
        // On a table this small a full refresh is the cheaper
        sql.run("SET SESSION lake.refresh_policy = 'INCREMENTAL'");
        sql.run("""
                CREATE TABLE %s WITH (location = '%s') AS
                SELECT id, 'shop' || CAST(id %% 4 AS varchar) AS shop, id * 10 AS amount, CAST(id AS decimal(9, 2)) AS price
                FROM UNNEST(sequence(1, 40)) t(id)""".formatted(table, scratch.location("sales")));
    }

    void insert()
    {
        sql.run("INSERT INTO %s VALUES (%s, 'shop1', 7, 0.50)".formatted(table, nextId++));
    }

    /**
     * Creates and fills a view, in the subdirectory of the same name.
     *
     * @return its whole name
     */
    String createView(String suffix, int formatVersion, String query)
    {
        String view = scratch.name(suffix);
        sql.run("CREATE MATERIALIZED VIEW %s WITH (location = '%s', format_version = %s) AS %s"
                .formatted(view, scratch.location(suffix), formatVersion, query));
        refresh(view);
        return view;
    }

    /**
     * @return the technique
     */
    String refresh(String view)
    {
        return sql.technique(sql.run("REFRESH MATERIALIZED VIEW " + view), scratch.database(), view);
    }

    void expectFreshAndRight(String view)
    {
        String freshness = "SELECT freshness FROM system.mv_freshness WHERE schema_name = '%s' AND view_name = '%s'".formatted(scratch.database(), view);
        expect("The view's freshness", sql.run(freshness).firstColumn(), List.of("FRESH"));
        expectRight("The view's rows", sql.run("TABLE " + view));
    }

    void expectRight(String what, QueryResult result)
    {
        expect(what, result.sortedRows(), rightRows());
    }

    List<String> rightRows()
    {
        sql.run("SET SESSION lake.query_rewrite = false");
        try {
            return sql.run(query()).sortedRows();
        }
        finally {
            sql.run("RESET SESSION lake.query_rewrite");
        }
    }
}
