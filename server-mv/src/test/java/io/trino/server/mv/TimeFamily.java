package io.trino.server.mv;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * A view of {@link Rides} by some period of one column, and queries that read that column in ways that the view can often, but not always, answer.
 */
final class TimeFamily
{
    /**
     * Times that round into another hour, day, month or year at one precision or another, and times when zones had other rules.
     */
    static final List<String> AWKWARD_TIMES = List.of(
            "2024-12-31 23:59:59.999999",
            "2025-01-31 23:59:59.999500",
            "2025-01-28 23:59:59.999700",
            "2025-02-01 04:59:59.999950",
            "2025-02-28 23:59:59.999499",
            "2025-03-01 23:59:59.500000",
            "2025-03-09 06:59:59.995000",
            "2025-03-30 23:59:59.499600",
            "2025-03-31 18:29:59.999990",
            "2025-03-31 23:59:59.950000",
            "2024-11-03 05:59:59.999800",
            "2018-11-04 00:30:00.000000",
            "2018-02-18 01:59:59.999700",
            "2018-02-18 02:30:00.000000",
            "1969-12-31 23:59:59.999500",
            "1880-01-01 04:58:00.000000",
            "1880-01-01 04:50:00.000000");

    private static final List<String> ZONES = List.of(
            "UTC", "UTC", "America/New_York", "America/New_York", "Europe/Berlin", "America/Sao_Paulo", "America/Havana",
            "Asia/Kolkata", "Australia/Lord_Howe", "Pacific/Chatham", "Pacific/Auckland", "-03:00");
    private static final List<String> GRAINS = List.of("minute", "hour", "day", "week", "month", "quarter", "year");
    private static final List<String> COMPARISONS = List.of("<", "<=", ">", ">=", ">=", "<>");
    private static final List<String> BOUNDS = List.of(
            "2024-06-01 00:00:00", "2024-11-03 01:30:00", "2024-11-03 06:00:00", "2024-11-04 00:00:00", "2025-01-01 00:00:00", "2025-01-31 23:59:59",
            "2025-01-31 23:59:59.999", "2025-02-01 00:00:00", "2025-02-28 12:00:00", "2025-03-09 02:30:00", "2025-03-09 07:00:00", "2025-03-30 01:00:00",
            "2025-03-31 23:59:59.999999", "2025-04-01 00:00:00", "2025-04-30 00:00:00");

    private final Random random;
    private final Time column;
    private final Time viewTime;
    private final int viewGrain;
    private final String zone;
    private final String aggregate;

    private enum Kind
    {
        DATE,
        TIMESTAMP,
        ZONED,
    }

    private record Time(String sql, Kind kind)
    {
        Time in(String template, Kind newKind)
        {
            return new Time(template.replace("@", sql), newKind);
        }
    }

    TimeFamily(Random random)
    {
        this.random = random;
        this.zone = pick(ZONES);
        Time timestamp = new Time("at", Kind.TIMESTAMP);
        Time zoned = new Time("zoned", Kind.ZONED);
        this.column = pick(List.of(timestamp, timestamp, timestamp, zoned, zoned, zoned, new Time("day", Kind.DATE)));
        this.viewGrain = GRAINS.indexOf(pick(column.kind() == Kind.DATE
                ? List.of("week", "month")
                : List.of("minute", "hour", "hour", "hour", "day", "day", "day", "month")));
        this.viewTime = random.nextInt(3) == 0 ? convert(column) : column;
        this.aggregate = pick(List.of("max(minutes)", "max(minutes)", "avg(minutes)", "approx_distinct(minutes)", "count(DISTINCT minutes)"));
    }

    String zone()
    {
        return zone;
    }

    String view()
    {
        String grain = GRAINS.get(viewGrain);
        List<String> keys = switch (grain) {
            case "day" -> List.of("date_trunc('day', @)", "date_trunc('day', @)", "CAST(@ AS date)", "CAST(@ AS date)", "date_format(@, '%Y-%m-%d')");
            case "month" -> List.of("date_trunc('month', @)", "CAST(date_trunc('month', @) AS TIMESTAMP)", "format_datetime(@, 'yyyy-MM')");
            default -> List.of("date_trunc('%s', @)".formatted(grain));
        };
        String key = pick(keys).replace("@", viewTime.sql());
        String filter = switch (random.nextInt(8)) {
            case 0 -> "WHERE " + predicate(column);
            case 1 -> "WHERE %s >= %s".formatted(column.sql(), daysAgo());
            default -> "";
        };
        return "SELECT %s AS period, firm, count(*) AS n, sum(minutes) AS total, %s AS other FROM rides %s GROUP BY 1, 2".formatted(key, aggregate, filter);
    }

    String query()
    {
        List<String> predicates = new ArrayList<>(List.of("true"));
        for (int count = random.nextInt(3); count > 0; count--) {
            predicates.add(predicate(time()));
        }
        String key = random.nextInt(6) == 0 ? predicate(time()) : reading(time());
        String filter = random.nextInt(6) == 0 ? " FILTER (WHERE %s)".formatted(predicate(time())) : "";
        return "SELECT %s, count(*), sum(minutes)%s, %s FROM rides WHERE %s GROUP BY 1".formatted(key, filter, aggregate, String.join(" AND ", predicates));
    }

    private Time time()
    {
        Time time = random.nextInt(5) == 0 ? column : viewTime;
        for (int count = random.nextInt(3); count > 0; count--) {
            time = convert(time);
        }
        return time;
    }

    private Time convert(Time time)
    {
        boolean isDate = time.kind() == Kind.DATE;
        String someZone = random.nextBoolean() ? zone : pick(ZONES);
        return switch (random.nextInt(12)) {
            case 0, 1 -> time.in(pick(List.of("CAST(@ AS TIMESTAMP)", "CAST(@ AS TIMESTAMP)", "TRY_CAST(@ AS TIMESTAMP)")), Kind.TIMESTAMP);
            case 2 -> time.in("CAST(@ AS timestamp(%s))".formatted(random.nextInt(7)), Kind.TIMESTAMP);
            case 3 -> time.in("CAST(@ AS timestamp(%s) with time zone)".formatted(random.nextInt(7)), Kind.ZONED);
            case 4, 5 -> isDate ? time : time.in("(@ AT TIME ZONE '%s')".formatted(someZone), Kind.ZONED);
            case 6 -> isDate ? time : time.in((time.kind() == Kind.ZONED ? "at_timezone" : "with_timezone") + "(@, '%s')".formatted(someZone), Kind.ZONED);
            case 7 -> time.in("(@ %s INTERVAL %s)".formatted(pick(List.of("+", "-")), pick(List.of("'1' DAY", "'7' DAY", "'1' MONTH", "'1' YEAR"))), time.kind());
            case 8 -> time.in("date_add('%s', %s, @)".formatted(pick(List.of("day", "week", "month", "quarter")), random.nextInt(-3, 4)), time.kind());
            case 9 -> isDate ? time : time.in(pick(List.of("(@ - INTERVAL '4' HOUR)", "date_add('minute', 30, @)", "date_add('hour', 24, @)")), time.kind());
            case 10 -> time.in("date_add('day', -(day_of_week(@) % 7), @)", time.kind());
            default -> random.nextBoolean() ? time.in("date_trunc('%s', @)".formatted(grain(time)), time.kind()) : time.in("CAST(@ AS date)", Kind.DATE);
        };
    }

    private String reading(Time time)
    {
        String template = switch (random.nextInt(6)) {
            case 0, 1 -> "date_trunc('%s', @)".formatted(grain(time));
            case 2 -> pick(List.of("year(@)", "month(@)", "week(@)", "day_of_week(@)", "CAST(@ AS date)", "hour(@)", "substr(CAST(@ AS varchar), 1, 7)"));
            case 3, 4 -> "date_format(@, '%s')".formatted(pick(List.of("%Y-%m-%d", "%Y-%m-%d", "%Y-%m", "%M %y", "%x-%v", "%Y-%v", "%Y-%m-%d %H", "%j %p")));
            default -> "format_datetime(@, '%s')".formatted(pick(List.of("yyyy-MM-dd", "yyyy ''d''MM", "xxxx-ww", "EEE HH", "yyyy")));
        };
        return template.replace("@", time.sql());
    }

    private String grain(Time time)
    {
        int finest = time.kind() == Kind.DATE ? Math.max(viewGrain, GRAINS.indexOf("day")) : viewGrain;
        return GRAINS.get(random.nextInt(finest, GRAINS.size()));
    }

    private String predicate(Time time)
    {
        return switch (random.nextInt(10)) {
            case 0 -> "%s BETWEEN TIMESTAMP '2024-03-10 02:30:00' AND %s".formatted(time.sql(), bound());
            case 1 -> "(%1$s < %2$s OR %1$s IS NULL)".formatted(time.sql(), bound());
            case 2 -> "year(%s) = 2025".formatted(time.sql());
            case 3 -> "%s >= %s".formatted(time.sql(), daysAgo());
            case 4 -> "(%1$s < %2$s OR %1$s >= %3$s)".formatted(time.sql(), bound(), bound());
            case 5, 6 -> "to_unixtime(%s) %s to_unixtime(%s)".formatted(time.sql(), pick(COMPARISONS), bound());
            default -> "%s %s %s".formatted(time.sql(), pick(COMPARISONS), bound());
        };
    }

    private String bound()
    {
        String time = pick(BOUNDS);
        return switch (random.nextInt(5)) {
            case 0 -> "DATE '%s'".formatted(time.substring(0, 10));
            case 1 -> "from_iso8601_timestamp('%sZ')".formatted(time.replace(' ', 'T'));
            case 2 -> "with_timezone(TIMESTAMP '%s', '%s')".formatted(time, zone);
            default -> "TIMESTAMP '%s'".formatted(time);
        };
    }

    // The same day whenever the test runs, so that it lies among the rows and no midnight falls between two queries
    private String daysAgo()
    {
        return "date_add('day', date_diff('day', current_date, DATE '%s'), current_date)".formatted(pick(BOUNDS).substring(0, 10));
    }

    private <T> T pick(List<T> choices)
    {
        return choices.get(random.nextInt(choices.size()));
    }
}
