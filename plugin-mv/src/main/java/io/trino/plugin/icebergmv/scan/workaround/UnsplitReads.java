package io.trino.plugin.icebergmv.scan.workaround;

import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;

/**
 * Keeps Trino from computing several distinct aggregates apart. It joins the parts on their keys, which loses each group whose key is NULL or NaN.
 * Every scan says no, since nothing tells the scans of an inlined view from those of any other query.
 */
public final class UnsplitReads
        implements ConnectorMetadata
{
    @Override
    public boolean allowSplittingReadIntoMultipleSubQueries(ConnectorSession session, ConnectorTableHandle table)
    {
        return false;
    }
}
