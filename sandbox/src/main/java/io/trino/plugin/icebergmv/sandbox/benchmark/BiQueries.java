package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.List;
import java.util.stream.Stream;

/**
 * Thirty queries on TPC-H in the styles of four BI tools, and the views that someone would make for their dashboards.
 * They are written after each tool's habits, and were not captured from the tools.
 */
final class BiQueries
{
    static final List<View> VIEWS = List.of(
            new View(
                    "sales_star",
                    """
                    SELECT date_trunc('month', o_orderdate) AS month, r_name, n_name, c_mktsegment, l_shipmode,
                        count(*) AS lines, sum(l_quantity) AS quantity, sum(l_extendedprice * (1 - l_discount)) AS revenue,
                        avg(l_discount) AS discount, count_if(l_returnflag = 'R') AS returns
                    FROM lineitem
                    JOIN orders ON l_orderkey = o_orderkey
                    JOIN customer ON o_custkey = c_custkey
                    JOIN nation ON c_nationkey = n_nationkey
                    JOIN region ON n_regionkey = r_regionkey
                    GROUP BY 1, 2, 3, 4, 5"""),
            new View(
                    "daily_shipments",
                    """
                    SELECT l_shipdate, l_shipmode, l_returnflag, count(*) AS lines, sum(l_quantity) AS quantity, sum(l_extendedprice) AS gross,
                        avg(l_discount) AS discount, max(l_extendedprice) AS highest, count_if(l_receiptdate > l_commitdate) AS late
                    FROM lineitem
                    GROUP BY 1, 2, 3"""),
            new View(
                    "daily_orders",
                    """
                    SELECT o_orderdate, o_orderstatus, o_orderpriority, count(*) AS orders, sum(o_totalprice) AS total, stddev(o_totalprice) AS deviation
                    FROM orders
                    GROUP BY 1, 2, 3"""),
            new View(
                    "monthly_activity",
                    """
                    SELECT date_trunc('month', o_orderdate) AS month, count(DISTINCT o_clerk) AS clerks, approx_distinct(o_custkey) AS customers,
                        approx_percentile(o_totalprice, 0.5) AS median
                    FROM orders
                    GROUP BY 1"""));

    private static final double LAST_BITS = 1e-9;
    // A t-digest depends on the order of its values, and a sketch of distinct values on where it turns dense
    private static final double SKETCH_ERROR = 0.05;

    /**
     * @param tolerance the relative difference that the inexact column is allowed, or zero if there is none
     */
    record Query(String name, String sql, String inexactColumn, double tolerance)
    {
        Query(String name, String sql)
        {
            this(name, sql, "", 0);
        }
    }

    private static final List<Query> SUPERSET = List.of(
            new Query("Superset: big number", """
                    SELECT sum(l_extendedprice) AS "SUM(l_extendedprice)" FROM lineitem LIMIT 50000"""),
            new Query("Superset: monthly series", """
                    SELECT date_trunc('month', CAST(l_shipdate AS TIMESTAMP)) AS l_shipdate, l_shipmode AS l_shipmode, COUNT(*) AS count
                    FROM lineitem
                    WHERE l_shipdate >= DATE '1996-01-01' AND l_shipdate < DATE '1998-01-01'
                    GROUP BY date_trunc('month', CAST(l_shipdate AS TIMESTAMP)), l_shipmode
                    ORDER BY count DESC LIMIT 10000"""),
            new Query("Superset: weeks from Sunday", """
                    SELECT date_trunc('week', CAST(o_orderdate AS TIMESTAMP) + interval '1' day) - interval '1' day AS o_orderdate,
                        sum(o_totalprice) AS "SUM(o_totalprice)"
                    FROM orders
                    GROUP BY date_trunc('week', CAST(o_orderdate AS TIMESTAMP) + interval '1' day) - interval '1' day
                    ORDER BY "SUM(o_totalprice)" DESC LIMIT 10000"""),
            new Query("Superset: series limit", """
                    SELECT date_trunc('quarter', CAST(l_shipdate AS TIMESTAMP)) AS l_shipdate, l_shipmode AS l_shipmode, sum(l_quantity) AS "SUM(l_quantity)"
                    FROM lineitem
                    JOIN (
                        SELECT l_shipmode AS l_shipmode__, sum(l_quantity) AS mme_inner__ FROM lineitem GROUP BY l_shipmode ORDER BY mme_inner__ DESC LIMIT 3
                    ) AS series_limit ON l_shipmode = l_shipmode__
                    GROUP BY date_trunc('quarter', CAST(l_shipdate AS TIMESTAMP)), l_shipmode
                    ORDER BY "SUM(l_quantity)" DESC LIMIT 10000"""),
            new Query("Superset: virtual dataset", """
                    SELECT c_mktsegment AS c_mktsegment, sum(revenue) AS "SUM(revenue)"
                    FROM (
                        SELECT o.*, c.*, l_extendedprice * (1 - l_discount) AS revenue
                        FROM lineitem l JOIN orders o ON l.l_orderkey = o.o_orderkey JOIN customer c ON o.o_custkey = c.c_custkey
                    ) AS virtual_table
                    WHERE o_orderdate >= DATE '1997-01-01' AND o_orderdate < DATE '1998-01-01'
                    GROUP BY c_mktsegment
                    ORDER BY "SUM(revenue)" DESC LIMIT 100"""),
            new Query("Superset: distinct count", """
                    SELECT date_trunc('year', CAST(o_orderdate AS TIMESTAMP)) AS o_orderdate, COUNT(DISTINCT o_clerk) AS "COUNT_DISTINCT(o_clerk)"
                    FROM orders
                    GROUP BY date_trunc('year', CAST(o_orderdate AS TIMESTAMP))
                    ORDER BY "COUNT_DISTINCT(o_clerk)" DESC LIMIT 10000"""),
            new Query("Superset: filter values", """
                    SELECT o_orderpriority AS o_orderpriority FROM orders GROUP BY o_orderpriority ORDER BY o_orderpriority ASC LIMIT 1000"""),
            new Query("Superset: custom metric", """
                    SELECT l_shipmode AS l_shipmode, SUM(CASE WHEN l_receiptdate > l_commitdate THEN 1 ELSE 0 END) * 1.0 / COUNT(*) AS late_rate
                    FROM lineitem
                    WHERE l_returnflag IN ('A', 'N')
                    GROUP BY l_shipmode
                    ORDER BY late_rate DESC LIMIT 1000"""));

    private static final List<Query> METABASE = List.of(
            new Query("Metabase: count by month", """
                    -- Metabase:: userID: 1 queryType: MBQL
                    SELECT DATE_TRUNC('month', "orders"."o_orderdate") AS "o_orderdate", COUNT(*) AS "count"
                    FROM "orders"
                    GROUP BY DATE_TRUNC('month', "orders"."o_orderdate")
                    ORDER BY DATE_TRUNC('month', "orders"."o_orderdate") ASC"""),
            new Query("Metabase: implicit join", """
                    SELECT "customer__via__o_custkey"."c_mktsegment" AS "customer__via__o_custkey__c_mktsegment", SUM("lineitem"."l_quantity") AS "sum"
                    FROM "lineitem"
                    LEFT JOIN "orders" AS "Orders" ON "lineitem"."l_orderkey" = "Orders"."o_orderkey"
                    LEFT JOIN "customer" AS "customer__via__o_custkey" ON "Orders"."o_custkey" = "customer__via__o_custkey"."c_custkey"
                    GROUP BY "customer__via__o_custkey"."c_mktsegment"
                    ORDER BY "customer__via__o_custkey"."c_mktsegment" ASC"""),
            new Query("Metabase: share", """
                    SELECT "lineitem"."l_shipmode" AS "l_shipmode",
                        SUM(CASE WHEN "lineitem"."l_receiptdate" > "lineitem"."l_commitdate" THEN 1 ELSE 0.0 END) / COUNT(*) AS "share"
                    FROM "lineitem"
                    GROUP BY "lineitem"."l_shipmode"
                    ORDER BY "lineitem"."l_shipmode" ASC"""),
            new Query("Metabase: day of week", """
                    SELECT COALESCE(NULLIF((DAY_OF_WEEK("orders"."o_orderdate") + 1) % 7, 0), 7) AS "o_orderdate", AVG("orders"."o_totalprice") AS "avg"
                    FROM "orders"
                    WHERE ("orders"."o_orderstatus" = 'F') OR ("orders"."o_orderstatus" = 'P')
                    GROUP BY COALESCE(NULLIF((DAY_OF_WEEK("orders"."o_orderdate") + 1) % 7, 0), 7)
                    ORDER BY COALESCE(NULLIF((DAY_OF_WEEK("orders"."o_orderdate") + 1) % 7, 0), 7) ASC"""),
            new Query("Metabase: relative dates", """
                    SELECT DATE_TRUNC('year', "lineitem"."l_shipdate") AS "l_shipdate",
                        SUM(CASE WHEN "lineitem"."l_returnflag" = 'R' THEN "lineitem"."l_extendedprice" ELSE 0.0 END) AS "returned"
                    FROM "lineitem"
                    WHERE ("lineitem"."l_shipdate" >= DATE_TRUNC('year', DATE_ADD('year', -50, NOW())))
                        AND ("lineitem"."l_shipdate" < DATE_TRUNC('year', NOW()))
                    GROUP BY DATE_TRUNC('year', "lineitem"."l_shipdate")
                    ORDER BY DATE_TRUNC('year', "lineitem"."l_shipdate") ASC"""),
            new Query("Metabase: deviation", """
                    SELECT "orders"."o_orderpriority" AS "o_orderpriority", STDDEV_POP("orders"."o_totalprice") AS "stddev"
                    FROM "orders"
                    GROUP BY "orders"."o_orderpriority"
                    ORDER BY "orders"."o_orderpriority" ASC""", "stddev", LAST_BITS),
            new Query("Metabase: percentile", """
                    SELECT DATE_TRUNC('year', "orders"."o_orderdate") AS "o_orderdate", APPROX_PERCENTILE("orders"."o_totalprice", 0.9) AS "p90"
                    FROM "orders"
                    GROUP BY DATE_TRUNC('year', "orders"."o_orderdate")
                    ORDER BY DATE_TRUNC('year', "orders"."o_orderdate") ASC""", "p90", SKETCH_ERROR),
            new Query("Metabase: binned amounts", """
                    SELECT FLOOR("orders"."o_totalprice" / 75000.0) * 75000.0 AS "o_totalprice", COUNT(*) AS "count"
                    FROM "orders"
                    GROUP BY FLOOR("orders"."o_totalprice" / 75000.0) * 75000.0
                    ORDER BY FLOOR("orders"."o_totalprice" / 75000.0) * 75000.0 ASC"""));

    private static final List<Query> TABLEAU = List.of(
            new Query("Tableau: number of records", """
                    SELECT SUM(1) AS "sum_number_of_records_ok" FROM "lineitem" "lineitem" HAVING (COUNT(1) > 0)"""),
            new Query("Tableau: year and quarter", """
                    SELECT CAST(EXTRACT(QUARTER FROM "orders"."o_orderdate") AS BIGINT) AS "qr_o_orderdate_ok",
                        SUM("orders"."o_totalprice") AS "sum_o_totalprice_ok",
                        CAST(EXTRACT(YEAR FROM "orders"."o_orderdate") AS BIGINT) AS "yr_o_orderdate_ok"
                    FROM "orders" "orders"
                    GROUP BY 1, 3"""),
            new Query("Tableau: range of dates", """
                    SELECT AVG(CAST("lineitem"."l_discount" AS DOUBLE)) AS "avg_l_discount_ok",
                        DATE_TRUNC('MONTH', CAST("lineitem"."l_shipdate" AS TIMESTAMP)) AS "tmn_l_shipdate_ok"
                    FROM "lineitem" "lineitem"
                    WHERE (("lineitem"."l_shipdate" >= TIMESTAMP '1995-03-15 00:00:00') AND ("lineitem"."l_shipdate" <= TIMESTAMP '1996-09-30 23:59:59'))
                    GROUP BY 2""", "avg_l_discount_ok", LAST_BITS),
            new Query("Tableau: snowflake", """
                    SELECT "nation"."n_name" AS "n_name", SUM(("lineitem"."l_extendedprice" * (1 - "lineitem"."l_discount"))) AS "sum_revenue_ok"
                    FROM "lineitem" "lineitem"
                    INNER JOIN "orders" "orders" ON ("lineitem"."l_orderkey" = "orders"."o_orderkey")
                    INNER JOIN "customer" "customer" ON ("orders"."o_custkey" = "customer"."c_custkey")
                    INNER JOIN "nation" "nation" ON ("customer"."c_nationkey" = "nation"."n_nationkey")
                    WHERE ("customer"."c_mktsegment" IN ('AUTOMOBILE', 'BUILDING'))
                    GROUP BY 1"""),
            new Query("Tableau: calculated field", """
                    SELECT "lineitem"."l_shipmode" AS "l_shipmode",
                        SUM((CASE WHEN ("lineitem"."l_receiptdate" > "lineitem"."l_commitdate") THEN 1
                            WHEN NOT ("lineitem"."l_receiptdate" > "lineitem"."l_commitdate") THEN 0 ELSE NULL END)) AS "sum_late_ok",
                        MAX("lineitem"."l_extendedprice") AS "max_l_extendedprice_ok"
                    FROM "lineitem" "lineitem"
                    GROUP BY 1"""),
            new Query("Tableau: level of detail", """
                    SELECT "t0"."o_orderpriority" AS "o_orderpriority", AVG("t0"."__measure__0") AS "avg_daily_total_ok"
                    FROM (
                        SELECT "orders"."o_orderdate" AS "o_orderdate", "orders"."o_orderpriority" AS "o_orderpriority",
                            SUM("orders"."o_totalprice") AS "__measure__0"
                        FROM "orders" "orders"
                        GROUP BY 1, 2
                    ) "t0"
                    GROUP BY 1"""),
            new Query("Tableau: domain of a filter", """
                    SELECT MIN("lineitem"."l_shipdate") AS "temp_lower", MAX("lineitem"."l_shipdate") AS "temp_upper"
                    FROM "lineitem" "lineitem"
                    HAVING (COUNT(1) > 0)"""));

    private static final List<Query> LOOKER = List.of(
            new Query("Looker: month", """
                    SELECT (DATE_FORMAT(orders.o_orderdate , '%Y-%m')) AS "orders.order_month",
                        COALESCE(SUM(orders.o_totalprice ), 0) AS "orders.total_price"
                    FROM orders AS orders
                    GROUP BY 1
                    ORDER BY 1 DESC LIMIT 500"""),
            new Query("Looker: explore", """
                    SELECT region.r_name AS "region.name", (YEAR(orders.o_orderdate )) AS "orders.order_year",
                        COALESCE(SUM(lineitem.l_extendedprice * (1 - lineitem.l_discount) ), 0) AS "lineitem.revenue"
                    FROM lineitem AS lineitem
                    LEFT JOIN orders AS orders ON lineitem.l_orderkey = orders.o_orderkey
                    LEFT JOIN customer AS customer ON orders.o_custkey = customer.c_custkey
                    LEFT JOIN nation AS nation ON customer.c_nationkey = nation.n_nationkey
                    LEFT JOIN region AS region ON nation.n_regionkey = region.r_regionkey
                    GROUP BY 1, 2
                    ORDER BY 3 DESC LIMIT 500"""),
            new Query("Looker: filtered measure", """
                    SELECT (DATE_FORMAT(DATE_TRUNC('QUARTER', orders.o_orderdate ), '%Y-%m')) AS "orders.order_quarter",
                        COUNT(CASE WHEN (lineitem.l_returnflag = 'R') THEN 1 ELSE NULL END) AS "lineitem.returned_count",
                        COUNT(*) AS "lineitem.count"
                    FROM lineitem AS lineitem
                    LEFT JOIN orders AS orders ON lineitem.l_orderkey = orders.o_orderkey
                    WHERE ((( orders.o_orderdate ) >= (TIMESTAMP '1995-01-01') AND ( orders.o_orderdate ) < (TIMESTAMP '1997-01-01')))
                    GROUP BY 1
                    ORDER BY 1 DESC LIMIT 500"""),
            new Query("Looker: past days", """
                    SELECT (DATE_FORMAT(lineitem.l_shipdate , '%Y-%m-%d')) AS "lineitem.ship_date",
                        COALESCE(SUM(lineitem.l_quantity ), 0) AS "lineitem.total_quantity", AVG(lineitem.l_discount ) AS "lineitem.average_discount"
                    FROM lineitem AS lineitem
                    WHERE ((( lineitem.l_shipdate ) >=
                            ((DATE_ADD('day', -89, CAST(CAST(DATE_TRUNC('DAY', TIMESTAMP '1998-08-01 14:30:00') AS DATE) AS TIMESTAMP))))
                        AND ( lineitem.l_shipdate ) <
                            ((DATE_ADD('day', 1, CAST(CAST(DATE_TRUNC('DAY', TIMESTAMP '1998-08-01 14:30:00') AS DATE) AS TIMESTAMP))))))
                    GROUP BY 1
                    ORDER BY 1 DESC LIMIT 500"""),
            new Query("Looker: yes or no", """
                    SELECT (CASE WHEN orders.o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 'Yes' ELSE 'No' END) AS "orders.is_urgent",
                        COUNT(*) AS "orders.count",
                        COALESCE(SUM(CASE WHEN (orders.o_orderstatus = 'O') THEN orders.o_totalprice ELSE NULL END), 0) AS "orders.open_total"
                    FROM orders AS orders
                    GROUP BY 1
                    ORDER BY 2 DESC LIMIT 500"""),
            new Query("Looker: approximate count", """
                    SELECT (YEAR(orders.o_orderdate )) AS "orders.order_year", APPROX_DISTINCT(orders.o_custkey ) AS "orders.customer_count"
                    FROM orders AS orders
                    GROUP BY 1
                    ORDER BY 1 DESC LIMIT 500""", "orders.customer_count", SKETCH_ERROR),
            new Query("Looker: pivot", """
                    SELECT * FROM (
                        SELECT *, DENSE_RANK() OVER (ORDER BY z___min_rank) AS z___pivot_row_rank,
                            RANK() OVER (PARTITION BY z__pivot_col_rank ORDER BY z___min_rank) AS z__pivot_col_ordering
                        FROM (
                            SELECT *, MIN(z___rank) OVER (PARTITION BY "lineitem.ship_year") AS z___min_rank
                            FROM (
                                SELECT *, RANK() OVER (ORDER BY "lineitem.ship_year" DESC, z__pivot_col_rank) AS z___rank
                                FROM (
                                    SELECT *, DENSE_RANK() OVER (ORDER BY "lineitem.ship_mode" NULLS LAST) AS z__pivot_col_rank
                                    FROM (
                                        SELECT lineitem.l_shipmode AS "lineitem.ship_mode", (YEAR(lineitem.l_shipdate )) AS "lineitem.ship_year",
                                            COALESCE(SUM(lineitem.l_extendedprice ), 0) AS "lineitem.gross"
                                        FROM lineitem AS lineitem
                                        GROUP BY 1, 2) ww) bb
                                WHERE z__pivot_col_rank <= 16384) aa) xx) zz
                    WHERE (z__pivot_col_rank <= 50 OR z__pivot_col_ordering = 1) AND (z___pivot_row_rank <= 500 OR z__pivot_col_ordering = 1)
                    ORDER BY z___pivot_row_rank"""));

    static final List<Query> ALL = Stream.of(SUPERSET, METABASE, TABLEAU, LOOKER).flatMap(List::stream).toList();

    private BiQueries() {}
}
