package io.trino.server.mv;

/**
 * A table whose times cover the changes of clocks of two years, as a timestamp, an instant and a date.
 */
final class Rides
{
    private Rides() {}

    static void createTable(Client client)
    {
        client.inOneTask().run("CREATE TABLE rides AS " + rows("""
                SELECT date_add('second', n * 47911, TIMESTAMP '2024-01-01 00:00:00.250000') FROM UNNEST(sequence(0, 1200)) u(n)
                UNION ALL
                SELECT date_add('minute', n * 25, day)
                FROM UNNEST(sequence(-30, 60)) u(n),
                    UNNEST(ARRAY[TIMESTAMP '2025-03-09 00:00:00', TIMESTAMP '2024-11-03 00:00:00', TIMESTAMP '2025-03-30 00:00:00']) d(day)
                UNION ALL
                SELECT NULL"""));
    }

    static void insert(Client client, String... times)
    {
        client.inOneTask().run("INSERT INTO rides " + rows("VALUES TIMESTAMP '%s'".formatted(String.join("', TIMESTAMP '", times))));
    }

    private static String rows(String times)
    {
        return """
                SELECT day(at) %% 3 AS firm, minute(at) AS minutes, at, with_timezone(at, 'UTC') AS zoned, CAST(at AS date) AS day
                FROM (SELECT CAST(time AS timestamp(6)) AS at FROM (%s) t(time))""".formatted(times);
    }
}
