/**
 * Runs on the workers: sends each row of a program to Trino's Iceberg writer for its store, or to the writer of deletes.
 */
package io.trino.plugin.icebergmv.refresh.write;
