package io.trino.plugin.icebergmv.algebra;

import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.Collection;
import java.util.stream.Stream;

import static java.util.Locale.ENGLISH;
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

    public static String name(CatalogSchemaTableName table)
    {
        return name(table.getCatalogName(), table.getSchemaTableName().getSchemaName(), table.getSchemaTableName().getTableName());
    }

    /**
     * The prefix, with its last character repeated until none of the names starts with it in any letter case.
     */
    public static String unusedPrefix(String prefix, Collection<String> names)
    {
        boolean isUsed = names.stream().anyMatch(name -> name.toLowerCase(ENGLISH).startsWith(prefix));
        return isUsed ? unusedPrefix(prefix + prefix.charAt(prefix.length() - 1), names) : prefix;
    }

    public static String literal(String text)
    {
        return "'" + text.replace("'", "''") + "'";
    }
}
