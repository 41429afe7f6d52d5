/**
 * What differs between two snapshots of an Iceberg table, as files and the deletes that apply to them.
 * It reads metadata and manifests, and no rows.
 */
package io.trino.plugin.icebergmv.changes;
