/**
 * Avoids faults of Trino's Iceberg reader that would make a view and its query disagree.
 * Delete a class when Trino mends its fault.
 */
package io.trino.plugin.icebergmv.scan.workaround;
