package io.trino.server.mv;

import org.junit.jupiter.api.Test;

import java.time.Instant;

final class TestRollingWindows
{
    private static final String TOTAL = "SELECT count(*), sum(n) FROM visits WHERE ";

    @Test
    void testWindowAnswersForItsRange()
    {
        Client client = Client.inNewSchema("rolling_range").inOneTask();
        // No row comes near a bound while the test runs
        client.run("""
                CREATE TABLE visits AS
                SELECT n, at, CAST(at AS date) AS day
                FROM (SELECT n, date_add('minute', 30 - 300 * n, localtimestamp(6)) AS at FROM UNNEST(sequence(-20, 1000)) u(n))""");

        // It is always a later day in Kiritimati than in Pago Pago
        Client east = client.inZone("Pacific/Kiritimati");
        Client west = client.inZone("Pacific/Pago_Pago");
        String window = "day >= current_date - INTERVAL '90' DAY AND day < date_add('day', 2, current_date)";
        east.createView("mv", "SELECT day, count(*) AS visits, sum(n) AS total FROM visits WHERE %s GROUP BY day".formatted(window));
        west.assertUsedAs("FRESH", TOTAL + "day >= date_trunc('month', current_date) - INTERVAL '1' MONTH AND day <= current_date");
        west.assertUsedAs("PARTIAL_RANGE", TOTAL + window);
        west.assertRejected("FILTER_NOT_IMPLIED", TOTAL + "day < current_date - INTERVAL '100' DAY");

        east.createView("mv", "SELECT date(at) AS day, count(*) AS visits, sum(n) AS total FROM visits WHERE at >= now() - INTERVAL '90' DAY GROUP BY 1");
        west.assertUsedAs("FRESH", TOTAL + "at >= current_date - INTERVAL '30' DAY");
        west.assertUsedAs("PARTIAL_RANGE", "SELECT date_format(at, '%Y-%m-%d'), count(*) FROM visits WHERE at >= now() - INTERVAL '100' DAY GROUP BY 1");

        east.createView("mv", "SELECT day, count(*) AS visits, sum(n) AS total FROM visits WHERE date_diff('day', day, current_date) <= 90 GROUP BY day");
        west.assertUsedAs("FRESH", TOTAL + "date_diff('day', day, current_date) < 30");
        east.assertUsedAs("FRESH", TOTAL + "date_diff('day', current_date, day) >= -90");
        east.assertUsedAs("PARTIAL_RANGE", TOTAL + "day >= current_date - INTERVAL '91' DAY");

        String zoned = "SELECT date(at AT TIME ZONE 'UTC') AS day, count(*) AS visits FROM visits WHERE day >= current_date - INTERVAL '90' DAY GROUP BY 1";
        east.createView("mv", zoned);
        east.assertUses(zoned, "mv");
        west.assertRejected("SESSION_DEPENDENT", zoned);
    }

    @Test
    void testWindowStaysWhereItsRefreshLeftIt()
    {
        Client client = Client.inNewSchema("rolling_clock").inOneTask();
        client.run("CREATE TABLE visits AS SELECT n, date_add('day', n, DATE '2000-01-01') AS day FROM UNNEST(sequence(1, 5000)) u(n)");
        // Fifty days pass in each second
        String today = "date_add('day', date_diff('millisecond', from_iso8601_timestamp('%s'), now()) / 20, DATE '2000-01-01')".formatted(Instant.now());
        client.createView(
                "mv",
                "SELECT day, count(*) AS visits, sum(n) AS total FROM visits WHERE day BETWEEN %1$s - INTERVAL '90' DAY AND %1$s GROUP BY 1".formatted(today));
        String all = TOTAL + "day IS NOT NULL";
        client.assertUsedAs("PARTIAL_RANGE", all);

        client.run("INSERT INTO visits SELECT * FROM visits WHERE n % 2 = 0");
        client.with("query_rewrite_when_stale", "ALWAYS").assertUsedAs("WITH_CHANGES", all);
        client.with("refresh_policy", "INCREMENTAL_STRICT").run("REFRESH MATERIALIZED VIEW mv");
        client.assertUsedAs("PARTIAL_RANGE", all);
    }
}
