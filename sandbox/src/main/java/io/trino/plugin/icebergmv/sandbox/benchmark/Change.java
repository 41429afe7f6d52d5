package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SqlClient;
import io.trino.plugin.icebergmv.sandbox.benchmark.Turnover.Facts;

import java.util.List;
import java.util.Set;

import static java.lang.Math.ceilDiv;

/**
 * The changes to the TPC-H tables.
 */
enum Change
        implements Mutation
{
    A("0.1% new orders, and the oldest 0.1% deleted"),
    B("0.1% of orders and of line items updated at random"),
    C("0.1% of customers moved to another nation"),
    D001("0.01% new orders, and the oldest 0.01% deleted"),
    D1("1% new orders, and the oldest 1% deleted"),
    D10("10% new orders, and the oldest 10% deleted"),
    D50("50% new orders, and the oldest 50% deleted"),
    E("compaction only"),
    FIXED("1,500 new orders, and the oldest 1,500 deleted, at any scale");

    // TPC-H uses 8 of every 32 order keys
    private static final int ORDERS_PER_BLOCK = 8;
    private static final int KEYS_PER_BLOCK = 32;

    private final String description;

    Change(String description)
    {
        this.description = description;
    }

    @Override
    public String description()
    {
        return description;
    }

    @Override
    public Set<String> tablesLosingRows()
    {
        return this == C ? Set.of("customer") : Set.of("orders", "lineitem");
    }

    @Override
    public void apply(Sources sources, int round, Runnable refreshViews)
    {
        SqlClient client = sources.client();
        long orders = sources.scale().orders();
        switch (this) {
            case A -> turnOver(sources, orders / 1000);
            case B -> {
                client.run("UPDATE orders SET o_totalprice = o_totalprice + 1 WHERE " + oneInAThousand("o_orderkey", round));
                client.run("UPDATE lineitem SET l_quantity = l_quantity + 1, l_extendedprice = l_extendedprice + 1 WHERE " +
                        oneInAThousand("l_orderkey * 8 + l_linenumber", round));
            }
            case C -> client.run("UPDATE customer SET c_nationkey = (c_nationkey + 1) % 25 WHERE c_custkey % 1000 = " + (round + 1));
            case D001 -> turnOver(sources, orders / 10_000);
            case D1 -> turnOver(sources, orders / 100);
            case D10 -> turnOver(sources, orders / 10);
            case D50 -> turnOver(sources, orders / 2);
            case E -> {
                turnOver(sources, orders / 1000);
                refreshViews.run();
                client.run("ALTER TABLE orders EXECUTE optimize");
                client.run("ALTER TABLE lineitem EXECUTE optimize");
            }
            case FIXED -> turnOver(sources, 1500);
        }
    }

    // The copies are altered, so that they do not cancel in any view
    private static void turnOver(Sources sources, long orders)
    {
        List<Facts> family = List.of(
                new Facts(
                        "orders",
                        "o_orderkey",
                        "${key}, (o_custkey + 2) %% %s + 1, o_orderstatus, o_totalprice + 1, o_orderdate, o_orderpriority, o_clerk, o_shippriority, o_comment"
                                .formatted(sources.scale().customers())),
                new Facts(
                        "lineitem",
                        "l_orderkey",
                        """
                        ${key}, l_partkey, l_suppkey, l_linenumber, l_quantity, l_extendedprice + 1, l_discount, l_tax, l_returnflag,
                        l_linestatus, l_shipdate, l_commitdate, l_receiptdate, l_shipinstruct, l_shipmode, l_comment"""));
        Turnover.replaceOldest(sources.client(), family, keysOf(orders), keysOf(sources.scale().orders()));
    }

    private static long keysOf(long orders)
    {
        return ceilDiv(orders, ORDERS_PER_BLOCK) * KEYS_PER_BLOCK;
    }

    private static String oneInAThousand(String key, int round)
    {
        return "abs(from_big_endian_64(xxhash64(to_big_endian_64(%s))) %% 1000) = %s".formatted(key, round);
    }
}
