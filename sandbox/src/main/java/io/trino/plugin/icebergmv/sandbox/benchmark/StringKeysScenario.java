package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.benchmark.Dataset.Table;
import io.trino.plugin.icebergmv.sandbox.benchmark.Turnover.Facts;

import java.util.List;

/**
 * TPC-H's customers, orders and lines with hashes for keys, so that no file or page has a narrow range of them.
 * The numeric key stays only to tell the oldest rows: no view reads it.
 */
final class StringKeysScenario
{
    private static final List<View> VIEWS = List.of(
            new View(
                    "string_joins",
                    """
                    SELECT c_nationkey, l_shipmode, count(*) AS lines, sum(l_extendedprice) AS revenue
                    FROM customer JOIN orders ON c_id = o_customer JOIN lineitem ON o_id = l_order GROUP BY c_nationkey, l_shipmode"""),
            new View("string_groups", "SELECT l_part, count(*) AS lines, sum(l_extendedprice) AS revenue FROM lineitem GROUP BY l_part"),
            new View("string_rows", "SELECT o_id, o_customer, l_part, l_extendedprice FROM orders JOIN lineitem ON o_id = l_order WHERE l_shipmode = 'AIR'"));

    private StringKeysScenario() {}

    static Scenario at(Scale scale)
    {
        String tpch = scale.schemaOf("tpch");
        List<Table> tables = List.of(
                Table.of("customer", "SELECT %s AS c_id, c_nationkey FROM %s.customer".formatted(hash("c_custkey"), tpch)),
                Table.of("orders", "SELECT o_orderkey, %s AS o_id, %s AS o_customer FROM %s.orders".formatted(hash("o_orderkey"), hash("o_custkey"), tpch)),
                Table.of(
                        "lineitem",
                        "SELECT l_orderkey, %s AS l_order, %s AS l_part, l_shipmode, l_extendedprice FROM %s.lineitem"
                                .formatted(hash("l_orderkey"), hash("l_partkey"), tpch)));
        List<Facts> facts = List.of(
                new Facts("orders", "o_orderkey", "${key}, %s, o_customer".formatted(hash("${key}"))),
                new Facts("lineitem", "l_orderkey", "${key}, %s, l_part, l_shipmode, l_extendedprice".formatted(hash("${key}"))));
        return new Scenario("Random strings for keys", new Dataset("strings", scale, tables), VIEWS, new Turnover(List.of(facts)));
    }

    private static String hash(String key)
    {
        return "to_hex(md5(to_big_endian_64(%s)))".formatted(key);
    }
}
