package io.trino.server.mv.random;

import io.trino.spi.type.Type;

import java.util.Arrays;
import java.util.List;

import static java.util.Locale.ENGLISH;

/**
 * The types that the grammar tells apart, each with few values, so that groups, joins and updates meet the awkward ones often.
 * Floating-point values are small multiples of a quarter, whose sums are the same in any order.
 */
enum Kind
{
    BOOLEAN(List.of("boolean"), "true", "false"),
    INTEGER(List.of("integer", "integer", "integer", "bigint"), "0", "1", "2", "3", "-1"),
    BIGINT(List.of("bigint"), "9223372036854775807", "-9223372036854775807", "9007199254740993", "4611686018427387904", "1", "0"),
    DECIMAL(List.of("decimal(9,2)", "decimal(20,2)"), "0.00", "1.00", "-0.05", "2.50", "9999999.99"),
    WIDE(List.of("decimal(38,0)"), "DECIMAL '9" + "0".repeat(37) + "'", "DECIMAL '-9" + "0".repeat(37) + "'", "DECIMAL '1'", "DECIMAL '-7'"),
    DOUBLE(List.of("double", "double", "real"), "0e0", "-0e0", "0e0", "-0e0", "0.25e0", "-0.25e0", "1.5e0", "-5e0", "nan()", "infinity()"),
    TEXT(List.of("varchar"), "'a'", "'b'", "'a '", "'A'", "''", "'5'", "'12'", "'é''s'"),
    DATE(List.of("date"), "DATE '1969-12-31'", "DATE '1970-01-01'", "DATE '1582-10-10'", "DATE '1900-03-01'", "DATE '2024-09-29'", "DATE '2024-12-30'"),
    TIMESTAMP(
            List.of("timestamp(6)"),
            "TIMESTAMP '1960-05-05 10:00:00.000500'",
            "TIMESTAMP '1969-12-31 23:00:00.999999'",
            "TIMESTAMP '2024-01-01 00:00:00.000000'",
            "TIMESTAMP '2024-04-07 01:45:00.000000'",
            "TIMESTAMP '2024-07-01 12:00:00.123456'",
            "TIMESTAMP '2024-11-03 01:30:00.000000'"),
    // Around changes of clocks in Chatham, Lord Howe and New York
    ZONED(
            List.of("timestamp(6) with time zone"),
            "TIMESTAMP '1960-05-05 10:00:00.000500 UTC'",
            "TIMESTAMP '2024-01-01 00:00:00.000000 UTC'",
            "TIMESTAMP '2024-09-28 13:55:00.000000 UTC'",
            "TIMESTAMP '2024-09-28 14:05:00.000000 UTC'",
            "TIMESTAMP '2024-04-06 15:10:00.000000 UTC'",
            "TIMESTAMP '2024-10-05 15:40:00.000000 UTC'",
            "TIMESTAMP '2024-11-03 06:30:00.000001 UTC'"),
    ZONE(List.of(), "'UTC'", "'Pacific/Chatham'", "'Australia/Lord_Howe'", "'America/New_York'", "'Asia/Kathmandu'"),
    ARRAY(List.of("array(integer)"), "ARRAY[1, 2, 3]", "ARRAY[3, 2, 1]", "ARRAY[0, NULL]", "ARRAY[2, 2]", "CAST(ARRAY[] AS array(integer))"),
    MAP(
            List.of("map(varchar, integer)"),
            "map(ARRAY['a', 'b'], ARRAY[1, 2])",
            "map(ARRAY['b', 'a'], ARRAY[2, 1])",
            "map(ARRAY['a', 'b'], ARRAY[0, NULL])",
            "map(ARRAY['b', 'a'], ARRAY[NULL, 0])"),
    ROW(List.of("row(a integer, b varchar)", "row(b varchar, a integer, c integer)"), "CAST(ROW(1, 'a') AS row(a integer, b varchar))"),
    VARIANT(List.of("variant"), "CAST(1 AS variant)", "CAST(1.00 AS variant)", "CAST(BIGINT '1' AS variant)", "CAST(2.5 AS variant)", "CAST('1' AS variant)"),
    JSON(List.of(), "JSON_ARRAY(1)"),
    // Only stored, grouped and counted
    OTHER(List.of("uuid", "varbinary", "time(6)"), "X'00'");

    private final List<String> columnTypes;
    private final List<String> literals;

    Kind(List<String> columnTypes, String... literals)
    {
        this.columnTypes = List.copyOf(columnTypes);
        this.literals = List.of(literals);
    }

    /**
     * A column is named for its kind, which settles what a {@code bigint} holds.
     */
    static Kind of(String column, Type type)
    {
        String name = type.getDisplayName();
        if (name.startsWith("row")) {
            return ROW;
        }
        if (name.equals("bigint")) {
            return column.contains(BIGINT.columnPrefix()) ? BIGINT : INTEGER;
        }
        return Arrays.stream(values()).filter(kind -> kind.columnTypes.contains(name)).findFirst().orElse(OTHER);
    }

    String columnPrefix()
    {
        return name().toLowerCase(ENGLISH);
    }

    List<String> columnTypes()
    {
        return columnTypes;
    }

    List<String> literals()
    {
        return literals;
    }

    /**
     * Whether two values can be equal and yet be told apart.
     */
    boolean hasTwins()
    {
        return List.of(DOUBLE, ZONED, MAP, VARIANT, OTHER).contains(this);
    }

    boolean isOrdered()
    {
        return List.of(INTEGER, BIGINT, DECIMAL, WIDE, DOUBLE, TEXT, DATE, TIMESTAMP, ZONED).contains(this);
    }
}
