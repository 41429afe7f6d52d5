package io.trino.server.mv;

import io.trino.server.mv.Client.Answer;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

import java.util.List;

import static com.google.common.collect.Iterables.getOnlyElement;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

/**
 * Time as BI tools spell it. Expressions are tried many to a query, since one that the view cannot give rejects them all.
 */
final class TestTimeRewrites
{
    private static final String DAILY = "SELECT date_trunc('day', at) AS bucket, firm, count(*) AS n, max(minutes) AS longest FROM rides GROUP BY 1, 2";

    @Test
    void testCastsFormatsAndShifts()
    {
        Client client = withRides("time_spellings");
        client.createView("mv", "SELECT date_trunc('day', at) AS bucket, date(zoned) AS utc_day, count(*) AS n, max(minutes) AS longest FROM rides GROUP BY 1, 2");
        assertSoftly(softly -> {
            for (String column : List.of("at", "zoned")) {
                check(softly, client, "FRESH", grouped(
                        "date_trunc('month', CAST(@ AS TIMESTAMP))",
                        "date_trunc('week', CAST(@ AS TIMESTAMP) + INTERVAL '1' DAY) - INTERVAL '1' DAY",
                        "date_add('day', -1, date_trunc('week', date_add('day', 1, @)))",
                        "year(date_add('month', 3, @)), quarter(@ - INTERVAL '2' MONTH), CAST(CAST(@ AS timestamp(0)) AS date)",
                        "date_format(@, '%Y-%m-%d'), date_format(@, '%x-%v %W %%H'), date_parse(date_format(@, '%Y-%m'), '%Y-%m')",
                        "format_datetime(@, 'yyyy-MM-dd''T00:00'' ''Hms'''), CAST(format_datetime(@, 'yyyy-MM-01') AS date), format_datetime(@, 'xxxx ww EEE')",
                        "date_format(date_trunc('DAY', date_add('day', 0 - mod((day_of_week(@) % 7) - 1 + 7, 7), @)), '%Y-%m-%d')",
                        "date_trunc('day', @ - day_of_week(@) * INTERVAL '1' DAY)",
                        "date_trunc('month', @ AT TIME ZONE 'UTC'), substr(CAST(@ AS varchar), 1, 10), substr(to_iso8601(@), 1, 7)").replace("@", column));
            }
            check(softly, client.inZone("America/New_York"), "FRESH", grouped("date_trunc('month', at AT TIME ZONE 'America/New_York')"));
            check(softly, client, "FRESH", where(
                    grouped("date(with_timezone(at, 'America/Sao_Paulo'))"),
                    "CAST(at AS TIMESTAMP) >= TIMESTAMP '2024-02-01 00:00:00'",
                    "at <= TIMESTAMP '2025-05-31 23:59:59'",
                    "date_add('month', 3, at) < DATE '2025-08-01'",
                    "zoned >= from_iso8601_timestamp('2024-03-01T00:00:00Z')"));
        });
    }

    @Test
    void testSplitPeriodOutsideTheRange()
    {
        Client client = withRides("time_unwanted");
        client.createView("mv", "SELECT date_trunc('month', at) AS month, count(*) AS n FROM rides WHERE at >= DATE '2025-01-17' GROUP BY 1");
        String count = "SELECT count(*) FROM rides WHERE at >= DATE '%s' AND (at < DATE '%s' OR at >= DATE '%s')";
        client.assertUsedAs("FRESH", count.formatted("2025-01-17", "2025-01-10", "2025-02-01"));

        client.run("DROP MATERIALIZED VIEW mv");
        client.createView("mv", "SELECT date_trunc('week', at) AS week, date_trunc('month', at) AS month, count(*) AS n FROM rides GROUP BY 1, 2");
        client.assertUsedAs("FRESH", count.formatted("2025-02-01", "2025-01-29", "2025-02-03"));
    }

    @Test
    void testRowsThatTieAreNotPickedTwice()
    {
        Client client = withRides("time_ties");
        List<String> sources = List.of(
                "SELECT minutes FROM rides ORDER BY firm LIMIT 1",
                "SELECT minutes FROM (SELECT minutes, row_number() OVER (ORDER BY firm) AS place FROM rides) WHERE place = 1",
                "SELECT max_by(minutes, firm) AS minutes FROM rides");
        for (String source : sources) {
            String query = "SELECT minutes, day FROM (%s) JOIN rides USING (minutes)".formatted(source);
            client.createView("mv", query + " WHERE day < DATE '2025-01-01'");
            client.assertRejected("PARTIAL_RANGE_UNSAFE", query);
        }
    }

    @Test
    void testRoundingInOddZones()
    {
        Client client = withRides("time_odd_zones");
        Rides.insert(client, "2025-03-31 18:29:59.999700", "2025-04-06 02:59:59.999700");
        String days = "SELECT date_trunc('day', CAST(zoned AT TIME ZONE '%s' AS TIMESTAMP)), count(*) FROM rides WHERE zoned >= TIMESTAMP '%s UTC' GROUP BY 1";
        client.createView("mv", "SELECT date_trunc('minute', zoned) AS minute, count(*) AS n FROM rides GROUP BY 1");
        client.assertUsedAs("PARTIAL_RANGE", days.formatted("Asia/Kolkata", "2025-01-01 00:00:00"));
        client.assertUsedAs("PARTIAL_RANGE", days.formatted("America/Santiago", "2025-01-01 00:00:00"));

        client.run("DROP MATERIALIZED VIEW mv");
        client.createView("mv", "SELECT CAST(zoned AT TIME ZONE 'America/Santiago' AS date) AS day, count(*) AS n FROM rides GROUP BY 1");
        assertThat(client.ask(days.formatted("America/Santiago", "2025-04-05 03:00:00")).viewsUsed()).isEmpty();
    }

    @Test
    void testViewRoundsBeforeTheQueryShifts()
    {
        Client client = withRides("time_rounded_first");
        Rides.insert(client, "2025-01-28 23:59:59.999700");
        client.createView("mv", "SELECT date_trunc('day', CAST(at AS TIMESTAMP)) AS day, count(*) AS n FROM rides GROUP BY 1");
        client.assertUsedAs("FRESH", "SELECT date_trunc('month', CAST(at AS TIMESTAMP)), count(*) FROM rides GROUP BY 1");
        client.assertRejected("MISSING_COLUMN", "SELECT date_trunc('month', CAST(at + INTERVAL '1' MONTH AS TIMESTAMP)), count(*) FROM rides GROUP BY 1");
    }

    @Test
    void testViewRoundsBeforeTheQueryChangesZone()
    {
        Client client = withRides("time_rounded_zone");
        Rides.insert(client, "2025-03-09 06:59:59.999700");
        client.createView("mv", "SELECT date_trunc('hour', CAST(zoned AS timestamp(3) with time zone)) AS hour, count(*) AS n FROM rides GROUP BY 1");
        client.assertRejected(
                "MISSING_COLUMN",
                "SELECT hour(CAST(zoned AT TIME ZONE 'America/New_York' AS TIMESTAMP)), count(*) FROM rides WHERE zoned IS NOT NULL GROUP BY 1");
    }

    @Test
    void testRangeOfACastThatRoundsIntoAZone()
    {
        Client client = withRides("time_rounded_range").inZone("Europe/Berlin");
        Rides.insert(client, "2025-02-28 23:59:59.999700");
        String time = "CAST(at AS TIMESTAMP WITH TIME ZONE)";
        client.createView("mv", "SELECT CAST(%s AS date) AS day, count(*) AS n FROM rides GROUP BY 1".formatted(time));
        client.assertRejected("MISSING_COLUMN", "SELECT count(*) FROM rides WHERE %s >= TIMESTAMP '2025-02-28 12:00:00 Europe/Berlin'".formatted(time));
        // This fails once Trino has mended the comparison
        String next = "SELECT count(*) FROM rides WHERE minutes = 59 AND %s = TIMESTAMP '2025-03-01 00:00:00 Europe/Berlin'".formatted(time);
        assertThat(client.runOnBaseTables(next).getOnlyValue()).isEqualTo(0L);
    }

    @Test
    void testRowsThatRoundOver()
    {
        Client client = withRides("time_rounding");
        client.createView("mv", DAILY);
        String months = grouped("date_trunc('month', CAST(at AS TIMESTAMP))");
        Client stale = client.with("query_rewrite_when_stale", "ALWAYS");

        Rides.insert(client, "2025-03-31 23:59:59.999700", "2025-03-20 23:59:59.999999", "2025-01-31 23:59:59.600000");
        stale.assertUsedAs("WITH_CHANGES", months);
        client.with("refresh_policy", "INCREMENTAL_STRICT").inOneTask().run("REFRESH MATERIALIZED VIEW mv");
        assertSoftly(softly -> {
            check(softly, client, "PARTIAL_RANGE", months);
            check(softly, client, "PARTIAL_RANGE", grouped("date_format(at, '%Y-%m-%d'), date(CAST(at AS timestamp(0)))"));
            check(softly, client, "PARTIAL_RANGE", where(grouped("firm"), "at <= TIMESTAMP '2025-01-31 23:59:59'"));
            // A year, a finer precision and an earlier range are spared
            check(softly, client, "FRESH", grouped("year(CAST(at AS timestamp(0))), month(CAST(at AS timestamp(4)))"));
            check(softly, client, "FRESH", where(months, "at < DATE '2025-03-01'"));
        });

        client.with("operator_state_enabled", "false").with("refresh_policy", "FULL").inOneTask().run("REFRESH MATERIALIZED VIEW mv");
        client.assertUsedAs("PARTIAL_RANGE", months);
        assertThat(reason(client.assertRejected("ROUNDED_TIME", grouped("date_format(at, '%Y-%m-%d')")))).contains("rounds at", "Refresh it in full");
        client.assertUsedAs("PARTIAL_RANGE", where(grouped("firm"), "CAST(at AS TIMESTAMP) >= DATE '2025-04-01'"));

        // A view that was stored without the record stays incremental
        Rides.insert(client, "2025-04-30 23:59:59.999900");
        client.with("refresh_policy", "INCREMENTAL_STRICT").inOneTask().run("REFRESH MATERIALIZED VIEW mv");
        client.assertUsedAs("PARTIAL_RANGE", months);
    }

    @Test
    void testViewInAToolsSpelling()
    {
        Client client = withRides("time_copied");
        Rides.insert(client, "2025-03-31 23:59:59.999700", "9999-12-31 23:59:59.999999");
        client.createView("mv", "SELECT date_format(at, '%Y-%m-%d') AS day, count(*) AS n, max(minutes) AS longest FROM rides GROUP BY 1");
        String months = grouped("date_format(at, '%Y-%m'), quarter(CAST(at AS TIMESTAMP))");
        assertSoftly(softly -> {
            check(softly, client, "FRESH", where(months, "CAST(at AS TIMESTAMP) >= DATE '2025-04-01'"));
            check(softly, client, "PARTIAL_RANGE", where(months, "at >= DATE '2025-04-01'"));
            checkReason(softly, client, "month(at)", "shift or round at differently");
        });
    }

    @Test
    void testShiftedKeysOnRowsThatNoRefreshSaw()
    {
        Client client = withRides("time_shifted_keys").inOneTask();
        String keys = """
                date_trunc('day', CAST(at AS TIMESTAMP)) AS rounded, date(zoned - INTERVAL '4' HOUR) AS shifted, year(date_add('month', 3, day)) AS fiscal,
                date(date_add('day', -(day_of_week(at) % 7), at)) AS sunday, date(at AT TIME ZONE 'Asia/Tokyo') AS tokyo""";
        client.createView("mv", where(grouped(keys), "firm < 2").replace("count(*), max(minutes)", "count(*) AS n, max(minutes) AS longest"));
        String rounded = grouped("date_trunc('month', CAST(at AS TIMESTAMP))");
        client.assertUsedAs("PARTIAL_RANGE", rounded);

        Client stale = client.with("query_rewrite_when_stale", "ALWAYS");
        Rides.insert(client, "2025-03-31 23:59:59.999700");
        stale.assertUsedAs("WITH_CHANGES", where(rounded, "firm < 2"));

        // No timestamp(3) with time zone holds this
        client.run("INSERT INTO rides (firm, at) VALUES (1, TIMESTAMP '100000-01-01 00:00:00')");
        stale.assertRejected("STALE", where(rounded, "firm < 2"));
    }

    @Test
    void testPeriodsStoredAsFields()
    {
        Client client = withRides("time_fields").inOneTask();
        Rides.insert(client, "2025-03-31 23:59:59.999700", "1969-12-31 23:59:59.999700");
        client.createView("mv", """
                SELECT year(at) AS y, EXTRACT(MONTH FROM at) AS m, date(zoned) AS d, hour(zoned) AS h, year(day) AS dy, quarter(day) AS dq,
                    count(*) AS n, max(minutes) AS longest
                FROM rides GROUP BY AUTO""");
        assertSoftly(softly -> {
            check(softly, client, "FRESH", where(
                    grouped("date_trunc('month', at), quarter(at), date_trunc('hour', zoned), date(zoned - INTERVAL '4' HOUR), date_trunc('quarter', day)"),
                    "(at >= DATE '2024-03-01' OR at IS NULL)"));
            check(softly, client, "PARTIAL_RANGE", grouped("date_format(at, '%Y-%m'), date(CAST(zoned AS TIMESTAMP))"));
            check(softly, client, "PARTIAL_RANGE", where(grouped("year(at)"), "at >= DATE '2024-03-10'"));
            checkReason(softly, client, "date(at)", "needs at by the day, and the view has it by the month");
        });

        String local = "zoned AT TIME ZONE 'America/New_York'";
        client.createView("mv", """
                SELECT year(@) AS y, month(@) AS m, day(@) AS d, hour(@) AS h, date(at - INTERVAL '4' HOUR) AS shifted, count(*) AS n, max(minutes) AS longest
                FROM rides GROUP BY AUTO""".replace("@", local));
        assertSoftly(softly -> {
            String days = grouped("date_trunc('week', @), date(@), month(date_add('minute', -240, at))".replace("@", local));
            softly.assertThatCode(() -> client.assertUses(days, "mv")).doesNotThrowAnyException();
            checkReason(softly, client, "date_trunc('hour', %s)".formatted(local), "by the hour, and the view has it by the day");
            checkReason(softly, client, "date(date_add('hour', -5, at))", "shift or round at differently");
        });
    }

    @Test
    void testRoundingThroughAJoin()
    {
        Client client = withRides("time_joins");
        client.run("CREATE TABLE firms AS SELECT * FROM (VALUES (BIGINT '0', 'Arrow'), (2, 'Comet')) t(firm, name)");
        Rides.insert(client, "2025-03-31 23:59:59.999700");
        client.createView("mv", """
                SELECT bucket, name, count(*) AS n, max(minutes) AS longest
                FROM (SELECT date_trunc('day', at) AS bucket, firm, minutes FROM rides) JOIN firms USING (firm) GROUP BY 1, 2""");
        String months = grouped("name, date_format(at, '%Y-%m')").replace("FROM rides", "FROM rides JOIN firms USING (firm)");
        client.assertUsedAs("FRESH", months);

        // The late ride is in no changed file, and yet it enters the view
        client.run("INSERT INTO firms VALUES (1, 'Bolt')");
        client.with("query_rewrite_when_stale", "ALWAYS").assertUsedAs("WITH_CHANGES", months);
        client.with("refresh_policy", "INCREMENTAL_STRICT").inOneTask().run("REFRESH MATERIALIZED VIEW mv");
        client.assertUsedAs("PARTIAL_RANGE", months);
    }

    @Test
    void testRoundingOfAPeriodThatTheViewDoesNotGroupBy()
    {
        Client client = withRides("time_borrowed").inOneTask();
        Rides.insert(client, "2025-03-20 23:59:59.999700");
        client.run("DELETE FROM rides WHERE at IS NULL");
        client.run("CREATE TABLE calendar AS SELECT DISTINCT day AS today FROM rides");

        client.createView("mv", """
                SELECT date_trunc('month', at) AS bucket, today, count(*) AS n, max(minutes) AS longest
                FROM rides JOIN calendar ON CAST(at AS date) = today GROUP BY 1, 2""");
        client.assertUsedAs("FRESH", grouped("CAST(at AS date)"));
        assertThat(reason(client.assertRejected("ROUNDED_TIME", grouped("date_format(at, '%Y-%m-%d')")))).contains("does not group by");

        client.createView("mv", "SELECT date_trunc('month', at) AS bucket, count(DISTINCT date(at)) AS days FROM rides GROUP BY 1");
        client.assertUsedAs("FRESH", "SELECT DISTINCT date_trunc('week', at) FROM rides");
        client.assertRejected("ROUNDED_TIME", "SELECT DISTINCT date_format(at, '%Y-%m-%d') FROM rides");
    }

    @Test
    void testBoundsInsideAPeriod()
    {
        Client client = withRides("time_bounds");
        client.createView("mv", "SELECT date(at) AS day, count(*) AS n, max(minutes) AS longest, array_agg(DISTINCT firm) AS firms FROM rides GROUP BY 1");
        assertSoftly(softly -> {
            String edges = "at BETWEEN TIMESTAMP '2024-11-03 01:30:00' AND TIMESTAMP '2025-03-09 13:25:00'";
            check(softly, client, "PARTIAL_RANGE", where(grouped("month(at)"), edges));
            check(softly, client, "PARTIAL_RANGE", "SELECT date(at), array_agg(DISTINCT firm) FROM rides WHERE %s GROUP BY 1".formatted(edges));
            check(softly, client, "PARTIAL_RANGE", "SELECT date(at), count(*), count(*) FILTER (WHERE %s) FROM rides GROUP BY 1".formatted(edges));
            check(softly, client, "PARTIAL_RANGE", "SELECT DISTINCT year(at) FROM rides WHERE NOT (%s) OR at IS NULL".formatted(edges));
            check(softly, client.inZone("America/New_York"), "PARTIAL_RANGE", where(grouped("year(at)"), "at >= from_iso8601_timestamp('2024-11-03T06:30:00Z')"));
            check(softly, client, "PARTIAL_RANGE", "SELECT count(*) FROM rides WHERE at < now() - INTERVAL '7' DAY - INTERVAL '0.001' SECOND");
        });
        client.assertRejected(
                "BASE_TABLES_CHEAPER",
                "SELECT count(*) FROM rides WHERE at BETWEEN TIMESTAMP '2025-03-09 01:00:00' AND TIMESTAMP '2025-03-09 13:00:00'");
        assertSoftly(softly -> {
            checkReason(softly, client, "date_format(at, '%Y-%m-%d %H')", "needs at by the hour, and the view has it by the day");
            checkReason(softly, client, "date(at - INTERVAL '4' HOUR)", "shift or round at differently");
            checkReason(softly, client, "date(at AT TIME ZONE 'Asia/Tokyo')", "in another time zone");
            checkReason(softly, client, "CAST(at AS TIMESTAMP)", "has only the day of at");
        });
    }

    @Test
    void testUnixTimesAndTriedCasts()
    {
        Client client = withRides("time_unix");
        Rides.insert(client, "2025-02-01 00:00:00.000000", "2025-02-01 00:00:00.000001", "2025-03-31 23:59:59.999700");
        client.createView("mv", DAILY);

        String firms = grouped("firm");
        assertSoftly(softly -> {
            check(softly, client, "FRESH", where(firms, "to_unixtime(at) >= 1738368000", "1740787200 > to_unixtime(at)"));
            check(softly, client, "PARTIAL_RANGE", where(firms, "to_unixtime(at) > 1738368000"));
            check(softly, client, "PARTIAL_RANGE", where(firms, "to_unixtime(at) BETWEEN 1738368000.001 AND 1743465599"));
            check(softly, client.inZone("+02:00"), "FRESH", where(firms, "to_unixtime(at) >= 1738360800"));
            checkReason(softly, client, "to_unixtime(at) > 1738368000.0000005", "has only the day of at");

            check(softly, client, "FRESH", grouped("TRY_CAST(at AS date), TRY_CAST(firm AS double), max(TRY_CAST(minutes AS decimal(25, 2)))"));
            check(softly, client, "PARTIAL_RANGE", grouped("date_trunc('month', TRY_CAST(at AS TIMESTAMP))"));
            check(softly, client, "FRESH", grouped("TRY_CAST(firm * 100 AS tinyint)"));
        });
    }

    @Test
    void testDistinctValuesAtTheEdges()
    {
        Client client = withRides("time_distinct");
        Rides.insert(client, "2025-03-31 23:59:59.999700");
        client.createView("mv", "SELECT date(at) AS day, count(*) AS n, count(DISTINCT minutes) AS lengths FROM rides GROUP BY 1");
        String months = "SELECT date_format(at, '%Y-%m'), count(*), count(DISTINCT minutes) FROM rides GROUP BY 1";
        assertSoftly(softly -> {
            check(softly, client, "FRESH", where(months, "at < DATE '2025-03-01'"));
            check(softly, client, "PARTIAL_RANGE", where(months, "at >= TIMESTAMP '2025-03-09 01:25:00'"));
            check(softly, client, "PARTIAL_RANGE", "SELECT date(at), count(DISTINCT minutes) FROM rides WHERE at >= TIMESTAMP '2025-03-09 01:25:00' GROUP BY 1");
        });
    }

    @Test
    void testLocalDaysFromHours()
    {
        Client client = withRides("time_zones");
        // Then New York was 4:56:02 behind
        Rides.insert(client, "1880-01-01 04:58:00", "1880-01-01 04:50:00");
        client.createView("mv", "SELECT date_trunc('hour', zoned) AS hour, count(*) AS n, max(minutes) AS longest FROM rides GROUP BY 1");
        String local = grouped(
                "date(@), date_trunc('month', @), date_trunc('hour', @)",
                "date_format(date_add('day', 1, @), '%Y-%m-%d %H'), day(CAST(@ AS TIMESTAMP))");
        assertSoftly(softly -> {
            String newYork = local.replace("@", "zoned AT TIME ZONE 'America/New_York'");
            check(softly, client, "PARTIAL_RANGE", newYork);
            check(softly, client, "FRESH", where(newYork, "zoned AT TIME ZONE 'America/New_York' >= TIMESTAMP '2024-02-01 00:00:00 America/New_York'"));
            check(softly, client, "FRESH", where(local.replace("@", "at_timezone(zoned, 'Europe/Berlin')"), "year(zoned) > 2000"));
            check(softly, client, "FRESH", grouped("date(zoned AT TIME ZONE INTERVAL '-3' HOUR), date(zoned - INTERVAL '4' HOUR)"));
            checkReason(softly, client, "date(zoned AT TIME ZONE 'Asia/Kolkata')", "time zone whose offset");
            checkReason(softly, client, "date(zoned AT TIME ZONE 'Australia/Lord_Howe')", "time zone whose offset");
        });

        client.createView("mv", "SELECT date(zoned AT TIME ZONE 'Asia/Kolkata') AS day, count(*) AS n, max(minutes) AS longest FROM rides GROUP BY 1");
        client.assertUses(where(grouped("date_format(zoned AT TIME ZONE 'Asia/Kolkata', '%Y-%m')"), "zoned >= TIMESTAMP '2024-06-01 00:00:00 UTC'"), "mv");
    }

    private static Client withRides(String schema)
    {
        Client client = Client.inNewSchema(schema);
        Rides.createTable(client);
        return client;
    }

    private static String grouped(String... keys)
    {
        return "SELECT %s, count(*), max(minutes) FROM rides GROUP BY AUTO".formatted(String.join(", ", keys));
    }

    private static String where(String query, String... predicates)
    {
        return query.replace("FROM rides", "FROM rides WHERE " + String.join(" AND ", predicates));
    }

    private static void check(SoftAssertions softly, Client client, String code, String query)
    {
        softly.assertThatCode(() -> client.inOneTask().assertUsedAs(code, query)).as("%s", query).doesNotThrowAnyException();
    }

    private static void checkReason(SoftAssertions softly, Client client, String key, String words)
    {
        softly.assertThat(reason(client.ask("EXPLAIN " + grouped(key)))).contains(words);
    }

    private static String reason(Answer answer)
    {
        return getOnlyElement(answer.verdicts()).reason();
    }
}
