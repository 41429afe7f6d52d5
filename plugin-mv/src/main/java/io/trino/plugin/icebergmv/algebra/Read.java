package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;
import java.util.Map;

/**
 * A relation that is given as SQL, such as a table at some moment.
 */
public record Read(String sql, Map<Column, String> names)
        implements Relation
{
    @Override
    public List<Column> columns()
    {
        return ImmutableList.copyOf(names.keySet());
    }
}
