package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.io.Resources;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Locale.ENGLISH;

final class Views
{
    static final String STAR_JOIN = "customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON o_orderkey = l_orderkey JOIN part ON l_partkey = p_partkey";

    static final View ROLLUP = new View(
            "rollup",
            """
            SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity, sum(l_extendedprice) AS price,
                   sum(l_extendedprice * (1 - l_discount)) AS revenue, avg(l_discount) AS mean_discount, count(*) AS lines
            FROM lineitem GROUP BY l_returnflag, l_linestatus""");

    static final View STAR = new View(
            "star",
            """
            SELECT c_nationkey, p_mfgr, year(o_orderdate) AS order_year,
                   count(*) AS lines, sum(l_quantity) AS quantity, sum(l_extendedprice * (1 - l_discount)) AS revenue
            FROM %s GROUP BY c_nationkey, p_mfgr, year(o_orderdate)""".formatted(STAR_JOIN));

    private static final View WIDE = new View(
            "wide",
            """
            SELECT c_custkey, c_name, c_nationkey, p_mfgr, o_orderdate,
                   count(*) AS lines, sum(l_quantity) AS quantity, sum(l_extendedprice * (1 - l_discount)) AS revenue
            FROM %s GROUP BY c_custkey, c_name, c_nationkey, p_mfgr, o_orderdate""".formatted(STAR_JOIN));

    private static final View FILTERED_JOIN = new View(
            "filtered_join",
            """
            SELECT o_orderkey, o_custkey, o_orderdate, l_linenumber, l_partkey, l_extendedprice
            FROM orders JOIN lineitem ON o_orderkey = l_orderkey
            WHERE o_orderpriority = '1-URGENT' AND l_shipmode = 'AIR'""");

    private static final View LEFT_JOIN = new View(
            "left_join",
            """
            SELECT c_custkey, c_nationkey, count(o_orderkey) AS orders, sum(o_totalprice) AS spent
            FROM customer LEFT JOIN orders ON c_custkey = o_custkey
            GROUP BY c_custkey, c_nationkey""");

    private static final View MIN_MAX = new View(
            "min_max",
            """
            SELECT l_shipmode, l_shipdate, min(l_extendedprice) AS lowest, max(l_extendedprice) AS highest
            FROM lineitem GROUP BY l_shipmode, l_shipdate""");

    private static final View COUNT_DISTINCT = new View(
            "count_distinct",
            """
            SELECT year(o_orderdate) AS order_year, o_orderpriority, count(DISTINCT o_custkey) AS customers
            FROM orders GROUP BY year(o_orderdate), o_orderpriority""");

    private static final View TOP_THREE = new View(
            "top_three",
            """
            SELECT * FROM (
                SELECT o_custkey, o_orderkey, o_totalprice, row_number() OVER (PARTITION BY o_custkey ORDER BY o_totalprice DESC, o_orderkey) AS place
                FROM orders)
            WHERE place <= 3""");

    private static final View NESTED = new View(
            "nested",
            """
            SELECT c_mktsegment, c_nationkey, count(*) AS customers, sum(revenue) AS revenue
            FROM ${base} JOIN customer ON o_custkey = c_custkey
            GROUP BY c_mktsegment, c_nationkey""",
            Optional.of(new View(
                    "customer_revenue",
                    """
                    SELECT o_custkey, sum(l_extendedprice * (1 - l_discount)) AS revenue
                    FROM orders JOIN lineitem ON o_orderkey = l_orderkey GROUP BY o_custkey""")));

    static final List<View> NAMED = List.of(ROLLUP, STAR, WIDE, FILTERED_JOIN, LEFT_JOIN, MIN_MAX, COUNT_DISTINCT, TOP_THREE, NESTED);

    /**
     * A small aggregate, an aggregate of a join and a join, for the suites that repeat each view often or slowly.
     */
    static final List<View> FEW = List.of(ROLLUP, STAR, FILTERED_JOIN);

    // Above it, wide has tens of millions of groups
    private static final Scale LARGEST_FOR_WIDE = new Scale(BigDecimal.valueOf(3));

    private Views() {}

    static List<View> named(Scale scale)
    {
        return NAMED.stream().filter(view -> !view.equals(WIDE) || scale.compareTo(LARGEST_FOR_WIDE) <= 0).toList();
    }

    static List<View> select(List<String> names, Scale scale)
    {
        List<View> all = Stream.concat(NAMED.stream(), tpch(scale).stream()).toList();
        return names.stream()
                .flatMap(name -> switch (name.toLowerCase(ENGLISH)) {
                    case "all" -> Stream.concat(named(scale).stream(), tpch(scale).stream());
                    case "named" -> named(scale).stream();
                    case "tpch" -> tpch(scale).stream();
                    default -> all.stream().filter(view -> view.name().equalsIgnoreCase(name));
                })
                .distinct()
                .toList();
    }

    private static List<View> tpch(Scale scale)
    {
        return IntStream.rangeClosed(1, 22).mapToObj(number -> new View("q" + number, tpchQuery(number, scale))).toList();
    }

    // The text comes from the library behind Trino's tpch connector
    private static String tpchQuery(int number, Scale scale)
    {
        String query = resource("io/trino/tpch/queries/q%s.sql".formatted(number)).replaceAll("--.*", "").replaceFirst("(?s)ORDER BY.*", "").strip();
        return switch (number) {
            case 11 -> query.replace("0.0001", new BigDecimal("0.0001").divide(scale.factor(), new MathContext(2)).toPlainString());
            case 15 -> query.replaceFirst("(?s)CREATE OR REPLACE VIEW revenue AS(.*?);", "WITH revenue AS ($1)");
            case 18 -> query.replaceFirst("sum\\(l_quantity\\)", "$0 AS quantity");
            default -> query;
        };
    }

    private static String resource(String name)
    {
        try {
            return Resources.toString(Resources.getResource(name), UTF_8);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
