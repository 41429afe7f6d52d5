/**
 * Materialized views that AWS or Trino's own Iceberg connector made.
 * They can be read, refreshed by their makers and reported on, and Trino's can be converted.
 */
package io.trino.plugin.icebergmv.foreign;
