package io.trino.plugin.icebergmv.incremental;

import com.google.common.io.Resources;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.tpch.TpchTable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

@Tag("long")
final class TestTpchViews
{
    // The others end in an aggregate whose state is merged into
    private static final Map<Integer, Technique> TECHNIQUES = Map.of(11, ROW_BASED, 15, ROW_BASED, 20, ROW_BASED);

    @Test
    void testAllQueriesRefreshIncrementally()
            throws IOException
    {
        ViewSet views = new ViewSet(TpchTable.getTables().stream()
                .map(table -> "CREATE TABLE %1$s AS SELECT * FROM tpch.tiny.%1$s".formatted(table.getTableName()))
                .toArray(String[]::new));
        for (int number = 1; number <= 22; number++) {
            if (number != 2) {
                views.add(TECHNIQUES.getOrDefault(number, GROUP_AGGREGATE), query(views.lake(), number));
            }
        }
        Lake.View cheapestSuppliers = views.lake().createView(query(views.lake(), 2));
        views.step(
                "INSERT INTO orders SELECT o_orderkey + 100000, o_custkey, o_orderstatus, " +
                        "o_totalprice, o_orderdate, o_orderpriority, o_clerk, o_shippriority, o_comment " +
                        "FROM orders WHERE o_orderkey % 20 = 1",
                "UPDATE lineitem SET l_orderkey = l_orderkey + 100000, l_quantity = l_quantity + 30 WHERE l_orderkey % 20 = 1 AND l_linenumber > 1",
                "DELETE FROM orders WHERE o_orderkey % 20 = 2",
                "UPDATE customer SET c_nationkey = 7, c_acctbal = c_acctbal + 900 WHERE c_custkey % 30 = 0",
                "UPDATE part SET p_size = 15, p_brand = 'Brand#23', p_container = 'MED BOX' WHERE p_partkey % 40 = 0",
                "UPDATE partsupp SET ps_supplycost = ps_supplycost / 2 WHERE ps_partkey % 25 = 0",
                "UPDATE supplier SET s_nationkey = 20 WHERE s_suppkey % 25 = 0",
                "UPDATE nation SET n_regionkey = 3 WHERE n_nationkey = 1",
                "UPDATE region SET r_comment = 'changed' WHERE r_regionkey = 3");

        // It reads nine tables, which have all changed
        cheapestSuppliers.refreshFully("TOO_COMPLEX");
        views.lake().run("UPDATE partsupp SET ps_supplycost = ps_supplycost / 2 WHERE ps_suppkey % 3 = 0");
        cheapestSuppliers.refresh(ROW_BASED);
    }

    /**
     * The specification's query, with a name for each column.
     */
    private static String query(Lake lake, int number)
            throws IOException
    {
        String text = Resources.toString(Resources.getResource("io/trino/tpch/queries/q%s.sql".formatted(number)), UTF_8).replaceAll("(?m)^--.*$", "").trim();
        List<String> statements = Stream.of(text.split(";")).filter(statement -> !statement.isBlank()).toList();
        statements.subList(0, statements.size() - 1).forEach(lake::run);
        String query = statements.getLast();
        int width = lake.query("SELECT * FROM (%s) WHERE false".formatted(query)).getTypes().size();
        return "SELECT * FROM (%s) q(%s)".formatted(query, IntStream.range(0, width).mapToObj(column -> "c" + column).collect(joining(", ")));
    }
}
