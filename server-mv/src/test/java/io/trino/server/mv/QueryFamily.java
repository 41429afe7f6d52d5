package io.trino.server.mv;

import com.google.common.collect.ImmutableList;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

import static java.lang.String.join;
import static java.util.stream.Collectors.joining;

/**
 * Random views and queries over {@link Shop}, drawn from one small vocabulary so that many match and many nearly do.
 */
final class QueryFamily
        implements Family
{
    /**
     * @param stored how a view groups by it
     * @param derived what a query may group by, not all of which follows from that
     */
    private record Dimension(String stored, List<String> derived, List<String> filters) {}

    private record Source(String from, List<String> alike, boolean hasShops) {}

    private static final String ON_SHOP = " shops h ON s.shop = h.id";
    private static final String INNER = "sales s JOIN" + ON_SHOP;
    private static final String ALL_SHOPS = "shops h LEFT JOIN sales s ON s.shop = h.id";
    private static final List<Source> SOURCES = List.of(
            new Source("sales s", List.of("(SELECT * FROM sales) s"), false),
            new Source("sales s", List.of(INNER, "sales s LEFT JOIN" + ON_SHOP), false),
            new Source("sales s", List.of(ALL_SHOPS, ALL_SHOPS + " AND s.kind = 'a'", "kinds r LEFT JOIN sales s ON s.kind = r.kind"), false),
            new Source(ALL_SHOPS, List.of(INNER), true),
            new Source(INNER, List.of("shops h JOIN sales s ON h.id = s.shop", "sales s LEFT JOIN" + ON_SHOP), true),
            new Source(
                    "sales s LEFT JOIN" + ON_SHOP,
                    List.of("shops h RIGHT JOIN sales s ON h.id = s.shop", INNER, "sales s LEFT JOIN" + ON_SHOP + " AND h.size > 5"),
                    true),
            new Source("sales s FULL JOIN" + ON_SHOP, List.of("shops h FULL JOIN sales s ON s.shop = h.id", INNER, "sales s LEFT JOIN" + ON_SHOP), true),
            new Source("sales s JOIN sales o ON s.qty = o.id", List.of("sales o JOIN sales s ON s.qty = o.id", "sales s JOIN sales o ON o.qty = s.id"), false));

    private static final List<Dimension> SALES_DIMENSIONS = List.of(
            new Dimension(
                    "s.kind",
                    List.of("upper(s.kind)", "coalesce(s.kind, 'a')"),
                    List.of("s.kind = 'a'", "s.kind IN ('a', 'b')", "s.kind <> 'c'", "s.kind IS NULL", "s.kind LIKE 'b%'")),
            new Dimension(
                    "s.shop",
                    List.of("s.shop % 2"),
                    List.of("s.shop > 1", "s.shop >= 2", "s.shop BETWEEN 1 AND 3", "(s.shop < 3 OR s.shop IS NULL)", "s.shop NOT IN (1, 9)")),
            new Dimension(
                    "s.qty",
                    List.of("s.qty > 1", "try(4 / (s.qty - 1))"),
                    List.of(
                            "s.qty > 1",
                            "any_match(ARRAY[1, 2], x -> x = s.qty)",
                            "s.qty < 3.5",
                            "s.qty IS NOT NULL",
                            "s.qty = s.shop",
                            "s.qty IS DISTINCT FROM 2")),
            new Dimension("s.weight", List.of("is_nan(s.weight)"), List.of("s.weight > 0", "NOT s.weight <= 0", "s.weight <> 2", "s.weight < 2")),
            new Dimension(
                    "date_trunc('day', s.at)",
                    List.of("date_trunc('month', s.at)", "date(s.at)", "year(s.at)", "hour(s.at)"),
                    List.of(
                            "s.at >= DATE '2026-01-01'",
                            "s.at < DATE '2026-04-01'",
                            "s.at <= DATE '2026-04-01'",
                            "year(s.at) = 2026",
                            "date(s.at) <= DATE '2026-04-01'")),
            new Dimension(
                    "date_trunc('week', s.day)",
                    List.of("week(s.day)", "month(s.day)"),
                    List.of("s.day >= DATE '2026-03-30'", "s.day <= DATE '2026-04-05'", "s.day < DATE '2026-04-01'")),
            new Dimension(
                    "date(s.zoned)",
                    List.of("date_trunc('quarter', s.zoned)", "day(s.zoned AT TIME ZONE 'Asia/Tokyo')"),
                    List.of(
                            "s.zoned >= TIMESTAMP '2026-01-01 00:00:00 UTC'",
                            "s.zoned < TIMESTAMP '2026-04-01 02:00:00 +02:00'",
                            "s.zoned < TIMESTAMP '2026-04-01 00:00:00 -02:00'")));
    private static final List<Dimension> SHOP_DIMENSIONS = List.of(
            new Dimension(
                    "h.region",
                    List.of("length(h.region)"),
                    List.of("h.region = 'north'", "h.region IS NULL", "h.region >= 'north'", "coalesce(h.region, 'x') > 'o'")),
            new Dimension("h.id", List.of("s.shop", "h.id IS NULL"), List.of("h.id < 3", "h.id IS NOT NULL", "(h.id = 1 OR h.id IS NULL)")));

    private static final List<String> STORED_AGGREGATES = List.of(
            "count(*)", "sum(s.qty)", "count(s.qty)", "sum(s.price)", "count(s.price)",
            "avg(s.price)", "min(s.price)", "max(s.weight)", "sum(s.weight)", "avg(s.qty)", "count(s.shop)");
    private static final List<String> OTHER_AGGREGATES = List.of(
            "count(DISTINCT s.qty)", "sum(s.shop)", "max(s.kind)", "count(s.kind)", "count(DISTINCT s.kind)", "sum(s.qty) FILTER (WHERE s.kind = 'a')",
            "sum(CASE WHEN s.shop > 1 THEN s.price ELSE 0 END)",
            "count_if(s.kind > 'a')",
            "avg(s.weight)",
            "sum(2)",
            "sum(s.price * s.shop)",
            "count(IF(s.kind = 'b', s.qty))",
            "max(s.qty, 2)", "max(DISTINCT s.qty, 2)", "min(s.shop, 2)");
    private static final List<String> MEASURES = List.of("s.qty", "s.price", "s.weight", "s.id");

    private final Random random;
    private final Source source;
    private final List<Dimension> dimensions;
    private final List<String> commonFilters;

    QueryFamily(Random random)
    {
        this.random = random;
        source = pick(SOURCES);
        dimensions = ImmutableList.<Dimension>builder()
                .addAll(some(SALES_DIMENSIONS.subList(0, 2), 1, 2))
                .addAll(some(SALES_DIMENSIONS.subList(2, SALES_DIMENSIONS.size()), 1, 2))
                .addAll(source.hasShops() ? some(SHOP_DIMENSIONS, 1, 2) : List.of())
                .build();
        commonFilters = filters(1);
    }

    @Override
    public String view()
    {
        List<String> keys = some(dimensions, dimensions.size() - random.nextInt(6) / 5, dimensions.size()).stream().map(Dimension::stored).toList();
        String from = " FROM " + source.from() + where(chance(60) ? List.of() : chance(75) ? commonFilters : filters(1));
        if (chance(25)) {
            return select(keys, MEASURES) + from;
        }
        List<String> aggregates = new ArrayList<>(some(STORED_AGGREGATES, 8, 11));
        aggregates.addAll(chance(15) ? some(OTHER_AGGREGATES, 3, 6) : List.of());
        return chance(5)
                ? select(List.of(), aggregates) + from
                : select(keys, aggregates) + from + " GROUP BY " + join(", ", keys) + (chance(8) ? " HAVING count(*) > 1" : "");
    }

    @Override
    public String query()
    {
        List<String> keys = some(dimensions, 0, 2).stream().map(dimension -> chance(75) ? dimension.stored() : pick(dimension.derived())).distinct().toList();
        String query = block(keys);
        return switch (random.nextInt(16)) {
            case 0 -> "SELECT c0 FROM (%s) UNION ALL SELECT c0 FROM (%s)".formatted(query, query);
            case 1 -> "SELECT *, rank() OVER (ORDER BY c0) AS place FROM (%s)".formatted(query);
            case 2 -> "SELECT c0 FROM (%s) ORDER BY c0 DESC LIMIT 2".formatted(query);
            case 3 -> "SELECT * FROM (%s) WHERE c0 IS NOT NULL".formatted(query);
            case 4 -> "SELECT label, (SELECT count(c0) FROM (%s)) AS n FROM kinds".formatted(query);
            case 5 -> "SELECT c0 FROM (%s) %s SELECT c0 FROM (%s)".formatted(
                    rows(keys),
                    pick(List.of("UNION", "EXCEPT", "INTERSECT", "EXCEPT ALL")),
                    rows(keys));
            case 6 -> "SELECT label, kind IN (SELECT s.kind FROM %s%s) AS sold FROM kinds".formatted(source.from(), where(filters(1)));
            default -> query;
        };
    }

    private String block(List<String> keys)
    {
        List<String> filters = new ArrayList<>(chance(60) ? commonFilters : List.of());
        filters.addAll(filters(random.nextInt(3) / 2 + random.nextInt(3) / 2));
        List<String> columns = new ArrayList<>(keys);
        String from = chance(65) ? source.from() : pick(source.alike());
        switch (random.nextInt(14)) {
            case 0, 1 -> {
                from += pick(List.of(" JOIN", " LEFT JOIN")) + " kinds k ON s.kind = k.kind";
                columns.add("k.label");
            }
            case 2 -> filters.add(pick(List.of("s.kind IN (SELECT kind FROM kinds)", "NOT EXISTS (SELECT * FROM kinds WHERE rate = s.shop)")));
            default -> {}
        }
        from = " FROM " + from + where(filters);
        if (chance(8)) {
            return select(columns, some(MEASURES, 1, 2)) + from;
        }
        if (!columns.isEmpty() && chance(8)) {
            return select(columns, List.of()).replace("SELECT", "SELECT DISTINCT") + from;
        }
        List<String> aggregates = new ArrayList<>(some(STORED_AGGREGATES, 1, 2));
        aggregates.addAll(chance(30) ? some(OTHER_AGGREGATES, 1, 1) : List.of());
        return select(columns, aggregates) + from + groupBy(columns) + (chance(15) ? " HAVING count(*) > " + random.nextInt(3) : "");
    }

    private String rows(List<String> keys)
    {
        return select(keys, List.of("1")) + " FROM " + source.from() + where(filters(1));
    }

    private String groupBy(List<String> keys)
    {
        if (keys.isEmpty()) {
            return "";
        }
        boolean plainColumns = keys.stream().allMatch(key -> key.matches("\\w+\\.\\w+"));
        String grouping = plainColumns && chance(30) ? pick(List.of("ROLLUP (%s)", "CUBE (%s)", "GROUPING SETS ((%s), ())")) : "%s";
        return " GROUP BY " + grouping.formatted(join(", ", keys));
    }

    private List<String> filters(int count)
    {
        return IntStream.range(0, count).mapToObj(_ -> pick(pick(dimensions).filters())).toList();
    }

    static String select(List<String> keys, List<String> values)
    {
        List<String> items = ImmutableList.<String>builder().addAll(keys).addAll(values).build();
        return IntStream.range(0, items.size()).mapToObj(index -> items.get(index) + " AS c" + index).collect(joining(", ", "SELECT ", ""));
    }

    private static String where(List<String> filters)
    {
        return filters.isEmpty() ? "" : " WHERE " + join(" AND ", filters);
    }

    private boolean chance(int percent)
    {
        return random.nextInt(100) < percent;
    }

    private <T> T pick(List<T> items)
    {
        return items.get(random.nextInt(items.size()));
    }

    private <T> List<T> some(List<T> items, int atLeast, int atMost)
    {
        List<T> shuffled = new ArrayList<>(items);
        Collections.shuffle(shuffled, random);
        return shuffled.subList(0, random.nextInt(atLeast, atMost + 1));
    }
}
