package io.trino.plugin.icebergmv.algebra;

import java.util.stream.Stream;

import static java.util.stream.Collectors.joining;

/**
 * Spells names and text in SQL.
 */
public final class Sql
{
    private Sql() {}

    public static String identifier(String name)
    {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    public static String name(String... parts)
    {
        return Stream.of(parts).map(Sql::identifier).collect(joining("."));
    }

    public static String literal(String text)
    {
        return "'" + text.replace("'", "''") + "'";
    }
}
