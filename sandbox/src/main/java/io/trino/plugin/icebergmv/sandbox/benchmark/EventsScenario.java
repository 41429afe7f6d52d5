package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Ordinary views on {@link EventsData}, and a round of its applications' writes.
 */
record EventsScenario(EventsData data, long newEvents, String description)
        implements Mutation
{
    private static final long FIXED_EVENTS = 3000;
    private static final double LAST_BITS = 1e-9;
    // Two sketches of the same values differ with the order in which they were merged. An exact count beside each shows a missed change
    private static final double SKETCH_ERROR = 0.05;
    // Each side can be off by one rank in a hundred, and at the 90th percentile of the amounts that is 5% of the value
    private static final double PERCENTILE_ERROR = 1.05 / 0.95 - 1;

    private static final String LATEST =
            """
            SELECT order_id, user_id, country, event_time, status, amount
            FROM (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY event_time DESC) AS place FROM order_events)
            WHERE place = 1""";

    private static final List<View> VIEWS = List.of(
            new View("latest", LATEST),
            new View(
                    "latest_totals",
                    "SELECT country, status, count(*) AS order_count, sum(amount) AS amount FROM ${base} GROUP BY country, status",
                    Optional.of(new View("latest_base", LATEST)))
                    .within(LAST_BITS, "amount"),
            new View(
                    "max_by",
                    """
                    SELECT user_id, max(event_time) AS last_seen, max_by(status, event_time) AS last_status, max_by(amount, event_time) AS last_amount
                    FROM order_events GROUP BY user_id"""),
            new View("distinct_users", "SELECT date_trunc('month', event_time) AS month, count(DISTINCT user_id) AS users FROM order_events GROUP BY 1"),
            new View(
                    "approx_users",
                    "SELECT date_trunc('month', event_time) AS month, count(*) AS events, approx_distinct(user_id) AS users FROM order_events GROUP BY 1")
                    .within(SKETCH_ERROR, "users"),
            new View("deviation", "SELECT merchant, count(*) AS order_count, avg(amount) AS mean, stddev(amount) AS deviation FROM orders GROUP BY merchant")
                    .within(LAST_BITS, "mean", "deviation"),
            new View("percentile", "SELECT status, count(*) AS events, approx_percentile(amount, 0.9) AS p90 FROM order_events GROUP BY status")
                    .within(PERCENTILE_ERROR, "p90"),
            new View("extremes", "SELECT merchant, status, min(amount) AS lowest, max(amount) AS highest FROM orders GROUP BY merchant, status"),
            new View(
                    "key_join",
                    """
                    SELECT o.merchant, e.status, count(*) AS events, sum(o.amount) AS amount
                    FROM order_events e JOIN orders o ON e.order_id = o.order_id GROUP BY o.merchant, e.status""")
                    .within(LAST_BITS, "amount"),
            new View(
                    "large_shares",
                    "SELECT merchant, sum(amount) AS amount FROM orders GROUP BY merchant HAVING sum(amount) > (SELECT 0.001 * sum(amount) FROM orders)")
                    .within(LAST_BITS, "amount"));

    static Scenario at(Scale scale)
    {
        EventsData data = new EventsData(scale);
        return new Scenario(
                "Events",
                data.dataset(),
                VIEWS,
                new EventsScenario(data, data.events() / 1000, "0.1% appended to the log, and 0.1% of orders merged"),
                Optional.of(new EventsScenario(data, FIXED_EVENTS, "3,000 entries appended to the log and 1,000 orders merged, at any scale")),
                Optional.of("20× at scale 10, and none under 5×"));
    }

    @Override
    public Set<String> tablesLosingRows()
    {
        return Set.of("orders");
    }

    @Override
    public void apply(Sources sources, int round, Runnable refreshViews)
    {
        List<String> tables = sources.dataset().tableNames();
        if (tables.contains("order_events")) {
            sources.client().run(data.appendEvents(newEvents, round));
        }
        if (tables.contains("orders")) {
            sources.client().run(data.mergeOrders(newEvents, round));
        }
    }
}
