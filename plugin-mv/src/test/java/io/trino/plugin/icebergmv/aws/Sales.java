package io.trino.plugin.icebergmv.aws;

import io.trino.plugin.icebergmv.testing.Lake;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;

/**
 * A small table, and a view of it that has hidden state and a group that fails its HAVING.
 */
final class Sales
{
    static final String TABLE =
            "CREATE TABLE sales AS SELECT * FROM (VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 30), (4, 'b', 50), (5, 'c', 70)) t(id, shop, amount)";
    static final String QUERY = "SELECT shop, avg(amount) AS mean, max(amount) AS top FROM sales GROUP BY shop HAVING count(*) > 1";

    private Sales() {}

    static void changeAndRefresh(Lake lake, Lake.View view)
    {
        lake.run("INSERT INTO sales SELECT max(id) + 1, 'c', 5 FROM sales", "DELETE FROM sales WHERE id = (SELECT min(id) FROM sales)");
        view.assertStale("has changed");
        view.refresh(GROUP_AGGREGATE);
        view.assertFresh();
    }
}
