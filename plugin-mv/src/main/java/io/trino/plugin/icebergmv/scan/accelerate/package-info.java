/**
 * Makes the scans of refreshes and of stored rows cheaper: it skips files and ranges of rows that lack a change's keys,
 * and remembers and applies deleted positions. None of it changes a query's result, and the hidden session property
 * {@code scan_accelerators_enabled} switches it all off.
 */
package io.trino.plugin.icebergmv.scan.accelerate;
