package io.trino.plugin.icebergmv.dropin;

import io.trino.Session;
import io.trino.testing.MaterializedResult;
import io.trino.testing.QueryRunner;
import io.trino.testing.QueryRunner.MaterializedResultWithPlan;

import java.util.List;

import static io.trino.testing.QueryAssertions.assertEqualsIgnoreOrder;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A view over a join, in a schema of its own, with hidden state and with groups that fail its HAVING.
 */
final class SalesJob
        implements AutoCloseable
{
    private static final String QUERY =
            """
            SELECT c.custkey, c.nationkey, count(*) AS orders, avg(o.price) AS mean_price, max(o.orderdate) AS latest
            FROM customer c JOIN orders o ON c.custkey = o.custkey
            GROUP BY c.custkey, c.nationkey HAVING count(*) > 10""";

    private final QueryRunner runner;
    private final String schema = "sales_" + randomNameSuffix();
    private final Session session;
    private int changes;

    SalesJob(QueryRunner runner)
    {
        this.runner = runner;
        session = Session.builder(runner.getDefaultSession()).setSchema(schema).build();
        run("CREATE SCHEMA " + schema);
        run("CREATE TABLE customer AS SELECT c_custkey AS custkey, c_nationkey AS nationkey FROM tpch.tiny.customer");
        run(
                "CREATE TABLE orders AS SELECT o_orderkey AS orderkey, o_custkey AS custkey, " +
                        "o_orderdate AS orderdate, o_totalprice AS price FROM tpch.tiny.orders");
        run("CREATE MATERIALIZED VIEW summary WHEN STALE FAIL WITH (refresh_policy = 'INCREMENTAL') AS " + QUERY);
    }

    String schema()
    {
        return schema;
    }

    Session session()
    {
        return session;
    }

    MaterializedResult run(String sql)
    {
        return runner.execute(session, sql);
    }

    void changeSources()
    {
        changes++;
        run("INSERT INTO orders SELECT orderkey + 100000, custkey, orderdate + INTERVAL '1' YEAR, price FROM orders WHERE orderkey % 97 = " + changes);
        run("DELETE FROM orders WHERE orderkey % 89 = " + changes);
        run("UPDATE customer SET nationkey = nationkey + 1 WHERE custkey % 83 = " + changes);
    }

    void assertRefresh(String technique)
    {
        assertRefresh(session, technique);
    }

    void assertRefresh(Session refreshSession, String technique)
    {
        MaterializedResultWithPlan refresh = runner.executeWithPlan(refreshSession, "REFRESH MATERIALIZED VIEW summary");
        assertThat(
                run(
                        """
                        SELECT technique FROM system.mv_refresh_history \
                        WHERE schema_name = '%s' AND query_id = '%s'""".formatted(schema, refresh.queryId())).getOnlyValue())
                .isEqualTo(technique);
        assertThat(run("SELECT freshness FROM system.mv_freshness WHERE schema_name = '%s'".formatted(schema)).getOnlyValue()).isEqualTo("FRESH");
        assertHoldsTheResult("summary");
    }

    void assertHoldsTheResult(String relation)
    {
        MaterializedResult expected = run(QUERY);
        MaterializedResult actual = run("TABLE " + relation);
        assertThat(actual.getColumnNames()).isEqualTo(List.of("custkey", "nationkey", "orders", "mean_price", "latest"));
        assertThat(actual.getTypes()).isEqualTo(expected.getTypes());
        assertThat(actual.getRowCount()).isPositive();
        assertEqualsIgnoreOrder(actual, expected);
    }

    @Override
    public void close()
    {
        run("DROP SCHEMA %s CASCADE".formatted(schema));
    }
}
