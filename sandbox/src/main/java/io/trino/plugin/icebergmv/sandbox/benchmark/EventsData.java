package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.sandbox.benchmark.Dataset.Table;

import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;

import static java.lang.Math.min;

/**
 * A year of a shop's data as its applications write it: the append-only log {@code order_events}, and {@code orders}, which is kept by {@code MERGE}.
 * Each row is a function of its number, which no table stores.
 */
record EventsData(Scale scale)
{
    private static final long EVENTS_PER_ORDER = 3;
    private static final long ROWS_PER_INSERT = 1_000_000;
    private static final Duration SPAN = Duration.ofDays(365);

    private enum Draw
    {
        IS_LATE, LATENESS, ORDER, JITTER, USER, COUNTRY, MERCHANT, STATUS, AMOUNT, IS_OLD, AGE, IS_DELETED
    }

    Dataset dataset()
    {
        return new Dataset("events", scale, List.of(load("order_events", events(), this::newEvents), load("orders", orders(), this::newOrders)));
    }

    long events()
    {
        return scale.times(3_000_000);
    }

    /**
     * @param count how many entries each round appends
     */
    String appendEvents(long count, int round)
    {
        return "INSERT INTO order_events " + newEvents(events() + round * count, count);
    }

    /**
     * Changes as large a share of the orders as {@code eventCount} is of the log. Half are new. Of the others, 95% are from the last week, and 20% are deleted.
     */
    String mergeOrders(long eventCount, int round)
    {
        long count = eventCount / EVENTS_PER_ORDER;
        long firstNew = orders() + round * count;
        String age = "CAST(floor(%s * IF(%s < 0.05, %s, %s)) AS bigint)".formatted(random("n", Draw.AGE), random("n", Draw.IS_OLD), orders(), orders() / 52);
        String changed = "SELECT DISTINCT IF(n %% 2 = 0, n, %s - 1 - %s) AS k FROM %s".formatted(firstNew, age, numbers(firstNew, count));
        String version = "(k + %s)".formatted((round + 1L) << 40);
        return """
               MERGE INTO orders USING (SELECT %s, %s < 0.2 AS is_deleted FROM (%s)) changed ON orders.order_id = changed.order_id
               WHEN MATCHED AND is_deleted THEN DELETE
               WHEN MATCHED THEN UPDATE SET status = changed.status, amount = changed.amount
               WHEN NOT MATCHED THEN INSERT VALUES (
                   changed.order_id, changed.user_id, changed.merchant, changed.created_at, changed.status, changed.amount)"""
                .formatted(orderColumns(version), random(version, Draw.IS_DELETED), changed);
    }

    private long orders()
    {
        return events() / EVENTS_PER_ORDER;
    }

    // One statement for each file keeps the files in order of arrival
    private static Table load(String table, long rows, BiFunction<Long, Long, String> query)
    {
        ImmutableList.Builder<String> statements = ImmutableList.builder();
        for (long first = 0; first < rows; first += ROWS_PER_INSERT) {
            String target = first == 0 ? "CREATE TABLE %s AS " : "INSERT INTO %s ";
            statements.add(target.formatted(table) + query.apply(first, min(ROWS_PER_INSERT, rows - first)));
        }
        return new Table(table, statements.build());
    }

    // The entries of an order are within an hour. Of all entries, 2% arrive late: half of them by less than six days, and none by more than three months
    private String newEvents(long first, long count)
    {
        String lateness = "IF(%s < 0.02, CAST(pow(%s, 4) * %s AS bigint), 0)".formatted(random("n", Draw.IS_LATE), random("n", Draw.LATENESS), events() / 4);
        String order = "greatest(0, slot - CAST(%s * %s AS bigint)) / %s".formatted(random("n", Draw.ORDER), events() / SPAN.toHours(), EVENTS_PER_ORDER);
        return """
               SELECT %s AS order_id, %s AS user_id, %s AS country, %s AS event_time, %s AS status, %s AS amount
               FROM (SELECT n, slot, %s AS k FROM (SELECT n, abs(n - %s) AS slot FROM %s))"""
                .formatted(
                        orderId(),
                        userId(),
                        "'country-' || " + skewed(user(), Draw.COUNTRY, 40),
                        time("slot + " + random("n", Draw.JITTER)),
                        status("n"),
                        amount("n"),
                        order,
                        lateness,
                        numbers(first, count));
    }

    private String newOrders(long first, long count)
    {
        return "SELECT %s FROM (SELECT n AS k FROM %s)".formatted(orderColumns("k"), numbers(first, count));
    }

    private String orderColumns(String version)
    {
        return "%s AS order_id, %s AS user_id, %s AS merchant, %s AS created_at, %s AS status, %s AS amount".formatted(
                orderId(),
                userId(),
                "'merchant-' || " + skewed("k", Draw.MERCHANT, 1000),
                time("k * " + EVENTS_PER_ORDER),
                status(version),
                amount(version));
    }

    private static String orderId()
    {
        return "CAST(CAST(murmur3(to_big_endian_64(k)) AS uuid) AS varchar)";
    }

    private String userId()
    {
        return "to_hex(xxhash64(to_big_endian_64(%s)))".formatted(user());
    }

    // Users recur throughout the year, some far more often than others
    private String user()
    {
        return skewedNumber("k", Draw.USER, scale.times(100_000));
    }

    private String time(String slot)
    {
        long microsPerSlot = SPAN.toNanos() / 1000 / events();
        return "CAST(from_unixtime_nanos((1735689600000000 + CAST((%s) * %s AS bigint)) * 1000) AT TIME ZONE 'UTC' AS timestamp(6))"
                .formatted(slot, microsPerSlot);
    }

    private static String status(String seed)
    {
        return "CAST(ARRAY['placed', 'paid', 'shipped', 'delivered', 'returned'][1 + %s] AS varchar)".formatted(skewedNumber(seed, Draw.STATUS, 5));
    }

    private static String amount(String seed)
    {
        return "round(1 - 80 * ln(1 - %s), 2)".formatted(random(seed, Draw.AMOUNT));
    }

    private static String skewed(String seed, Draw draw, long values)
    {
        return "CAST(%s AS varchar)".formatted(skewedNumber(seed, draw, values));
    }

    private static String skewedNumber(String seed, Draw draw, long values)
    {
        return "CAST(floor(pow(%s, 2) * %s) AS bigint)".formatted(random(seed, draw), values);
    }

    // From 0 to below 1, and independent for each draw
    private static String random(String seed, Draw draw)
    {
        return "(bitwise_right_shift(from_big_endian_64(xxhash64(to_big_endian_64(%s * %s + %s))), 11) / %se0)"
                .formatted(seed, Draw.values().length, draw.ordinal(), 1L << 53);
    }

    private static String numbers(long first, long count)
    {
        return "TABLE(sequence(%s, %s)) t(n)".formatted(first, first + count - 1);
    }
}
