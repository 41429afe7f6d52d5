package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SqlClient;

import static java.lang.Math.ceilDiv;

/**
 * What happens to the sources between two refreshes.
 */
enum Change
{
    A("0.1% new orders, and the oldest 0.1% deleted"),
    B("0.1% of orders and of line items updated at random"),
    C("0.1% of customers moved to another nation"),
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

    String description()
    {
        return description;
    }

    /**
     * @param refreshViews brings the views up to date, for a change that needs an unmeasured one before it
     */
    void apply(Sources sources, int round, Runnable refreshViews)
    {
        SqlClient client = sources.client();
        long orders = sources.scale().orders();
        switch (this) {
            case A -> turnOver(sources, orders / 1000);
            case B -> {
                client.run("UPDATE orders SET o_totalprice = o_totalprice + 1 WHERE " + oneInAThousand("o_orderkey", round));
                client.run("UPDATE lineitem SET l_quantity = l_quantity + 1, l_extendedprice = l_extendedprice + 1 WHERE " + oneInAThousand("l_orderkey * 8 + l_linenumber", round));
            }
            case C -> client.run("UPDATE customer SET c_nationkey = (c_nationkey + 1) % 25 WHERE c_custkey % 1000 = " + (round + 1));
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

    /**
     * The new orders are altered copies of those next in age to the deleted ones, so that they do not cancel in any view.
     */
    static void turnOver(Sources sources, long orders)
    {
        SqlClient client = sources.client();
        long span = ceilDiv(orders, ORDERS_PER_BLOCK) * KEYS_PER_BLOCK;
        long lastDeleted = client.run("SELECT min(o_orderkey) - 1 FROM orders").onlyNumber() + span;
        long keyShift = sources.scale().orders() / ORDERS_PER_BLOCK * KEYS_PER_BLOCK - span;
        String templates = "BETWEEN %s AND %s".formatted(lastDeleted + 1, lastDeleted + span);
        client.run("""
                   INSERT INTO orders
                   SELECT o_orderkey + %s, (o_custkey + 2) %% %s + 1, o_orderstatus, o_totalprice + 1, o_orderdate, o_orderpriority, o_clerk, o_shippriority, o_comment
                   FROM orders WHERE o_orderkey %s""".formatted(keyShift, sources.scale().customers(), templates));
        client.run("""
                   INSERT INTO lineitem
                   SELECT l_orderkey + %s, l_partkey, l_suppkey, l_linenumber, l_quantity, l_extendedprice + 1, l_discount, l_tax, l_returnflag,
                          l_linestatus, l_shipdate, l_commitdate, l_receiptdate, l_shipinstruct, l_shipmode, l_comment
                   FROM lineitem WHERE l_orderkey %s""".formatted(keyShift, templates));
        client.run("DELETE FROM lineitem WHERE l_orderkey <= " + lastDeleted);
        client.run("DELETE FROM orders WHERE o_orderkey <= " + lastDeleted);
    }

    private static String oneInAThousand(String key, int round)
    {
        return "abs(from_big_endian_64(xxhash64(to_big_endian_64(%s))) %% 1000) = %s".formatted(key, round);
    }
}
