package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.algebra.Scalar;

import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.incremental.RowAction.CARRY;
import static io.trino.plugin.icebergmv.incremental.RowAction.DELETE;
import static io.trino.plugin.icebergmv.incremental.RowAction.DISCARD;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * What to do with a row of a {@link Program}. SQL carries the ordinal, as a {@code tinyint}.
 */
public enum RowAction
{
    INSERT,
    /**
     * The row id names a file, and so the store.
     */
    DELETE,
    /**
     * Write a row that is not new, because its file is being replaced.
     */
    CARRY,
    /**
     * Count the row's violations, and store it nowhere.
     */
    DISCARD,
    /**
     * Insert a row that was computed from the sources, because deletes had used up the runners-up.
     */
    INSERT_REREAD;

    public Scalar tag()
    {
        return sql(TINYINT, "TINYINT '%s'".formatted(ordinal()));
    }
}
