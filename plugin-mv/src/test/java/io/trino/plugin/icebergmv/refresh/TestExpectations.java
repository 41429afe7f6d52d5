package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;

@Tag("quick")
final class TestExpectations
{
    private final Lake lake = Lake.incremental();

    @BeforeEach
    void createSales()
    {
        lake.run("CREATE TABLE sales (shop varchar, amount integer)", "INSERT INTO sales VALUES ('a', 1), ('b', 3)");
    }

    @Test
    void testViolationsAreCounted()
    {
        View view = lake.createView(
                "mv",
                "expectations = ARRAY['action >= 0', 'c0 <> ''x ON VIOLATION FAIL'' -- ON VIOLATION FAIL']",
                "SELECT amount AS action, shop AS c0 FROM sales");
        lake.run("INSERT INTO sales VALUES ('a', -1), ('a', NULL), ('x ON VIOLATION FAIL', 5)");
        view.refresh(APPEND_ONLY);
        view.assertHistory("violations['action >= 0'], array_sort(map_values(violations))", "2, [1, 2]");
    }

    @Test
    void testDroppedGroupComesBack()
    {
        String query = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";
        View view = lake.createView("mv", "expectations = ARRAY['total > 0 on /* never */ violation\r\n drop row']", query)
                .expecting(query + " HAVING sum(amount) > 0");
        lake.run("INSERT INTO sales VALUES ('a', -5)");
        view.refresh(GROUP_AGGREGATE);
        view.assertHistory("rows_inserted, rows_deleted, map_values(violations)", "0, 1, [1]");
        lake.run("INSERT INTO sales VALUES ('a', 6)");
        view.refresh(GROUP_AGGREGATE);
        lake.assertRows("TABLE stock.${schema}.mv", "a, 2", "b, 3");
    }

    @Test
    void testGroupThatRanOutOfRunnersUpIsChecked()
    {
        lake.run("INSERT INTO sales SELECT 'a', CAST(n AS integer) FROM UNNEST(sequence(2, 30)) t(n)");
        String query = "SELECT shop, min(amount) AS least FROM sales GROUP BY shop";
        View view = lake.createView("mv", "expectations = ARRAY['least < 20 ON VIOLATION DROP ROW']", query).expecting(query + " HAVING min(amount) < 20");
        lake.run("DELETE FROM sales WHERE shop = 'a' AND amount < 25");
        view.refresh(GROUP_AGGREGATE);
        view.assertHistory("rows_inserted, rows_deleted, map_values(violations)", "0, 1, [1]");
    }

    @Test
    void testDroppedRowIsDeleted()
    {
        View view = lake.createView("mv", "expectations = ARRAY['amount > 0 ON VIOLATION DROP ROW']", "TABLE sales")
                .expecting("SELECT * FROM sales WHERE amount > 0");
        lake.run("INSERT INTO sales VALUES ('a', -5), ('a', -5), ('a', 5)");
        view.refresh(APPEND_ONLY);
        lake.run("DELETE FROM sales WHERE shop = 'a'");
        view.refresh(ROW_BASED);
    }

    @Test
    void testRefreshThatWritesNothing()
    {
        lake.run("CREATE TABLE unused (id integer)");
        View view = lake.createView(
                "mv",
                "expectations = ARRAY['sale.amount > 0 ON VIOLATION FAIL', 'shops[1] <> ''x'' ON VIOLATION DROP ROW']",
                "WITH other AS (TABLE unused) SELECT CAST(ROW(amount) AS row(amount integer)) AS sale, ARRAY[shop] AS shops FROM sales");
        view.refresh(NO_OP);
        lake.run("INSERT INTO unused VALUES 1");
        view.refresh(ROW_BASED);
        view.assertHistory("rows_inserted, map_values(violations)", "0, [0, 0]");
    }

    @Test
    void testInlinedViewDropsRowsToo()
    {
        lake.run("CREATE MATERIALIZED VIEW mv WITH (expectations = ARRAY['amount > 1 ON VIOLATION DROP ROW']) AS TABLE sales");
        lake.assertRows("TABLE mv", "b, 3");
    }

    @Test
    void testFailureLeavesTheViewAsItWas()
    {
        View view = lake.createView("mv", "expectations = ARRAY['amount < 10 ON VIOLATION FAIL']", "TABLE sales");
        lake.run("INSERT INTO sales VALUES ('a', 10), ('a', 11), ('a', 2)");
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("amount < 10");
        view.assertHistory("state, map_values(violations)", "FAILED, [2]");
        lake.assertRows("TABLE mv", "a, 1", "b, 3");

        lake.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES expectations = DEFAULT");
        view.refreshFully("EXPECTATIONS_CHANGED");
    }

    @Test
    void testNullIsNoExpectation()
    {
        lake.assertFails("CREATE MATERIALIZED VIEW mv WITH (expectations = ARRAY[NULL]) AS TABLE sales").hasMessageContaining("Invalid expectation");
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "absent > 0",
            "amount",
            "amount > 0 ON VIOLATION SHOUT",
            "true) UNION ALL (SELECT 1",
            "amount > (SELECT max(amount) FROM lake.${schema}.sales)",
            "amount > random()",
            "sum(amount) > 0",
            ""})
    void testInvalidExpectation(String expectation)
    {
        lake.assertFails("CREATE MATERIALIZED VIEW mv WITH (expectations = ARRAY['%s']) AS TABLE sales".formatted(expectation))
                .hasMessageContaining("Invalid expectation");
    }
}
