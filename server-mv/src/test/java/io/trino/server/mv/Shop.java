package io.trino.server.mv;

/**
 * Small tables with NULLs, duplicates, keys that match nothing, and times on both sides of period boundaries.
 */
final class Shop
{
    private Shop() {}

    /**
     * Repeats a row with no measures, until a view's distinct values are worth reading.
     */
    static void addRepeats(Client client)
    {
        client.run("INSERT INTO sales SELECT sales.* FROM sales, UNNEST(sequence(1, 100)) WHERE id = 10");
    }

    static void createTables(Client client)
    {
        client.run("""
                CREATE TABLE sales AS
                SELECT id, shop, kind, qty, CAST(price AS decimal(10, 2)) AS price, weight,
                    CAST(substr(at, 1, 10) AS date) AS day, CAST(at AS timestamp(6)) AS at,
                    with_timezone(CAST(at AS timestamp(6)), 'UTC') AS zoned
                FROM (VALUES
                    (1, 1, 'a', 1, 1.01, 0.5e0, '2025-12-31 23:59:59.999999'),
                    (2, 1, 'a', 1, 1.01, 0.5e0, '2026-01-01 00:00:00'),
                    (3, 1, 'b', 2, -2.50, 1.5e0, '2026-01-01 15:00:00'),
                    (4, 2, 'a', 3, 10.00, nan(), '2026-03-31 09:00:00'),
                    (5, 2, 'c', NULL, 0.07, NULL, '2026-04-01 00:00:00'),
                    (6, 2, NULL, 5, NULL, 4e0, '2026-04-01 00:00:00.000001'),
                    (7, 3, 'b', 2, -0.05, -1e0, '2026-06-30 09:00:00'),
                    (8, 9, 'b', 4, 7.77, 2e0, '2026-07-01 12:00:00'),
                    (9, NULL, 'c', 1, 3.30, 0.25e0, NULL),
                    (10, 1, 'a', NULL, NULL, 8e0, '2026-07-02 00:30:00')) t(id, shop, kind, qty, price, weight, at)
                """);
        client.run(
                "CREATE TABLE shops AS SELECT * FROM (VALUES (BIGINT '1', 'north', 10), (2, 'south', 20), " +
                        "(2, 'east', NULL), (3, NULL, 30), (4, 'north', 5), (NULL, 'west', 1)) t(id, region, size)");
        client.run(
                "CREATE TABLE kinds AS SELECT * FROM (VALUES ('a', 'food', 1), ('a', 'fresh', 2), " +
                        "('b', 'tools', 2), ('z', 'none', 3), (NULL, 'odd', NULL)) t(kind, label, rate)");
    }
}
