package io.trino.server.mv.catalog;

import io.trino.metadata.TableHandle;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.type.Type;

import java.util.List;

/**
 * What a view's query gives on the very data that some scans read.
 */
public sealed interface ViewRows
{
    /**
     * What reading them is estimated to take, in rows read.
     */
    long cost();

    record Stored(TableHandle table, List<ColumnHandle> columns, List<Type> types, long cost)
            implements ViewRows {}

    /**
     * @param caughtUp whether the query combines the stored rows with the change since
     */
    record Computed(ViewQuery query, boolean caughtUp, long cost)
            implements ViewRows {}
}
