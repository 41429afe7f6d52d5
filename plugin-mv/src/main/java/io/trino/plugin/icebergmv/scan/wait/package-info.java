/**
 * Lets a scan wait for a join's keys in its task. Trino's coordinator cannot wait for keys that are collected in the scan's own stage.
 */
package io.trino.plugin.icebergmv.scan.wait;
