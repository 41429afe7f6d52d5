package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.spi.connector.ConnectorMetadata;

/**
 * What one transaction has loaded and begun.
 *
 * @param tables Trino's own Iceberg metadata, to which a view is a plain table
 */
record ViewTransaction(IcebergMetadata tables, PinnedScans scans, ConnectorMetadata metadata)
{
    @Inject
    ViewTransaction {}
}
