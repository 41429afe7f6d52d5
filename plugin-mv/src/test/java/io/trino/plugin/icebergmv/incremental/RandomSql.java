package io.trino.plugin.icebergmv.incremental;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

import static java.util.stream.Collectors.joining;

/**
 * Makes queries and changes from a seed. Every table and every query has the same six columns, so operators compose freely.
 * Each query has one right answer: doubles add up exactly, and each order is total.
 */
final class RandomSql
{
    static final List<String> TABLES = List.of("t0", "t1", "t2");
    static final String COLUMNS = "k, s, n, d, f, a";
    private static final String ORDER = "k, s DESC, n, d, f, json_format(CAST(a AS json))";

    private final Random random;
    private int aliases;

    RandomSql(long seed)
    {
        this.random = new Random(seed);
    }

    String createTable(String table)
    {
        return "CREATE TABLE %s (k integer, s varchar, n bigint, d decimal(12, 2), f double, a array(integer)) WITH (%s)".formatted(
                table,
                pick("format_version = 2", "format_version = 3", "partitioning = ARRAY['s']"));
    }

    String insert(String table, int rows)
    {
        return "INSERT INTO %s VALUES %s".formatted(table, Stream.generate(this::row).limit(rows).collect(joining(", ")));
    }

    String change(String table, long rows)
    {
        int choice = random.nextInt(20);
        if (rows < 4 || (choice < 8 && rows < 12)) {
            return insert(table, 1 + random.nextInt(4));
        }
        if (choice == 19) {
            return pick("DELETE FROM %s", "ALTER TABLE %s EXECUTE optimize").formatted(table);
        }
        if (choice < 14) {
            return "DELETE FROM %s WHERE %s"
                    .formatted(table, pick("k = " + random.nextInt(4), "n = " + random.nextInt(4), "s = 'a'", "f > 1 OR k IS NULL", "d < 1 OR is_nan(f)"));
        }
        return "UPDATE %s SET %s WHERE %s".formatted(table, pick("k = " + key(), "s = " + text(), "n = " + number(), "d = " + decimal() + ", f = " + real(), "a = " + array()), predicate(table));
    }

    int nextInt(int bound)
    {
        return random.nextInt(bound);
    }

    String query()
    {
        return operator(pick(1, 1, 2, 2, 2, 3), true);
    }

    private String input(int depth)
    {
        return depth == 0 || random.nextInt(4) == 0 ? TABLES.get(random.nextInt(TABLES.size())) : "(" + operator(depth, false) + ")";
    }

    private String operator(int depth, boolean top)
    {
        String x = "r" + aliases++;
        String y = "r" + aliases++;
        String from = input(depth - 1) + " " + x;
        return switch (random.nextInt(19)) {
            case 0 -> "SELECT * FROM %s WHERE %s".formatted(from, predicate(x));
            case 1 -> "SELECT %s AS k, %s AS s, %s AS n, d, f + 0.5e0 AS f, a FROM %s".formatted(pick("k % 2", "coalesce(k, 0)", "k"), pick("upper(s)", "s", "'c'"), pick("n + k", "n", "n * 2"), from);
            case 2, 3, 4, 5 -> "SELECT %s FROM %s %s JOIN %s %s ON %s".formatted(mix(x, y), from, pick("", "", "", "LEFT", "LEFT", "RIGHT", "FULL"), input(depth - 1), y, condition(x, y));
            case 6, 7, 8 -> aggregate(from, top);
            case 16 -> regrouped(from);
            case 17 -> firstRows(from);
            case 18 -> groupedJoin(x, from, y, input(depth - 1) + " " + y);
            case 9 -> "SELECT * FROM %s %s SELECT * FROM %s".formatted(from, pick("UNION ALL", "UNION ALL", "UNION"), input(depth - 1));
            case 10 -> "SELECT %1$s FROM %2$s %3$s SELECT %1$s FROM %4$s".formatted(
                    "k, s, BIGINT '1' AS n, 1.5 AS d, 1e0 AS f, " + pick("ARRAY[k] AS a", "a"), from, pick("INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"), input(depth - 1));
            case 11, 12 -> subquery(x, from, y, input(depth - 1) + " " + y);
            case 13, 14 -> window(from);
            default -> "SELECT e AS k, s, n, d, f, a FROM %s %s".formatted(from, pick("CROSS JOIN UNNEST(a) u(e)", "LEFT JOIN UNNEST(a) u(e) ON true"));
        };
    }

    private String aggregate(String from, boolean top)
    {
        List<String> keys = pick(List.of("k"), List.of("k"), List.of("s"), List.of("k", "s"), List.of("a"), List.of("f"), List.of());
        List<String> values = List.of(
                keys.contains("k") ? "k" : pick("min(k)", "max(k)"),
                keys.contains("s") ? "s" : pick("min(s)", "max(s)", "max_by(s, ROW(n, s))", "min_by(s, ROW(f, s))", "'x'", "'x'"),
                pick("count(*)", "count(n)", "sum(n)", "sum(n) FILTER (WHERE k > 1)", "count(DISTINCT n)", "sum(DISTINCT k)", "max(n)", "bitwise_or_agg(n)",
                        "approx_distinct(s)", "approx_percentile(n, 0)", "CAST(floor(pi() + 100 * var_pop(n)) AS bigint)"),
                "CAST(%s AS decimal(12, 2))".formatted(pick("sum(d)", "avg(d)", "min(d)")),
                keys.contains("f") ? "f" : pick("sum(f)", "max(f)", "min(f)", "1e0", top ? "avg(k)" : "2e0", top ? "avg(f)" : "2e0"),
                keys.contains("a") ? "a" : pick("ARRAY[1]", "ARRAY[1]", "max(k, 2)", "slice(array_agg(k ORDER BY k), 1, 2)"));
        String query = "SELECT * FROM (SELECT %s FROM %s%s%s) g(%s)".formatted(
                String.join(", ", values),
                from,
                keys.isEmpty() ? "" : " GROUP BY " + pick("%s", "%s", "%s", "ROLLUP (%s)", "CUBE (%s)").formatted(String.join(", ", keys)),
                pick("", "", "", " HAVING count(*) > 1", " HAVING sum(f) > 1", " HAVING min(n) < 2"),
                COLUMNS);
        return query + pick("", "", "", "", "", " ORDER BY " + ORDER + " LIMIT 2");
    }

    private String regrouped(String from)
    {
        String inner = "SELECT k, s, %s AS n, sum(d) AS d FROM %s GROUP BY k, s".formatted(pick("count(*)", "count(n)", "sum(n) FILTER (WHERE f > 0)", "max(n)"), from);
        return "SELECT k, %s AS s, %s AS n, CAST(sum(d) AS decimal(12, 2)) AS d, 1e0 AS f, ARRAY[1] AS a FROM (%s) GROUP BY k".formatted(
                pick("min(s)", "'x'"), pick("sum(n)", "sum(n)", "max(n)", "rank() OVER (PARTITION BY k % 2 ORDER BY sum(n))"), inner);
    }

    private String firstRows(String from)
    {
        String ranked = "SELECT %s FROM (SELECT *, %s AS place FROM %s) WHERE %s";
        return switch (random.nextInt(4)) {
            case 0 -> "SELECT * FROM %s ORDER BY %s %s".formatted(from, ORDER, pick("LIMIT 1", "LIMIT 3", "OFFSET 1 LIMIT 2"));
            case 1 -> "SELECT * FROM %s ORDER BY %s FETCH FIRST 2 ROWS WITH TIES".formatted(from, pick("n", "f DESC", "k NULLS FIRST, s"));
            case 2 -> ranked.formatted(COLUMNS, "rank() OVER (%s ORDER BY d)".formatted(pick("", "PARTITION BY s")), from, pick("place < 3", "2 = place"));
            // Rows that tie are the same here, so a store can hold them
            default -> ranked.formatted(
                    "k, s, n, 1.5 AS d, 1e0 AS f, ARRAY[1] AS a",
                    "row_number() OVER (PARTITION BY k ORDER BY n DESC, s)",
                    from,
                    pick("place = 1", "place <= 2"));
        };
    }

    private String groupedJoin(String x, String from, String y, String other)
    {
        return "SELECT %1$s.k, max(%2$s.s) AS s, %3$s AS n, 1.5 AS d, sum(%2$s.f) AS f, ARRAY[1] AS a FROM %4$s %5$s JOIN %6$s ON %7$s GROUP BY 1"
                .formatted(x, y, pick("count(*)", "count(" + y + ".n)", "sum(" + y + ".n)"), from, pick("", "LEFT"), other, condition(x, y));
    }

    private String subquery(String x, String from, String y, String inner)
    {
        String correlated = "FROM %s WHERE %s".formatted(inner, condition(x, y));
        String plain = "FROM %s WHERE %s".formatted(inner, predicate(y));
        return switch (random.nextInt(5)) {
            case 0, 1 -> "SELECT * FROM %s WHERE %s EXISTS (SELECT 1 %s)%s".formatted(from, pick("", "NOT"), correlated, pick("", "", " OR n = 1"));
            case 2 -> "SELECT * FROM %s WHERE %s.k %s (SELECT %s.k %s)".formatted(from, x, pick("IN", "IN", "NOT IN", "NOT IN", "> ALL", "<= ANY"), y, plain);
            case 3 -> "SELECT k, s, (SELECT %s %s) AS n, d, f, a FROM %s".formatted(pick("count(*)", "sum(" + y + ".n)", "max(" + y + ".n)"), pick(correlated, correlated, plain), from);
            default -> "SELECT * FROM %s WHERE f <= (SELECT sum(%s.f) %s)".formatted(from, y, pick(correlated, correlated, plain));
        };
    }

    private String window(String from)
    {
        String partition = "PARTITION BY " + pick("k", "k", "s", "k, s", "k % 2", "f");
        String value = pick(
                "rank() OVER (%s ORDER BY n)",
                "row_number() OVER (%s ORDER BY " + ORDER + ")",
                "sum(n) OVER (%s)",
                "count(*) OVER (%s ORDER BY d)",
                "lag(n) OVER (%s ORDER BY " + ORDER + ")");
        return "SELECT * FROM (SELECT k, s, %s AS n, d, f, a FROM %s)%s".formatted(value.formatted(partition), from, pick("", " WHERE n <= 2", " WHERE n = 1"));
    }

    private String mix(String x, String y)
    {
        return Stream.of(COLUMNS.split(", "))
                .map(column -> pick("%1$s.%3$s", "%2$s.%3$s", "coalesce(%1$s.%3$s, %2$s.%3$s) AS %3$s").formatted(x, y, column))
                .collect(joining(", "));
    }

    private String condition(String x, String y)
    {
        String key = pick("L.k = R.k", "L.k = R.k", "L.k = R.k", "L.n = R.k", "L.s = R.s AND L.k = R.k", "L.k + 1 = R.k", "L.f = R.f", "L.n = R.n");
        return (key + pick("", "", "", " AND L.d <> R.d", " AND R.s = 'a'")).replace("L.", x + ".").replace("R.", y + ".");
    }

    private String predicate(String x)
    {
        return pick("%s.k > 1", "%s.s <> 'a'", "%s.n %% 2 = 0", "%s.f < 2", "%s.d IS NOT NULL", "%s.k IS NULL OR true", "cardinality(%s.a) > 0").formatted(x);
    }

    private String row()
    {
        return "(%s)".formatted(String.join(", ", key(), text(), number(), decimal(), real(), array()));
    }

    private String key()
    {
        return pick("0", "1", "2", "3", "NULL");
    }

    private String text()
    {
        return pick("'a'", "'b'", "''", "NULL");
    }

    private String number()
    {
        return pick("0", "1", "2", "3", "NULL");
    }

    private String decimal()
    {
        return pick("0.01", "-0.02", "1.25", "10.00", "NULL");
    }

    private String real()
    {
        return pick("0.5e0", "0.5e0", "1e0", "-2e0", "4e0", "nan()", "infinity()", "NULL");
    }

    private String array()
    {
        return pick("ARRAY[1]", "ARRAY[1, 2]", "ARRAY[NULL, 3]", "ARRAY[]", "NULL");
    }

    @SafeVarargs
    private <T> T pick(T... choices)
    {
        return choices[random.nextInt(choices.length)];
    }
}
