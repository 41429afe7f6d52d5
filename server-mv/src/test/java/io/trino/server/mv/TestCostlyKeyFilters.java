package io.trino.server.mv;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

final class TestCostlyKeyFilters
{
    private static final String BY_MAKER = "SELECT maker, count(*) AS sold FROM sales JOIN parts ON part = id GROUP BY maker";
    private static final String FILTERED_PARTS = "parts.*dynamicFilters = ";

    @Test
    void testOnlyAChangeWithManyKeysLosesItsFilter()
    {
        Client client = Client.inNewSchema("costly_key_filters").with("query_rewrite_when_stale", "ALWAYS").with("refresh_policy", "INCREMENTAL");
        client.run("CREATE TABLE parts AS SELECT n AS id, n % 5 AS maker FROM TABLE(sequence(1, 50000)) t(n)");
        client.run("CREATE TABLE sales AS SELECT n AS part FROM TABLE(sequence(1, 10)) t(n)");
        client.createView("by_maker", BY_MAKER);

        client.run("INSERT INTO sales SELECT n * 7 FROM TABLE(sequence(1, 100)) t(n)");
        assertThat(plan(client, BY_MAKER)).contains("sales change").containsPattern(FILTERED_PARTS);

        client.run("INSERT INTO sales SELECT n * 5 FROM TABLE(sequence(1, 10000)) t(n)");
        assertThat(plan(client, BY_MAKER)).contains("sales change").doesNotContainPattern(FILTERED_PARTS);
        assertThat(plan(client, "REFRESH MATERIALIZED VIEW by_maker")).contains("sales change").doesNotContainPattern(FILTERED_PARTS);
        assertThat(plan(client.with("query_rewrite", "false"), BY_MAKER)).containsPattern(FILTERED_PARTS);
        client.assertUsedAs("WITH_CHANGES", BY_MAKER);

        client.run("REFRESH MATERIALIZED VIEW by_maker");
        client.assertUsedAs("FRESH", BY_MAKER);
    }

    private static String plan(Client client, String statement)
    {
        return (String) client.run("EXPLAIN " + statement).getOnlyValue();
    }
}
