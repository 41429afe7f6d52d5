package io.trino.server.mv;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

import static io.trino.server.mv.QueryFamily.select;

/**
 * Random views and queries over {@link Shop} whose aggregates are a few measures in many spellings, or need a view's state.
 */
final class AggregateFamily
        implements Family
{
    private static final List<String> CONDITIONS = List.of("qty > 1", "price < 2", "qty > 1 AND id < 8", "(qty IS NULL OR price > 5)");
    private static final List<String> KEY_CONDITIONS = List.of("kind = 'a'", "shop > 1", "kind IS NULL");
    private static final List<String> VALUES = List.of(
            "qty", "qty", "price", "CAST(qty AS bigint)", "TRY_CAST(qty AS bigint)", "TRY_CAST(CAST(qty % 9 * 60 AS decimal(3)) AS tinyint)");

    // In each, 1 is a condition and 2 a value
    private static final List<List<String>> SPELLINGS = List.of(
            List.of(
                    "count_if(%1$s)", "count(*) FILTER (WHERE %1$s)", "sum(CASE WHEN %1$s THEN 1 ELSE 0 END)", "count(IF(%1$s, 1))", "sum(IF(%1$s, 1))",
                    "sum(IF(%1$s, 0, 1))", "sum(1) FILTER (WHERE %1$s)", "count_if(NOT (%1$s))", "sum(CAST(%1$s AS integer))", "avg(IF(%1$s, 1.0, 0.0))"),
            List.of(
                    "sum(%2$s) FILTER (WHERE %1$s)", "sum(IF(%1$s, %2$s))", "sum(IF(%1$s, %2$s, 0))", "avg(IF(%1$s, %2$s))", "count(IF(%1$s, %2$s))",
                    "sum(IF(%1$s, coalesce(%2$s, 0)))", "sum(IF(%1$s, %2$s, -1))"),
            List.of(
                    "sum(%2$s)", "avg(%2$s)", "sum(coalesce(%2$s, 0))", "avg(coalesce(%2$s, 3))", "count(%2$s)", "count_if(%2$s IS NULL)",
                    "sum(CAST(qty AS double))", "sum(CAST(%2$s AS decimal(25, 3)))", "sum(2 * %2$s)"),
            List.of("max(%2$s)", "max(CAST(%2$s AS decimal(25, 3)))", "max(coalesce(%2$s, 2))", "max(IF(%1$s, %2$s))", "max(%2$s) FILTER (WHERE %1$s)"),
            List.of(
                    "count(DISTINCT %2$s)", "count(DISTINCT %2$s)", "sum(DISTINCT %2$s)", "avg(DISTINCT %2$s)", "count(DISTINCT IF(%1$s, %2$s))",
                    "count(DISTINCT %2$s) FILTER (WHERE %1$s)", "count(DISTINCT coalesce(%2$s, 1))"),
            List.of("approx_distinct(%2$s)", "approx_distinct(%2$s)", "approx_distinct(IF(%1$s, %2$s))", "approx_distinct(%2$s) FILTER (WHERE %1$s)"),
            List.of("approx_percentile(qty, 0.5)", "approx_percentile(qty, ARRAY[0, 0.75])", "approx_percentile(IF(%1$s, qty), 0.25)"),
            List.of(
                    "round(stddev(%2$s), 6)", "round(var_pop(%2$s), 7)", "round(var_samp(%2$s) FILTER (WHERE %1$s), 7)", "round(stddev_pop(IF(%1$s, %2$s)), 6)",
                    "round(covar_pop(CAST(qty AS double), id), 7)"));

    private static final String FIRST_GROUPS = " FROM sales GROUP BY shop, kind ORDER BY %s * 2 - count(*) DESC, -shop, upper(kind) LIMIT 2";

    private final Random random;
    private final String condition;
    private final String value;
    private final List<List<String>> measures;

    AggregateFamily(Random random)
    {
        this.random = random;
        condition = pick(CONDITIONS);
        value = pick(VALUES);
        measures = List.of(pick(SPELLINGS), pick(SPELLINGS), pick(SPELLINGS));
    }

    @Override
    public void prepare(Client client)
    {
        Shop.addRepeats(client);
    }

    @Override
    public String view()
    {
        if (random.nextInt(8) == 0) {
            return select(List.of("shop", "kind"), List.of(matches(), "count(*)")) + FIRST_GROUPS.formatted(matches());
        }
        List<String> aggregates = Stream.concat(measures.stream(), measures.stream()).map(measure -> pick(measure).formatted(condition, value)).toList();
        return select(List.of("shop", "kind"), aggregates) + " FROM sales" + (random.nextInt(6) == 0 ? " WHERE id < 7" : "") + " GROUP BY shop, kind";
    }

    @Override
    public String query()
    {
        List<String> aggregates = Stream.generate(this::aggregate).limit(random.nextInt(1, 3)).toList();
        String filter = random.nextInt(3) == 0 ? " WHERE " + pick(KEY_CONDITIONS) : "";
        return switch (random.nextInt(9)) {
            case 0 -> select(List.of(), aggregates) + " FROM sales WHERE shop = " + random.nextInt(1, 6);
            case 1 -> select(List.of("shop", "kind"), aggregates) + " FROM sales" + filter + " GROUP BY shop, kind";
            case 2 -> select(List.of("shop", "kind"), aggregates) + " FROM sales" + filter + " GROUP BY CUBE (shop, kind)";
            case 3, 4 -> select(List.of("region"), aggregates)
                    + " FROM (SELECT id AS site, region FROM shops) %s JOIN sales ON shop = site%s GROUP BY region"
                    .formatted(pick(List.of("", "LEFT")), filter);
            case 5 -> select(List.of("shop + 1"), List.of(matches() + " - count(*)")) + FIRST_GROUPS.formatted(matches());
            case 6 -> "SELECT DISTINCT %s AS v FROM sales%s".formatted(pick(List.of("%s", "kind, %s", "coalesce(%s, 1)")).formatted(value), filter);
            default -> select(List.of("kind"), aggregates) + " FROM sales" + filter + " GROUP BY kind";
        };
    }

    // The first four spellings of a count are equal in any group
    private String matches()
    {
        return pick(SPELLINGS.getFirst().subList(0, 4)).formatted(condition);
    }

    private String aggregate()
    {
        String picked = switch (random.nextInt(6)) {
            case 0 -> pick(KEY_CONDITIONS);
            case 1 -> condition + " AND " + pick(KEY_CONDITIONS);
            default -> condition;
        };
        return pick(pick(measures)).formatted(picked, random.nextInt(8) == 0 ? pick(VALUES) : value);
    }

    private <T> T pick(List<T> items)
    {
        return items.get(random.nextInt(items.size()));
    }
}
