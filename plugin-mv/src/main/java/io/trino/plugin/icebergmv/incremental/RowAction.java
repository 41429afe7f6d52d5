package io.trino.plugin.icebergmv.incremental;

/**
 * What to do with a row of a refresh query. SQL carries the ordinal, as a {@code tinyint}.
 */
public enum RowAction
{
    INSERT,
    /**
     * Keep the row as state only: a group that fails HAVING, say.
     */
    INSERT_HIDDEN,
    DELETE,
    /**
     * Write a visible row that is not new, because its file is being replaced.
     */
    CARRY;

    public String sql()
    {
        return "TINYINT '%s'".formatted(ordinal());
    }
}
