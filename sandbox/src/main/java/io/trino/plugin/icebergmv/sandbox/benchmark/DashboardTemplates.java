package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The tiles of a trading company's dashboards, whose filters their readers change, and what analysts ask once in between.
 */
final class DashboardTemplates
{
    static final List<String> TABLES = List.of("lineitem", "orders", "customer", "part", "supplier", "nation", "region");

    static final List<String> ONE_OFFS = List.of(
            "SELECT * FROM orders WHERE o_orderkey = 4711",
            "SELECT l_linenumber, l_partkey, l_quantity FROM lineitem WHERE l_orderkey = 1024",
            "SELECT c_name, c_acctbal FROM customer WHERE c_phone LIKE '23-7%' ORDER BY c_acctbal DESC LIMIT 20",
            "SELECT count(*) FROM orders WHERE o_comment LIKE '%special%requests%'",
            "SELECT l_linenumber, max(l_tax) FROM lineitem GROUP BY 1",
            "SELECT p_container, avg(p_retailprice) FROM part WHERE p_size > 40 GROUP BY 1");

    private static final String REVENUE = "sum(l_extendedprice * (1 - l_discount))";

    static final List<Template> ALL = List.of(
            new Template("key figures", pick -> """
                    SELECT count(*) AS orders, sum(o_totalprice) AS booked, avg(o_totalprice) AS average_order
                    FROM orders WHERE o_orderdate BETWEEN %s""".formatted(pick.days(30))),
            new Template("daily revenue", pick -> """
                    SELECT l_shipdate, %s AS revenue, sum(l_quantity) AS units
                    FROM lineitem WHERE l_shipdate BETWEEN %s GROUP BY 1 ORDER BY 1""".formatted(REVENUE, pick.days(90))),
            new Template("returns by month", pick -> """
                    SELECT date_trunc('month', l_shipdate) AS month, count(*) AS lines, sum(CASE WHEN l_returnflag = 'R' THEN l_quantity ELSE 0 END) AS returned
                    FROM lineitem WHERE year(l_shipdate) = %s AND l_shipmode = %s GROUP BY 1 ORDER BY 1""".formatted(pick.year(), pick.shipMode())),
            new Template("discounts", pick -> """
                    SELECT l_discount, count(*) AS lines, sum(l_extendedprice * l_discount) AS given_away
                    FROM lineitem WHERE l_shipdate >= %s AND l_quantity < %s GROUP BY 1 ORDER BY 1""".formatted(pick.monthStart(), pick.between(10, 40))),
            new Template("late deliveries", pick -> """
                    SELECT l_shipmode, o_orderpriority, count(*) AS lines, count_if(l_receiptdate > l_commitdate) AS late
                    FROM orders JOIN lineitem ON o_orderkey = l_orderkey
                    WHERE o_orderdate BETWEEN %s AND l_shipmode IN (%s, %s) GROUP BY 1, 2""".formatted(pick.days(180), pick.shipMode(), pick.shipMode())),
            new Template("open orders", pick -> """
                    SELECT date_trunc('week', o_orderdate) AS week, o_orderstatus, count(*) AS orders, max(o_totalprice) AS largest
                    FROM orders WHERE o_orderpriority = %s AND o_orderdate >= %s GROUP BY 1, 2""".formatted(pick.priority(), pick.monthStart())),
            new Template("bookings by nation", pick -> """
                    SELECT n.n_name AS nation, count(*) AS orders, sum(o.o_totalprice) AS booked
                    FROM orders o JOIN customer c ON o.o_custkey = c.c_custkey JOIN nation n ON c.c_nationkey = n.n_nationkey
                    JOIN region r ON n.n_regionkey = r.r_regionkey
                    WHERE r.r_name = %s AND o.o_orderdate BETWEEN %s GROUP BY n.n_name ORDER BY booked DESC""".formatted(pick.region(), pick.days(365))),
            new Template("segment by quarter", pick -> """
                    SELECT quarter(o_orderdate) AS quarter, %s AS revenue, count(*) AS lines
                    FROM customer, orders, lineitem
                    WHERE c_custkey = o_custkey AND o_orderkey = l_orderkey AND c_mktsegment = %s AND year(o_orderdate) = %s
                    GROUP BY 1 ORDER BY 1""".formatted(REVENUE, pick.segment(), pick.year())),
            new Template("top brands", pick -> """
                    SELECT p_brand, %s AS revenue, sum(l_quantity) AS units
                    FROM lineitem JOIN part ON l_partkey = p_partkey
                    WHERE l_shipdate BETWEEN %s GROUP BY 1 ORDER BY revenue DESC, p_brand LIMIT 10""".formatted(REVENUE, pick.days(60))),
            new Template("share of promotions", pick -> """
                    SELECT date_trunc('month', l_shipdate) AS month,
                        100 * sum(CASE WHEN p_type LIKE 'PROMO%%' THEN l_extendedprice ELSE 0 END) / sum(l_extendedprice) AS share
                    FROM lineitem JOIN part ON l_partkey = p_partkey
                    WHERE p_mfgr = 'Manufacturer#%s' AND year(l_shipdate) = %s GROUP BY 1""".formatted(pick.between(1, 5), pick.year())),
            new Template("growth of supplying nations", pick -> """
                    WITH monthly AS (
                        SELECT n_name, date_trunc('month', l_shipdate) AS month, %s AS revenue
                        FROM lineitem JOIN supplier ON l_suppkey = s_suppkey JOIN nation ON s_nationkey = n_nationkey
                        WHERE n_regionkey = %s AND l_shipdate >= %s GROUP BY 1, 2)
                    SELECT n_name, month, revenue, revenue - lag(revenue) OVER (PARTITION BY n_name ORDER BY month) AS growth
                    FROM monthly""".formatted(REVENUE, pick.between(0, 4), pick.monthStart())),
            new Template("active customers", "customers", 0.05, pick -> """
                    SELECT date_trunc('month', o_orderdate) AS month, approx_distinct(o_custkey) AS customers
                    FROM orders WHERE year(o_orderdate) = %s AND o_orderpriority <> %s GROUP BY 1""".formatted(pick.year(), pick.priority())));

    private DashboardTemplates() {}

    record Template(String name, String inexactColumn, double tolerance, Function<Literals, String> sql)
    {
        Template(String name, Function<Literals, String> sql)
        {
            this(name, "", 0, sql);
        }

        /**
         * No two are the same, and each run gets the same ones.
         */
        List<String> queries(int count)
        {
            Literals literals = new Literals(new Random(name.hashCode()));
            return Stream.generate(() -> sql.apply(literals)).distinct().limit(count).toList();
        }
    }

    record Literals(Random random)
    {
        private static final LocalDate FIRST_DAY = LocalDate.of(1993, 1, 1);

        int between(int lowest, int highest)
        {
            return random.nextInt(lowest, highest + 1);
        }

        int year()
        {
            return between(1993, 1997);
        }

        String days(int length)
        {
            LocalDate first = FIRST_DAY.plusDays(random.nextInt(1600));
            return "DATE '%s' AND DATE '%s'".formatted(first, first.plusDays(length - 1));
        }

        String monthStart()
        {
            return "DATE '%s'".formatted(FIRST_DAY.plusMonths(between(24, 59)));
        }

        String shipMode()
        {
            return oneOf("AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK");
        }

        String priority()
        {
            return oneOf("1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW");
        }

        String region()
        {
            return oneOf("AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST");
        }

        String segment()
        {
            return oneOf("AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY");
        }

        private String oneOf(String... values)
        {
            return "'%s'".formatted(values[random.nextInt(values.length)]);
        }
    }
}
