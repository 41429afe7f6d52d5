package io.trino.plugin.icebergmv.scan.wait;

import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.ConnectorTableHandle;

/**
 * The mark of a scan that waits in its task.
 */
public final class KeyWaits
{
    private static final String PROPERTY = StoredFormat.PROPERTY_PREFIX + "waits-in-task";

    private KeyWaits() {}

    public static ConnectorTableHandle mark(ConnectorTableHandle handle)
    {
        if (handle instanceof FileScanHandle files) {
            return new FileScanHandle(files.token(), files.description(), Handles.withProperty(files.table(), PROPERTY, "true"));
        }
        return Handles.withProperty((IcebergTableHandle) handle, PROPERTY, "true");
    }

    public static boolean isMarked(ConnectorTableHandle handle)
    {
        return Handles.scannedTable(handle) instanceof IcebergTableHandle table && table.getStorageProperties().containsKey(PROPERTY);
    }
}
