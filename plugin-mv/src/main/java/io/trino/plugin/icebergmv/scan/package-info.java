/**
 * Splits and page sources around Trino's Iceberg reader, for plain tables, pinned scans and views' own files.
 */
package io.trino.plugin.icebergmv.scan;
