package io.trino.plugin.icebergmv.connector;

import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.refresh.run.RefreshRuns;
import io.trino.plugin.icebergmv.rewrite.RewriteRequests;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;

/**
 * What one transaction has loaded and begun.
 *
 * @param tables Trino's own Iceberg metadata, to which a view is a plain table
 */
record ViewTransaction(IcebergMetadata tables, ViewCatalog catalog, PinnedScans scans, RefreshRuns refreshes, RewriteRequests rewrites) {}
