package io.trino.plugin.icebergmv.refresh.run;

import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;

/**
 * The table that the engine believes a refresh inserts into: the view's columns, its state, and what to do with each row.
 */
public record RefreshTarget(SchemaTableName view)
        implements ConnectorTableHandle
{
    @Override
    public String toString()
    {
        return view.toString();
    }
}
