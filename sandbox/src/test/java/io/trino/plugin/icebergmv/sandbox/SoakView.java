package io.trino.plugin.icebergmv.sandbox;

import java.util.List;

/**
 * With no grace period, a view that is read by name must give what its query gives, stale or not.
 *
 * @param onBaseTables the view's rows, as a query that names no view
 */
record SoakView(String name, String properties, String definition, String onBaseTables)
{
    static final SoakView BY_SHOP = of("by_shop", "target_lag = '4s'", "SELECT shop, sum(amount) AS total, count(*) AS n FROM sales GROUP BY shop");
    static final SoakView LARGE = of(
            "large",
            "refresh_interval = '3s', partitioning = ARRAY['bucket(shop, 2)']",
            "SELECT id, shop, amount FROM sales WHERE amount >= 998");
    static final SoakView BY_REGION = of(
            "by_region",
            "target_lag = '6s'",
            "SELECT region, max(amount) AS most, count(*) AS n FROM sales JOIN shops ON shop = name GROUP BY region");
    static final SoakView ABOVE = new SoakView(
            "odd_shops",
            "target_lag = '8s'",
            "SELECT shop, total FROM by_shop WHERE n % 2 = 1",
            "SELECT shop, sum(amount) FROM sales GROUP BY shop HAVING count(*) % 2 = 1");
    /**
     * Takes 20 kB of memory for each unit of {@code bursts.size}.
     */
    static final SoakView HUNGRY = of(
            "hungry",
            "target_lag = '4s'",
            "SELECT size, count(DISTINCT rpad(CAST(i AS varchar), 20000, 'x')) AS texts FROM bursts CROSS JOIN UNNEST(sequence(1, size)) t(i) GROUP BY size");

    static final List<SoakView> OF_SALES = List.of(BY_SHOP, LARGE, BY_REGION, ABOVE);
    static final List<SoakView> ALL = List.of(BY_SHOP, LARGE, BY_REGION, ABOVE, HUNGRY);

    private static SoakView of(String name, String properties, String query)
    {
        return new SoakView(name, properties, query, query);
    }

    String create()
    {
        return "CREATE MATERIALIZED VIEW %s GRACE PERIOD INTERVAL '0' SECOND WITH (refresh_policy = 'INCREMENTAL', %s) AS %s"
                .formatted(name, properties, definition);
    }
}
