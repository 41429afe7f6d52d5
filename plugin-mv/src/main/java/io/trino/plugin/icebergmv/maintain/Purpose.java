package io.trino.plugin.icebergmv.maintain;

import java.util.Set;

/**
 * What a view's rows are brought up to date for.
 */
public sealed interface Purpose
{
    Purpose REFRESH = new Refresh();

    record Refresh()
            implements Purpose {}

    /**
     * @param columns the positions of the stored columns that a query reads
     */
    record Query(Set<Integer> columns)
            implements Purpose {}
}
