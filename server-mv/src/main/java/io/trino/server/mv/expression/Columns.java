package io.trino.server.mv.expression;

import io.trino.spi.type.Type;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.Optional;

/**
 * A column of a leaf is a symbol named {@code leaf:meaning}, which no symbol of a plan can be.
 * In leaves that hold the same rows, columns with the same meaning hold the same values.
 */
public final class Columns
{
    private static final char SEPARATOR = ':';
    private static final String TABLE_COLUMN = ".";

    private Columns() {}

    public static Symbol column(String leaf, String meaning, Type type)
    {
        return new Symbol(type, leaf + SEPARATOR + meaning);
    }

    public static Symbol tableColumn(String leaf, String name, Type type)
    {
        return column(leaf, TABLE_COLUMN + name, type);
    }

    public static boolean isColumn(Symbol symbol)
    {
        return symbol.name().indexOf(SEPARATOR) >= 0;
    }

    public static String leafOf(Symbol column)
    {
        return column.name().substring(0, column.name().indexOf(SEPARATOR));
    }

    public static String meaningOf(Symbol column)
    {
        return column.name().substring(column.name().indexOf(SEPARATOR) + 1);
    }

    /**
     * The name in its table, if the expression is a table's column as scanned.
     */
    public static Optional<String> tableColumnName(Expression expression)
    {
        return Optional.of(expression)
                .filter(Reference.class::isInstance)
                .map(Symbol::from)
                .filter(Columns::isColumn)
                .map(Columns::meaningOf)
                .filter(meaning -> meaning.startsWith(TABLE_COLUMN))
                .map(meaning -> meaning.substring(TABLE_COLUMN.length()));
    }
}
