package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.spi.type.Type;

import java.util.List;

import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * A named set of rows that a refresh keeps. All of a view's stores are committed together.
 *
 * @param number stands for the store in a {@link Program}'s rows
 * @param name is stored, so it never changes
 * @param columns those of the program's values that the store holds
 */
public record Store(int number, String name, List<Column> columns)
{
    /**
     * The view's own rows, which are all that other engines see.
     */
    public static final String ROWS = "rows";

    /**
     * Rows that are only state: groups that fail HAVING, say.
     */
    public static final String HIDDEN = "hidden";

    public boolean isPrivate()
    {
        return !name.equals(ROWS);
    }

    public List<Type> types()
    {
        return Lists.transform(columns, Column::type);
    }

    /**
     * The number, as a value of a row.
     */
    public Scalar tag()
    {
        return sql(TINYINT, "TINYINT '%s'".formatted(number));
    }
}
